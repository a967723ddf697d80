package java.lang;

import static java.lang.JTallyLayout.*;

import java.lang.JTallyLinks.ForceInline;
import java.lang.JTallyLinks.Hidden;
import java.lang.JTallyLinks.OpenThread;
import java.lang.JTallyLinks.Stable;

/**
 * Takes the place of JTallyFields in a running JVM, where Thread cannot gain fields. All state is found by the
 * carrier's slot (agent/collectors/allocations/thread_state.h).
 */
abstract class JTallyDirectory {
    private static final int SLOT_MASK = DIRECTORY_SLOTS - 1;

    @Stable private static long directory;
    @Stable private static long stackSizeOffset;
    @Stable private static long holderOffset; // negative where Thread has no holder
    // In the heap, because the JIT takes every allocation to change all memory outside it.
    @Stable private static int[] callers;

    JTallyDirectory() {
    }

    @ForceInline @Hidden
    static Object carrier() {
        return OpenThread.currentCarrierThread();
    }

    /** The JIT reads the carrier afresh each time, so only a virtual thread, which has no holder, asks for it. */
    @ForceInline @Hidden
    private static int slot() {
        Object owner = OpenThread.currentThread();
        if (holderOffset > 0 && (owner = JTallyCounts.unsafe.getReference(owner, holderOffset)) == null) {
            return carrierSlot();
        }
        return (int) (JTallyCounts.unsafe.getLong(owner, stackSizeOffset) >> 32) & SLOT_MASK;
    }

    @Hidden
    private static int carrierSlot() {
        Object owner = JTallyCounts.unsafe.getReference(OpenThread.currentCarrierThread(), holderOffset);
        return owner == null ? 0 : (int) (JTallyCounts.unsafe.getLong(owner, stackSizeOffset) >> 32) & SLOT_MASK;
    }

    @ForceInline @Hidden
    static long table() {
        return JTallyCounts.unsafe.getLong(null, directory + ((long) slot() << 3)) + JTallyCounts.emptyTable;
    }

    @ForceInline @Hidden
    public static int caller() {
        return callers[slot()];
    }

    @ForceInline @Hidden
    public static void at(int caller) {
        callers[slot()] = caller;
    }

    @ForceInline @Hidden
    static int bodyRanFlag() {
        return JTallyCounts.unsafe.getInt(null, table() + TABLE_BODY_RAN);
    }

    @ForceInline @Hidden
    static void setBodyRan(int ran) {
        JTallyCounts.unsafe.putInt(null, table() + TABLE_BODY_RAN, ran);
    }
}
