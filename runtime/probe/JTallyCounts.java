package java.lang;

import static java.lang.JTallyLayout.*;

import java.lang.JTallyLinks.DontInline;
import java.lang.JTallyLinks.ForceInline;
import java.lang.JTallyLinks.Hidden;
import java.lang.JTallyLinks.Stable;
import java.lang.JTallyLinks.Unsafe;

/**
 * Adds one allocation to the thread's table, which is outside the heap and laid out in runtime/counting/counters.h.
 *
 * <p>A count looks its site and caller up in {@code hot} (runtime/counting/hot.h), and adds to that cell of the table.
 * Every instruction on that path shows in a program's speed, and C2 charges its bytecode to the program's inlining
 * budget.
 */
abstract class JTallyCounts extends JTallyFields {
    private static final int ENTRY_MASK = (1 << ENTRY_BITS) - 1, MARK_MASK = MARKS_PER_TABLE - 1;
    // The bits that no cell's offset has.
    static final long NOT_A_CELL = -TYPED;
    private static final int REHEARSALS = 32768, REHEARSALS_PER_MISS = 4096;

    // The agent sets these once, and the JIT treats them as constants.
    @Stable static Unsafe unsafe;
    @Stable static long emptyTable;
    @Stable private static Unsafe measuring;
    @Stable private static long[] hot;
    @Stable private static int[] arrayShapes;
    @Stable private static int marking;
    @Stable private static int summing; // a later run that changes it also discards the code that has folded it
    @Stable static long stampOffset;
    @Stable private static long alignmentMask;

    JTallyCounts() {
    }

    // The four commonest probes repeat countObject and countArray, to be longer than the 35 bytes that C1 inlines. Its
    // copies of them took as long to compile as the program. C2 still inlines them, wherever they are much used.

    @Hidden
    public static void object(int site) {
        if (unsafe != null) {
            long offset = lookUp(site, NO_CALLER, 0);
            if ((offset & NOT_A_CELL) == 0) {
                addOne(offset, site);
            } else {
                miss(site, NO_CALLER, null, 0);
            }
        }
    }

    @Hidden
    public static void libraryObject(int site) {
        if (unsafe != null) {
            int caller = caller();
            long offset = lookUp(site, caller, 0);
            if ((offset & NOT_A_CELL) == 0) {
                addOne(offset, site);
            } else {
                miss(site, caller, null, 0);
            }
        }
    }

    @Hidden
    public static void array(int length, int site) {
        if (unsafe != null) {
            long offset = lookUp(site, NO_CALLER, 0);
            if ((offset & NOT_A_CELL) == 0) {
                addSized(offset, site, (int) kindOf(offset), length);
            } else {
                miss(site, NO_CALLER, null, length);
            }
        }
    }

    @Hidden
    public static void libraryArray(int length, int element, int site) {
        if (unsafe != null) {
            int caller = caller();
            long offset = lookUp(site, caller, 0);
            if ((offset & NOT_A_CELL) == 0) {
                addSized(offset, site, arrayShapes[element], length);
            } else {
                miss(site, caller, null, length);
            }
        }
    }

    /**
     * Teaches the JIT that a miss is rare. It would otherwise judge by the program's start, when all pairs are new.
     * Site 0 is no site. It borrows an entry and the last cell, which no pair has.
     */
    @Hidden
    private static void rehearse() {
        int caller = caller();
        at(NO_CALLER);
        for (int i = 0; i <= REHEARSALS; i++) {
            hot[0] = i % REHEARSALS_PER_MISS == 0 ? 0 : (1 << SITE_SHIFT) + (REHEARSAL_CELL << CELL_SHIFT);
            object(0);
            array(0, 0);
            libraryObject(0);
            libraryArray(0, BYTES, 0);
            countArray(0, BYTES, 0, NO_CALLER);
        }
        at(caller);
    }

    /** The offset of the pair's cell, plus TYPED if it has a stamp. Anything else means that it has no cell. */
    @ForceInline @Hidden
    static long lookUp(int site, int caller, int stamp) {
        return hot[((site & ENTRY_MASK) * SITE_SPREAD + stamp + caller) & ENTRY_MASK] - ((long) caller << CALLER_SHIFT)
            - (((site >>> ENTRY_BITS) + 1) << SITE_SHIFT);
    }

    /** The stamp of what a cell counts, above its shape. */
    @ForceInline @Hidden
    private static long kindOf(long offset) {
        return hot[(((int) offset >>> CELL_SHIFT) & ((TYPED >> CELL_SHIFT) - 1)) | (1 << ENTRY_BITS)];
    }

    @ForceInline @Hidden
    static void countObject(int site, int caller) {
        if (unsafe != null) {
            long offset = lookUp(site, caller, 0);
            if ((offset & NOT_A_CELL) == 0) {
                addOne(offset, site);
            } else {
                miss(site, caller, null, 0);
            }
        }
    }

    @ForceInline @Hidden
    static void countArray(int length, int element, int site, int caller) {
        if (unsafe != null) {
            long offset = lookUp(site, caller, 0);
            if ((offset & NOT_A_CELL) == 0) {
                addSized(offset, site, arrayShapes[element], length);
            } else {
                miss(site, caller, null, length);
            }
        }
    }

    @ForceInline @Hidden
    static void countInstance(Class<?> type, int site, int caller) {
        if (unsafe != null) {
            int stamp = unsafe.getInt(type, stampOffset);
            long offset = lookUp(site, caller, stamp) - TYPED;
            if ((offset & NOT_A_CELL) == 0 && (int) (kindOf(offset) >> 32) == stamp) {
                addOne(offset, site);
            } else {
                miss(site, caller, type, 0);
            }
        }
    }

    /** For an instance or an array. */
    @ForceInline @Hidden
    static void countTyped(Class<?> type, int length, int site, int caller) {
        if (unsafe != null) {
            int stamp = unsafe.getInt(type, stampOffset);
            long offset = lookUp(site, caller, stamp) - TYPED;
            long kind;
            if ((offset & NOT_A_CELL) == 0 && (int) ((kind = kindOf(offset)) >> 32) == stamp) {
                addSized(offset, site, (int) kind, length);
            } else {
                miss(site, caller, type, length);
            }
        }
    }

    // The stack can overflow at any call, and half a count must not stay behind. So after its first store a method
    // makes no call that needs more stack than one it has made.
    // A mark tells the timeline's observer where to look (runtime/counting/marks.h).

    @ForceInline @Hidden
    private static void addOne(long offset, int site) {
        if (summing == SUMMED) {
            addToTotal(sizeOf((int) kindOf(offset), 0));
        }
        long table = table();
        long cell = table + offset + TABLE_CELLS;
        unsafe.putLong(null, cell, unsafe.getLong(null, cell) + 1);
        if (marking == MARKED) {
            unsafe.putByte(null, unsafe.getLong(null, table + TABLE_MARKS) + (site & MARK_MASK), (byte) 1);
        }
    }

    @ForceInline @Hidden
    private static void addSized(long offset, int site, int shape, int length) {
        long size = sizeOf(shape, length);
        if (summing == SUMMED) {
            addToTotal(size);
        }
        long table = table();
        long cell = table + offset + TABLE_CELLS;
        unsafe.putLong(null, cell, unsafe.getLong(null, cell) + 1);
        unsafe.putLong(null, cell + CELL_BYTES, unsafe.getLong(null, cell + CELL_BYTES) + size);
        if (marking == MARKED) {
            unsafe.putByte(null, unsafe.getLong(null, table + TABLE_MARKS) + (site & MARK_MASK), (byte) 1);
        }
    }

    /** For a line of count=lines. */
    @ForceInline @Hidden
    static void addBytes(long table, long offset, int site, long bytes) {
        long cell = table + offset + TABLE_CELLS;
        unsafe.putLong(null, cell, unsafe.getLong(null, cell) + 1);
        unsafe.putLong(null, cell + CELL_BYTES, unsafe.getLong(null, cell + CELL_BYTES) + bytes);
        if (marking == MARKED) {
            unsafe.putByte(null, unsafe.getLong(null, table + TABLE_MARKS) + (site & MARK_MASK), (byte) 1);
        }
    }

    /** Operations measure their calls by the thread's running total. */
    @ForceInline @Hidden
    private static void addToTotal(long size) {
        long total = table() + TABLE_ALLOCATED;
        unsafe.putLong(null, total, unsafe.getLong(null, total) + size);
    }

    /** A shift uses only the low bits of the shape, which are the element's. */
    @ForceInline @Hidden
    private static long sizeOf(int shape, int length) {
        return (((long) length << shape) + (shape >>> SHAPE_SIZE_SHIFT)) & alignmentMask;
    }

    /** Searches the thread's index, and leaves to C whatever is new, needs attention or is due for a slot. */
    @DontInline @Hidden
    static void miss(int site, int knownCaller, Class<?> type, int length) {
        if (site == 0) {
            return;
        }
        Unsafe memory = unsafe;
        int caller = recall(knownCaller);
        int stamp = type == null ? 0 : memory.getInt(type, stampOffset);
        int hash = site * SITE_HASH + caller * CALLER_HASH + stamp * STAMP_HASH;
        long table = table();
        long index = memory.getLong(null, table + TABLE_INDEX);
        int mask = memory.getInt(null, table + TABLE_INDEX_MASK);
        long counter;
        for (int i = hash ^ (hash >>> 16); (counter = memory.getLong(null, index + 8L * (i & mask))) != 0; i++) {
            if (memory.getLong(null, counter + COUNTER_KEY) == ((long) caller << 32) + site
                && memory.getInt(null, counter + COUNTER_STAMP) == stamp) {
                long objects = memory.getLong(null, counter + COUNTER_OBJECTS);
                int period = (caller & UNCONFIRMED) == 0 ? DUE_EVERY : CONFIRM_EVERY;
                if (memory.getInt(null, counter + COUNTER_ATTENTION) != 0 || (objects & (period - 1)) == DUE_AT - 1) {
                    break;
                }
                long size = sizeOf(memory.getInt(null, counter + COUNTER_SHAPE), length);
                memory.putByte(null, counter + memory.getInt(null, counter + COUNTER_TOUCHED_AT), (byte) 1);
                if (summing == SUMMED) {
                    addToTotal(size);
                }
                long histogram = memory.getLong(null, counter + COUNTER_HISTOGRAM);
                if (histogram != 0) {
                    long bucket = histogram + HISTOGRAM_COUNTS + 8 * bucketOf(histogram, length);
                    memory.putLong(null, bucket, memory.getLong(null, bucket) + 1);
                }
                memory.putLong(null, counter + COUNTER_BYTES, memory.getLong(null, counter + COUNTER_BYTES) + size);
                memory.putLong(null, counter + COUNTER_OBJECTS, objects + 1);
                return;
            }
        }
        countInC(carrier(), site, caller, type, length);
    }

    /** Finds the caller if it is forgotten. */
    @ForceInline @Hidden
    static int recall(int caller) {
        if ((caller & ~PINNED) != FORGOTTEN && caller != UNSTORED) {
            return caller;
        }
        // The agent's answer is negative if it holds for this once only.
        int answer = findCaller();
        int found = caller < PINNED ? answer & Integer.MAX_VALUE : (answer & (UNCONFIRMED - 1)) | PINNED;
        if (answer >= 0 && caller != UNSTORED) {
            at(found);
        }
        return found;
    }

    /** For what happens seldom enough to be worth a walk. */
    @Hidden
    static int recallConfirmed(int caller) {
        return (caller & UNCONFIRMED) == 0 ? recall(caller) & ~UNCONFIRMED : findCaller() & (UNCONFIRMED - 1);
    }

    /** As rules_bucket in C: the first bound opens the second bucket, and each later bound closes one. */
    @Hidden
    private static long bucketOf(long histogram, int length) {
        long bounds = unsafe.getLong(null, histogram + HISTOGRAM_BOUNDS);
        long count = unsafe.getLong(null, histogram + HISTOGRAM_BOUND_COUNT);
        if (length < unsafe.getInt(null, bounds)) {
            return 0;
        }
        int bucket = 1;
        while (bucket < count && length > unsafe.getInt(null, bounds + 4L * bucket)) {
            bucket++;
        }
        return bucket;
    }

    /** Reads HotSpot's own record of a class's size, for the agent. */
    @Hidden
    private static int layoutOf(Class<?> type, long klassOffset, long layoutOffset) {
        return measuring.getInt(null, measuring.getLong(type, klassOffset) + layoutOffset);
    }

    @Hidden private static native void countInC(Object carrier, int site, int caller, Class<?> type, int length);

    @Hidden private static native int findCaller();
}
