package java.lang;

import static java.lang.JTallyLayout.*;

import java.lang.JTallyLinks.DontInline;
import java.lang.JTallyLinks.ForceInline;
import java.lang.JTallyLinks.Hidden;
import java.lang.JTallyLinks.Stable;

/**
 * The probes of count=lines (classfile/instrument/metering.h), which keep the thread's runtime/counting/line_meter.h.
 *
 * <p>A method saves the line that it must open again as its complement, so that 0 means that there is nothing to do.
 */
abstract class JTallyLines extends JTallyCounts {
    private static final int LARGEST_PIECE = 1 << 30, USED_MASK = (1 << 17) - 1;

    // Offsets in HotSpot's JavaThread, and a flag for each slot. The agent sets them before any class has these probes.
    @Stable private static long retiredAt, bufferStartAt, bufferTopAt;
    private static final byte[] CROSSES = new byte[METERING_SLOTS];
    // By site. Once one is set, C2 drops its probe.
    @Stable private static final byte[] USED = new byte[USED_MASK + 1];
    static boolean metering; // the run in progress is count=lines

    JTallyLines() {
    }

    /**
     * The JVM's total for the thread. A safepoint between the loads can retire the buffer, and then they are repeated.
     * C2's code has none there, and drops the second loads.
     */
    @ForceInline @Hidden
    static long meter(long table) {
        long thread = unsafe.getLong(null, table + METER_THREAD);
        long retired = unsafe.getLong(null, thread + retiredAt);
        long start = unsafe.getLong(null, thread + bufferStartAt);
        long top = unsafe.getLong(null, thread + bufferTopAt);
        if (start != unsafe.getLong(null, thread + bufferStartAt) || retired != unsafe.getLong(null, thread + retiredAt)) {
            return meterAgain(table);
        }
        return retired + top - start;
    }

    @DontInline @Hidden
    private static long meterAgain(long table) {
        return meter(table);
    }

    /**
     * Charges the open line, which is nearly always `expected`, and opens another. For a busy line C2 knows the cell,
     * and leaves no call here.
     */
    @ForceInline @Hidden
    private static void leave(int expected, int next) {
        long table = table();
        long now = meter(table);
        long bytes = now - unsafe.getLong(null, table + METER_MARK);
        if (bytes != 0) {
            long offset = lookUp(expected, METERED, 0);
            if ((offset & NOT_A_CELL) == 0 && bytes > 0 && unsafe.getInt(null, table + METER_LINE) == expected) {
                unsafe.putLong(null, table + METER_MARK, now);
                addBytes(table, offset, expected, bytes);
            } else {
                swap(next);
            }
        }
        unsafe.putInt(null, table + METER_LINE, next);
    }

    /**
     * The same for any open line, which it returns as saved. The mark moves first, so that the ledger never finds the
     * same bytes both charged and still to be.
     */
    @DontInline @Hidden
    private static int swap(int next) {
        long table = table();
        long now = meter(table);
        long bytes = now - unsafe.getLong(null, table + METER_MARK);
        int line = unsafe.getInt(null, table + METER_LINE);
        unsafe.putLong(null, table + METER_MARK, now);
        if (bytes > 0 && line != NO_LINE && (line & LINE_CLOSED) == 0) {
            long offset = lookUp(line & ~PINNED, METERED, 0);
            if ((offset & NOT_A_CELL) == 0) {
                addBytes(table, offset, line, bytes);
            } else {
                chargeCounter(line & ~PINNED, bytes);
            }
        }
        unsafe.putInt(null, table + METER_LINE, next);
        return ~line;
    }

    @ForceInline @Hidden
    private static void chargeCounter(int line, long bytes) {
        for (long left = bytes; left > 0; left -= LARGEST_PIECE) {
            miss(line, METERED, null, left < LARGEST_PIECE ? (int) left : LARGEST_PIECE);
        }
    }

    @ForceInline @Hidden
    private static int line() {
        return unsafe.getInt(null, table() + METER_LINE);
    }

    @ForceInline @Hidden
    public static int enter() {
        return line() == NO_LINE ? 0 : swap(NO_LINE);
    }

    @ForceInline @Hidden
    public static void restore(int saved) {
        if (saved != 0) {
            swap(~saved);
        }
    }

    /** Where no line is open. */
    @ForceInline @Hidden
    public static void open(int line) {
        long table = table();
        unsafe.putLong(null, table + METER_MARK, meter(table));
        unsafe.putInt(null, table + METER_LINE, line);
    }

    /** Calls that share a reading have consecutive numbers. */
    @ForceInline @Hidden
    public static void nextLine(int line) {
        leave(line - 1, line);
    }

    @ForceInline @Hidden
    public static void close(int line) {
        leave(line, NO_LINE);
    }

    @ForceInline @Hidden
    public static int openSaving(int line) {
        long table = table();
        int open = unsafe.getInt(null, table + METER_LINE);
        long now = meter(table);
        if (open == NO_LINE) {
            unsafe.putLong(null, table + METER_MARK, now);
        } else if (now != unsafe.getLong(null, table + METER_MARK)) {
            swap(line);
        }
        unsafe.putInt(null, table + METER_LINE, line);
        return ~open;
    }

    @ForceInline @Hidden
    public static void reopen(int line, int saved) {
        leave(line, ~saved);
    }

    @ForceInline @Hidden
    public static int cross(int slot, int line) {
        return CROSSES[slot] == 0 ? 0 : swap(line);
    }

    @ForceInline @Hidden
    public static int firstUse(int line) {
        return USED[line & USED_MASK] != 0 ? 0 : use(line);
    }

    @DontInline @Hidden
    private static int use(int line) {
        USED[line & USED_MASK] = 1;
        return swap(unlessPinned(line));
    }

    @ForceInline @Hidden
    public static void afterNew(int saved) {
        if (saved != 0) {
            leaveOutObject(saved);
        }
    }

    /** The object itself is counted at its site, which is the open line. */
    @DontInline @Hidden
    private static void leaveOutObject(int saved) {
        long mark = table() + METER_MARK;
        unsafe.putLong(null, mark, unsafe.getLong(null, mark) + sizeAt(line()));
        swap(~saved);
    }

    @DontInline @Hidden
    public static void caught() {
        swap(NO_LINE);
    }

    /** A call has left its line open, even if the method had none to close as it started. */
    @DontInline @Hidden
    public static void thrown(int saved) {
        swap(saved == 0 ? NO_LINE : ~saved);
    }

    // Under track=, a tracked method pins the line that called it. That line is then opened for every call, and is the
    // caller of every `new`.

    @DontInline @Hidden
    public static int enterTracking() {
        int saved = ~line();
        closeTracking();
        return saved;
    }

    @DontInline @Hidden
    public static void pinLine(int saved) {
        if (~saved != NO_LINE && ~saved != LINE_OUTSIDE) {
            restoreTracking(~(~saved | PINNED | LINE_CLOSED));
        }
    }

    @DontInline @Hidden
    public static void openTracking(int line) {
        swap(unlessPinned(line));
    }

    @Hidden
    private static int unlessPinned(int line) {
        int open = line();
        return (open & PINNED) == 0 ? line : open & ~LINE_CLOSED;
    }

    @Hidden
    public static void closeTracking(int line) {
        closeTracking();
    }

    @DontInline @Hidden
    public static void closeTracking() {
        int open = line();
        restoreTracking(~((open & PINNED) == 0 ? NO_LINE : open | LINE_CLOSED));
    }

    @DontInline @Hidden
    public static void restoreTracking(int saved) {
        swap(~saved);
        at((~saved & PINNED) == 0 ? NO_CALLER : ~saved & ~LINE_CLOSED);
    }

    @Hidden private static native int sizeAt(int site);
}
