package java.lang;

import java.lang.JTallyLinks.DontInline;
import java.lang.JTallyLinks.ForceInline;
import java.lang.JTallyLinks.Hidden;
import java.lang.JTallyLinks.Stable;
import java.lang.JTallyLinks.Unsafe;

/**
 * Adds one allocation to the thread's table, which is outside the heap and laid out in runtime/counting/counters.h.
 *
 * <p>A count looks its site and caller up in {@code hot} (runtime/counting/hot.h), and adds to that cell of the table. Every
 * instruction on that path shows in a program's speed, and C2 charges its bytecode to the program's inlining budget.
 */
abstract class JTallyCounts extends JTallyFields {
    // A caller is the number of a call, or one of these. It is pinned while a tracked method runs.
    static final int NO_CALLER = 0, FORGOTTEN = 1, PINNED = 1 << 25;
    // enum probe_element, in classfile/instrument/probes.h
    static final int BYTES = 0, CHARS = 1, INTS = 2, REFERENCES = 4;

    // struct counter
    private static final int KEY = 0, COUNTS = 8, STAMP = 24, SHAPE = 28, ATTENTION = 32;
    // In a counter and in a cell, the bytes follow the objects.
    private static final int BYTE_COUNT = 8;
    // struct counter_table
    private static final int INDEX = 16, INDEX_MASK = 24, MARKS = 32, CELLS = 512;
    private static final int SITE_HASH = 0x9E3779B1, CALLER_HASH = 0x85EBCA6B, STAMP_HASH = 0xC2B2AE35;
    // runtime/counting/hot.h
    private static final int ENTRY_BITS = 15, ENTRY_MASK = (1 << ENTRY_BITS) - 1, SITE_SPREAD = 20251;
    private static final int TYPED = 1 << 18, SITE_SHIFT = 19, CALLER_SHIFT = 29, DUE_MASK = 0xFFFF, DUE_NEXT = 127;
    private static final long NOT_A_CELL = -TYPED;
    private static final int LAST_CELL = TYPED - 16, REHEARSALS = 32768, REHEARSALS_PER_MISS = 4096;
    private static final int MARK_MASK = 255, MARKED = 2;

    // The agent sets these once, and the JIT treats them as constants.
    @Stable static Unsafe unsafe;
    @Stable static long emptyTable;
    @Stable private static Unsafe measuring;
    @Stable private static long[] hot;
    @Stable private static int[] arrayShapes;
    @Stable private static int marking;
    @Stable private static long stampOffset;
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
            hot[0] = i % REHEARSALS_PER_MISS == 0 ? 0 : (1 << SITE_SHIFT) + LAST_CELL;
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
    private static long lookUp(int site, int caller, int stamp) {
        return hot[(site & ENTRY_MASK) * SITE_SPREAD + stamp + caller & ENTRY_MASK] - ((long) caller << CALLER_SHIFT)
            - ((site >>> ENTRY_BITS) + 1 << SITE_SHIFT);
    }

    /** The stamp of what a cell counts, above its shape. */
    @ForceInline @Hidden
    private static long kindOf(long offset) {
        return hot[(int) offset >>> 4 & (TYPED >> 4) - 1 | 1 << ENTRY_BITS];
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
        long table = table();
        long cell = table + offset + CELLS;
        unsafe.putLong(null, cell, unsafe.getLong(null, cell) + 1);
        if (marking == MARKED) {
            unsafe.putByte(null, unsafe.getLong(null, table + MARKS) + (site & MARK_MASK), (byte) 1);
        }
    }

    @ForceInline @Hidden
    private static void addSized(long offset, int site, int shape, int length) {
        long size = sizeOf(shape, length);
        long table = table();
        long cell = table + offset + CELLS;
        unsafe.putLong(null, cell, unsafe.getLong(null, cell) + 1);
        unsafe.putLong(null, cell + BYTE_COUNT, unsafe.getLong(null, cell + BYTE_COUNT) + size);
        if (marking == MARKED) {
            unsafe.putByte(null, unsafe.getLong(null, table + MARKS) + (site & MARK_MASK), (byte) 1);
        }
    }

    /** A shift uses only the low bits of the shape, which are the element's. */
    @ForceInline @Hidden
    private static long sizeOf(int shape, int length) {
        return ((long) length << shape) + (shape >>> 8) & alignmentMask;
    }

    /** Searches the thread's index, and leaves to C whatever is new, needs attention or is due for a slot. */
    @DontInline @Hidden
    static void miss(int site, int knownCaller, Class<?> type, int length) {
        if (site == 0) {
            return;
        }
        Unsafe memory = unsafe;
        int caller = knownCaller;
        if ((caller & ~PINNED) == FORGOTTEN) {
            caller = findCaller() | (caller & PINNED);
            at(caller);
        }
        int stamp = type == null ? 0 : memory.getInt(type, stampOffset);
        int hash = site * SITE_HASH + caller * CALLER_HASH + stamp * STAMP_HASH;
        long table = table();
        long index = memory.getLong(null, table + INDEX);
        int mask = memory.getInt(null, table + INDEX_MASK);
        long counter;
        for (int i = hash ^ hash >>> 16; (counter = memory.getLong(null, index + 8L * (i & mask))) != 0; i++) {
            if (memory.getLong(null, counter + KEY) == ((long) caller << 32) + site
                && memory.getInt(null, counter + STAMP) == stamp) {
                long counts = counter + COUNTS;
                long objects = memory.getLong(null, counts);
                if (memory.getInt(null, counter + ATTENTION) != 0 || (objects & DUE_MASK) == DUE_NEXT) {
                    break;
                }
                long size = sizeOf(memory.getInt(null, counter + SHAPE), length);
                memory.putLong(null, counts + BYTE_COUNT, memory.getLong(null, counts + BYTE_COUNT) + size);
                memory.putLong(null, counts, objects + 1);
                return;
            }
        }
        countInC(carrier(), site, caller, type, length);
    }

    /** Reads HotSpot's own record of a class's size, for the agent. */
    @Hidden
    private static int layoutOf(Class<?> type, long klassOffset, long layoutOffset) {
        return measuring.getInt(null, measuring.getLong(type, klassOffset) + layoutOffset);
    }

    @Hidden private static native void countInC(Object carrier, int site, int caller, Class<?> type, int length);

    @Hidden private static native int findCaller();
}
