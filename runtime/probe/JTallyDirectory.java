package java.lang;

import java.lang.JTallyLinks.DontInline;
import java.lang.JTallyLinks.ForceInline;
import java.lang.JTallyLinks.Hidden;
import java.lang.JTallyLinks.OpenThread;
import java.lang.JTallyLinks.Stable;
import java.lang.JTallyLinks.Unsafe;

/**
 * Takes the place of JTallyFields in a running JVM, where Thread cannot gain fields. All state is in the carrier's
 * table, which a directory finds by thread id. Tables are never freed, so a stale entry is safe to read.
 */
final class JTallyDirectory {
    // struct counter_table
    private static final int OWNER = 0, CALLER = 8, BODY_RAN = 12;
    private static final int SLOT_MASK = (1 << 16) - 1;

    /** Entries are relative to the empty table, which no thread owns. */
    @Stable private static long directory;

    private JTallyDirectory() {
    }

    @ForceInline @Hidden
    static Object carrier() {
        return OpenThread.currentCarrierThread();
    }

    @ForceInline @Hidden
    static long table() {
        Unsafe memory = JTally.unsafe;
        long id = memory.getLong(OpenThread.currentCarrierThread(), JTally.threadIdOffset);
        long table = memory.getLong(null, directory + ((id & SLOT_MASK) << 3)) + JTally.emptyTable;
        return memory.getLong(null, table + OWNER) == id ? table : enter(id);
    }

    @DontInline @Hidden
    private static long enter(long id) {
        long table = JTally.tableOf(carrier());
        // Every thread's id is 0 until its constructor has run.
        if (id != 0 && table != JTally.emptyTable) {
            JTally.unsafe.putLong(null, table + OWNER, id);
            JTally.unsafe.putLong(null, directory + ((id & SLOT_MASK) << 3), table - JTally.emptyTable);
        }
        return table;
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
