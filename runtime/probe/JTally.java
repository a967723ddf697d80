package java.lang;

import java.lang.JTallyLinks.DontInline;
import java.lang.JTallyLinks.ForceInline;
import java.lang.JTallyLinks.Hidden;
import java.lang.JTallyLinks.Stable;
import java.lang.JTallyLinks.Unsafe;
import java.lang.reflect.Array;

/**
 * What probes call. It lives in java.lang, where every loader and module finds it, and never allocates.
 *
 * <p>Each thread owns a table outside the heap, laid out in runtime/counters.h. A probe looks its site and caller up in
 * {@code hot} (runtime/hot.h) and adds to that cell of the table. Keep those methods short: C2 charges their bytecode
 * to the inlining budget of the program's method. Until the agent sets {@code unsafe}, while the JVM starts, nothing is
 * counted.
 */
public final class JTally extends JTallyChains {
    // struct counter
    private static final int KEY = 0, COUNTS = 8, STAMP = 24, SHAPE = 28, ATTENTION = 32;
    // struct counter_table
    private static final int INDEX = 16, INDEX_MASK = 24, FLAG = 32, CARDS = 40, CELLS = 2048;
    // runtime/hot.h. An entry is a caller, a site and a slot, so less its key it is the slot, or else out of range.
    private static final int SITE_SHIFT = 14, CALLER_SHIFT = SITE_SHIFT + 24;
    private static final int ENTRY_SHIFT = 32 - 15, SLOT_STAMP = 4, DUE_MASK = 0xFFFF, DUE_NEXT = 127;
    private static final long NOT_A_SLOT = -1L << SITE_SHIFT, MARKED = 2;
    private static final int SITE_FACTOR = 0x9E3779B1, CALLER_FACTOR = 0x85EBCA6B, STAMP_FACTOR = 0xC2B2AE35;

    // A caller is the number of a call, or one of these. It is pinned while a tracked method runs.
    private static final int NO_CALLER = 0, FORGOTTEN = 1, PINNED = 1 << 25;
    private static final int IN_CHAIN = 1 << 24;
    private static final int HIDDEN_CLASS = 2;
    // A third value of the "body ran" flag.
    private static final int ANNOUNCED = 2;

    // The agent sets these once, and the JIT treats them as constants.
    @Stable static Unsafe unsafe;
    @Stable private static Unsafe measuring;
    @Stable private static long[] hot;
    @Stable private static long hotSlots;
    @Stable private static long marking;
    @Stable static long emptyTable;
    @Stable static long threadIdOffset;
    @Stable private static long stampOffset;
    @Stable private static long backtraceOffset;
    @Stable private static long textOffset;
    @Stable private static long domainsOffset;
    @Stable private static long alignmentMask;
    @Stable private static int largestCachedInt;

    private JTally() {
    }

    @ForceInline @Hidden
    public static void object(int site) {
        if (unsafe != null) {
            countObject(site, NO_CALLER);
        }
    }

    @ForceInline @Hidden
    public static void libraryObject(int site) {
        if (unsafe != null) {
            countObject(site, JTallyFields.caller());
        }
    }

    @ForceInline @Hidden
    public static void array(int length, int site) {
        if (unsafe != null) {
            count(length, site, NO_CALLER);
        }
    }

    @ForceInline @Hidden
    public static void libraryArray(int length, int site) {
        if (unsafe != null) {
            count(length, site, JTallyFields.caller());
        }
    }

    @ForceInline @Hidden
    public static void boxInt(int value, int site, int caller) {
        if ((value < -128 || value > largestCachedInt) && unsafe != null) {
            countObject(site, caller);
        }
    }

    @ForceInline @Hidden
    public static void boxSmall(int value, int site, int caller) {
        if (value != (byte) value && unsafe != null) {
            countObject(site, caller);
        }
    }

    @ForceInline @Hidden
    public static void boxLong(long value, int site, int caller) {
        if ((value < -128 || value > 127) && unsafe != null) {
            countObject(site, caller);
        }
    }

    @ForceInline @Hidden
    public static void instanceOf(Class<?> type, int site, int caller) {
        countTyped(type, 0, site, caller);
    }

    @ForceInline @Hidden
    public static void returnedObject(Object object, int site, int caller) {
        countTyped(object.getClass(), 0, site, caller);
        announceIfThrowable(object);
    }

    @ForceInline @Hidden
    public static void returnedArray(Object array, int site, int caller) {
        // Array.getLength is a native call in all but C2's code.
        if (array instanceof Object[]) {
            countTyped(array.getClass(), ((Object[]) array).length, site, caller);
        } else if (array != null) {
            int length = array instanceof byte[] ? ((byte[]) array).length : Array.getLength(array);
            countTyped(array.getClass(), length, site, caller);
        }
    }

    /** Counts a new array and the new arrays that it holds. */
    @DontInline @Hidden
    public static void arrayTree(Object array, int site, int caller) {
        returnedArray(array, site, caller);
        if (array instanceof Object[][] || array instanceof Cloneable[]) {
            for (Object inner : (Object[]) array) {
                if (inner == null) {
                    return;
                }
                arrayTree(inner, site, caller);
            }
        }
    }

    /** The JVM keeps a stack trace as a chain of Object[] chunks, each of which holds a few parallel arrays. */
    @DontInline @Hidden
    public static void backtrace(Object throwable, int site, int caller) {
        expectIntrinsic();
        Object next = unsafe == null ? null : unsafe.getReference(throwable, backtraceOffset);
        while (next instanceof Object[]) {
            Object[] chunk = (Object[]) next;
            next = null;
            returnedArray(chunk, site, caller);
            for (int i = 0; i < chunk.length; i++) {
                Object part = chunk[i];
                if (part instanceof Object[] && ((Object[]) part).length == chunk.length) {
                    next = part;
                } else if (part != null && (i == 0 || part != chunk[0]) && part.getClass().isArray()) {
                    returnedArray(part, site, caller);
                }
            }
        }
    }

    /** Counts what native code has made, if anything. */
    @DontInline @Hidden
    public static void madeByJvm(Object made, int site, int caller) {
        if (made == null || unsafe == null) {
            return;
        }
        if (made.getClass().isArray()) {
            returnedArray(made, site, caller);
        } else {
            countTyped(made.getClass(), 0, site, caller);
        }
        if (made instanceof String) {
            returnedArray(unsafe.getReference(made, textOffset), site, caller);
        }
    }

    /** Counts a new array and its new elements. */
    @DontInline @Hidden
    public static void members(Object array, int site, int caller) {
        madeByJvm(array, site, caller);
        for (Object member : (Object[]) array) {
            madeByJvm(member, site, caller);
        }
    }

    @DontInline @Hidden
    public static void accessContext(Object context, int site, int caller) {
        madeByJvm(context, site, caller);
        if (context != null && unsafe != null && domainsOffset != 0) {
            returnedArray(unsafe.getReference(context, domainsOffset), site, caller);
        }
    }

    @ForceInline @Hidden
    public static void element(Object element, Object array, int site, int caller) {
        if (!(array instanceof Object[])) {
            countTyped(element.getClass(), 0, site, caller);
        }
    }

    // Code that counts one of the exceptions that the JVM also throws announces the constructor's call. A constructor
    // that runs unannounced counts the exception itself, and the message that the JVM made for it.

    @ForceInline @Hidden
    public static void announce() {
        if (unsafe != null) {
            JTallyFields.setBodyRan(ANNOUNCED);
        }
    }

    @ForceInline @Hidden
    private static void announceIfThrowable(Object unconstructed) {
        if (unconstructed instanceof Throwable) {
            announce();
        }
    }

    @DontInline @Hidden
    public static void unlessAnnounced(Class<?> type, Object message, int site, int caller) {
        if (unsafe != null && JTallyFields.bodyRan() != ANNOUNCED) {
            countTyped(type, 0, site, caller);
            madeByJvm(message, site, caller);
        }
        expectIntrinsic();
    }

    // A call that may or may not run bytecode (an intrinsic, or clone) comes after expectIntrinsic. If bytecode runs,
    // it counts for itself and ends with bodyRan. Otherwise the probe after the call counts the result.

    @ForceInline @Hidden
    public static void expectIntrinsic() {
        if (unsafe != null) {
            JTallyFields.setBodyRan(0);
        }
    }

    @ForceInline @Hidden
    public static void bodyRan() {
        if (unsafe != null) {
            JTallyFields.setBodyRan(1);
        }
    }

    @ForceInline @Hidden
    static boolean bodySkipped() {
        if (unsafe == null) {
            return false;
        }
        int ran = JTallyFields.bodyRan();
        JTallyFields.setBodyRan(0);
        return ran == 0;
    }

    @ForceInline @Hidden
    public static void unlessBodyRan(Object result, int site, int caller) {
        if (bodySkipped() && result != null) {
            Class<?> type = result.getClass();
            countTyped(type, type.isArray() ? Array.getLength(result) : 0, site, caller);
        }
        announceIfThrowable(result);
    }

    @ForceInline @Hidden
    public static void copied(Object[] copy, int site, int caller) {
        if (bodySkipped()) {
            if (copy.getClass() == Object[].class) {
                count(copy.length, site, caller);
            } else {
                countTyped(copy.getClass(), copy.length, site + 1, caller);
            }
        }
    }

    @ForceInline @Hidden
    public static void intrinsicArray(int length, int site, int caller) {
        if (bodySkipped()) {
            count(length, site, caller);
        }
    }

    @ForceInline @Hidden
    public static void product(int[] result, int[] offered, int site, int caller) {
        if (result != offered && unsafe != null) {
            count(result.length, site, caller);
        }
    }

    @ForceInline @Hidden
    public static int caller() {
        return unsafe == null ? NO_CALLER : JTallyFields.caller();
    }

    @ForceInline @Hidden
    public static void at(int caller) {
        if (unsafe != null) {
            JTallyFields.setCaller(caller);
        }
    }

    @ForceInline @Hidden
    public static void atUnlessPinned(int caller) {
        if (caller() < PINNED) {
            at(caller);
        }
    }

    @DontInline @Hidden
    public static void forget() {
        atUnlessPinned(FORGOTTEN);
    }

    @ForceInline @Hidden
    public static void pin() {
        at(caller() | PINNED);
    }

    // A StringBuilder chain can hold no store (classfile/chains.h), so each of its calls names the next as it returns.

    @ForceInline @Hidden
    public static void enterChain(int firstCall) {
        at(firstCall | IN_CHAIN);
    }

    @ForceInline @Hidden
    public static void nextCall() {
        int caller = caller();
        if ((caller & IN_CHAIN) != 0) {
            at(caller + 1);
        }
    }

    @ForceInline @Hidden
    static void leaveChain() {
        at(caller() & ~IN_CHAIN);
    }

    @Hidden
    public static void noCaller() {
        at(NO_CALLER);
    }

    @Hidden
    public static byte[] rewriteIfHidden(Class<?> host, byte[] classFile, int flags) {
        return (flags & HIDDEN_CLASS) == 0 ? classFile : rewriteAnonymous(host, classFile);
    }

    @Hidden
    public static byte[] rewriteAnonymous(Class<?> host, byte[] classFile) {
        return unsafe == null || host == null || classFile == null ? classFile : rewrite(host, classFile);
    }

    @Hidden
    public static void renamed(Object thread) {
        if (unsafe != null) {
            rename(thread);
        }
    }

    /** The hash is taken in longs because C2 does not fold a product that overflows. */
    @ForceInline @Hidden
    private static long slotOf(int site, int caller, int salt) {
        return hot[((int) ((long) site * SITE_FACTOR + (long) caller * CALLER_FACTOR) + salt) >>> ENTRY_SHIFT]
            - ((long) site << SITE_SHIFT) - ((long) caller << CALLER_SHIFT);
    }

    @ForceInline @Hidden
    private static void countObject(int site, int caller) {
        long slot = slotOf(site, caller, 0);
        if ((slot & NOT_A_SLOT) == 0) {
            long cell = JTallyFields.table() + CELLS + (slot << 4);
            unsafe.putLong(null, cell, unsafe.getLong(null, cell) + 1);
            if (marking == MARKED) {
                mark(cell, slot);
            }
        } else {
            miss(site, caller, null, 0);
        }
    }

    @ForceInline @Hidden
    private static void count(int length, int site, int caller) {
        long slot = slotOf(site, caller, 0);
        if ((slot & NOT_A_SLOT) == 0) {
            addToCell(slot, length);
        } else {
            miss(site, caller, null, length);
        }
    }

    @ForceInline @Hidden
    private static void countTyped(Class<?> type, int length, int site, int caller) {
        if (unsafe != null) {
            int stamp = unsafe.getInt(type, stampOffset);
            long slot = slotOf(site, caller, stamp * STAMP_FACTOR);
            if ((slot & NOT_A_SLOT) == 0 && unsafe.getInt(null, hotSlots + SLOT_STAMP + (slot << 5)) == stamp) {
                addToCell(slot, length);
            } else {
                miss(site, caller, type, length);
            }
        }
    }

    @ForceInline @Hidden
    private static void addToCell(long slot, int length) {
        long cell = JTallyFields.table() + CELLS + (slot << 4);
        add(cell, unsafe.getInt(null, hotSlots + (slot << 5)), length);
        if (marking == MARKED) {
            mark(cell, slot);
        }
    }

    /** The counts are objects, then bytes. A shift uses only the low bits of the shape, which are the element's. */
    @ForceInline @Hidden
    private static void add(long counts, int shape, int length) {
        Unsafe memory = unsafe;
        long size = (((long) length << shape) + (shape >>> 8)) & alignmentMask;
        memory.putLong(null, counts + 8, memory.getLong(null, counts + 8) + size);
        memory.putLong(null, counts, memory.getLong(null, counts) + 1);
    }

    /** Tells the timeline's observer where to look. */
    @ForceInline @Hidden
    private static void mark(long cell, long slot) {
        long table = cell - CELLS - (slot << 4);
        unsafe.putByte(null, table + CARDS + (slot >> 4), (byte) 1);
        unsafe.putByte(null, unsafe.getLong(null, table + FLAG), (byte) 1);
    }

    /** Searches the thread's index, and leaves to C whatever is new, needs attention or is due for a slot. */
    @DontInline @Hidden
    private static void miss(int site, int knownCaller, Class<?> type, int length) {
        Unsafe memory = unsafe;
        int caller = knownCaller;
        if ((caller & ~PINNED) == FORGOTTEN) {
            caller = findCaller() | (caller & PINNED);
            JTallyFields.setCaller(caller);
        }
        int stamp = type == null ? 0 : memory.getInt(type, stampOffset);
        int hash = site * SITE_FACTOR + caller * CALLER_FACTOR + stamp * STAMP_FACTOR;
        long table = JTallyFields.ownTable();
        long index = memory.getLong(null, table + INDEX);
        int mask = memory.getInt(null, table + INDEX_MASK);
        long counter;
        for (int i = hash ^ hash >>> 16; (counter = memory.getLong(null, index + 8L * (i & mask))) != 0; i++) {
            if (memory.getLong(null, counter + KEY) == ((long) caller << 32) + site
                && memory.getInt(null, counter + STAMP) == stamp) {
                if (memory.getInt(null, counter + ATTENTION) != 0
                    || (memory.getLong(null, counter + COUNTS) & DUE_MASK) == DUE_NEXT) {
                    break;
                }
                add(counter + COUNTS, memory.getInt(null, counter + SHAPE), length);
                return;
            }
        }
        countInC(JTallyFields.carrier(), site, caller, type, length);
    }

    @Hidden
    private static void madeInC(Class<?> type, int length, int site) {
        countTyped(type, length, site, caller());
    }

    /** The flag is for Unsafe.allocateInstance of JDK 8, which goes through JNI unless C2 has replaced it. */
    @Hidden
    private static void madeInC(Object made, int site) {
        madeByJvm(made, site, caller());
        bodyRan();
    }

    /** Reads HotSpot's own record of a class's size, for the agent. */
    @Hidden
    private static int layoutOf(Class<?> type, long klassOffset, long layoutOffset) {
        return measuring.getInt(null, measuring.getLong(type, klassOffset) + layoutOffset);
    }

    @Hidden
    private static native void countInC(Object carrier, int site, int caller, Class<?> type, int length);

    @Hidden
    private static native int findCaller();

    @Hidden
    private static native byte[] rewrite(Class<?> host, byte[] classFile);

    @Hidden
    private static native void rename(Object thread);
}
