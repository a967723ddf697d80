package java.lang;

import java.lang.JTallyLinks.ForceInline;
import java.lang.JTallyLinks.Hidden;
import java.lang.JTallyLinks.OpenThread;
import java.lang.JTallyLinks.Stable;

/**
 * Takes the place of JTallyFields in a running JVM, where Thread cannot gain fields. All state is in the carrier's
 * table, which runtime/directory.h finds by thread id.
 */
final class JTallyDirectory {
    // struct counter_table
    private static final int THREAD_ID = 0, CALLER = 8, BODY_RAN = 12;
    private static final int ENTRY_MASK = (1 << 25) - 1;

    @Stable private static long directory;

    private JTallyDirectory() {
    }

    @ForceInline @Hidden
    static Object carrier() {
        return OpenThread.currentCarrierThread();
    }

    @ForceInline @Hidden
    private static long threadId() {
        return JTally.unsafe.getLong(OpenThread.currentCarrierThread(), JTally.threadIdOffset);
    }

    @ForceInline @Hidden
    static long table() {
        return JTally.unsafe.getLong(null, directory + ((threadId() & ENTRY_MASK) << 3)) + JTally.emptyTable;
    }

    /** Never the table of another thread whose id shares the entry, since only its owner may search a table. */
    @ForceInline @Hidden
    static long ownTable() {
        long table = table();
        return JTally.unsafe.getLong(null, table + THREAD_ID) == threadId() ? table : JTally.emptyTable;
    }

    @ForceInline @Hidden
    static int caller() {
        return JTally.unsafe.getInt(null, table() + CALLER);
    }

    @ForceInline @Hidden
    static void setCaller(int caller) {
        JTally.unsafe.putInt(null, table() + CALLER, caller);
    }

    @ForceInline @Hidden
    static int bodyRan() {
        return JTally.unsafe.getInt(null, table() + BODY_RAN);
    }

    @ForceInline @Hidden
    static void setBodyRan(int ran) {
        JTally.unsafe.putInt(null, table() + BODY_RAN, ran);
    }
}
