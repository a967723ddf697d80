package java.lang;

import static java.lang.JTallyLayout.TABLE_ALLOCATED;

import java.lang.JTallyLinks.Hidden;

/**
 * The probes of classfile/instrument/operation_probes.h. Each hands the thread's running total of bytes to
 * runtime/operations/open_calls.h.
 */
abstract class JTallyOperations extends JTallyFollows {
    // The agent sets this once the native methods are bound.
    private static volatile boolean operationsWanted;

    JTallyOperations() {
    }

    @Hidden
    public static int operationEntered(int operation) {
        return operationsWanted ? enterInC(operation, total()) : 0;
    }

    @Hidden
    public static void operationLeft(int ticket) {
        if (ticket != 0 && operationsWanted) {
            leaveInC(ticket, total());
        }
    }

    @Hidden
    public static void mounting(long virtualThread) {
        if (operationsWanted) {
            mountInC(virtualThread, total());
        }
    }

    @Hidden
    public static void unmounting(long virtualThread) {
        if (operationsWanted) {
            unmountInC(virtualThread, total());
        }
    }

    @Hidden
    private static long total() {
        return metering ? meter(table()) : unsafe.getLong(null, table() + TABLE_ALLOCATED);
    }

    @Hidden private static native int enterInC(int operation, long total);

    @Hidden private static native void leaveInC(int ticket, long total);

    @Hidden private static native void mountInC(long virtualThread, long total);

    @Hidden private static native void unmountInC(long virtualThread, long total);
}
