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
 * <p>Each thread owns a table outside the heap, laid out in runtime/counters.h. A probe looks in one slot of the
 * table's cache and adds to the counter that it finds there. Keep those methods short: C2 charges their bytecode to
 * the inlining budget of the program's method. Until the agent sets {@code unsafe}, while the JVM starts, nothing is
 * counted.
 */
public final class JTally extends JTallyChains {
    // struct counter
    private static final int KEY = 0, OBJECTS = 8, BYTES = 16, STAMP = 24, SHAPE = 28, ATTENTION = 32;
    // struct counter_table
    private static final int INDEX = 16, INDEX_MASK = 24, CACHE = 64, CACHE_SHIFT = 32 - 11;
    private static final int SITE_FACTOR = 0x9E3779B1, CALLER_FACTOR = 0x85EBCA6B, STAMP_FACTOR = 0xC2B2AE35;

    // A caller is the number of a call, or one of these. It is pinned while a tracked method runs.
    private static final int NO_CALLER = 0, FORGOTTEN = 1, PINNED = 1 << 30;
    private static final int IN_CHAIN = 1 << 29;
    private static final int HIDDEN_CLASS = 2;

    // The agent sets these once, and the JIT treats them as constants.
    @Stable static Unsafe unsafe;
    @Stable private static Unsafe measuring;
    @Stable static long emptyTable;
    @Stable static long threadIdOffset;
    @Stable private static long stampOffset;
    @Stable private static long backtraceOffset;
    @Stable private static long alignmentMask;
    @Stable private static int largestCachedInt;

    private JTally() {
    }

    @ForceInline @Hidden
    public static void object(int site) {
        Unsafe memory = unsafe;
        if (memory != null) {
            long counter = cached(site * SITE_FACTOR);
            if (memory.getLong(null, counter) == site) {
                memory.putLong(null, counter + OBJECTS, memory.getLong(null, counter + OBJECTS) + 1);
            } else {
                miss(site, NO_CALLER, null, 0);
            }
        }
    }

    @ForceInline @Hidden
    public static void libraryObject(int site) {
        Unsafe memory = unsafe;
        if (memory != null) {
            int caller = JTallyFields.caller();
            long counter = cached(site * SITE_FACTOR + caller * CALLER_FACTOR);
            if (memory.getLong(null, counter) == ((long) caller << 32) + site) {
                memory.putLong(null, counter + OBJECTS, memory.getLong(null, counter + OBJECTS) + 1);
            } else {
                miss(site, caller, null, 0);
            }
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
            count(0, site, caller);
        }
    }

    @ForceInline @Hidden
    public static void boxSmall(int value, int site, int caller) {
        if (value != (byte) value && unsafe != null) {
            count(0, site, caller);
        }
    }

    @ForceInline @Hidden
    public static void boxLong(long value, int site, int caller) {
        if ((value < -128 || value > 127) && unsafe != null) {
            count(0, site, caller);
        }
    }

    @ForceInline @Hidden
    public static void instanceOf(Class<?> type, int site, int caller) {
        countTyped(type, 0, site, caller);
    }

    @ForceInline @Hidden
    public static void returnedObject(Object object, int site, int caller) {
        countTyped(object.getClass(), 0, site, caller);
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

    @ForceInline @Hidden
    private static long cached(int hash) {
        return unsafe.getLong(null, JTallyFields.table() + CACHE + ((long) (hash >>> CACHE_SHIFT) << 3));
    }

    @ForceInline @Hidden
    private static void count(int length, int site, int caller) {
        long counter = cached(site * SITE_FACTOR + caller * CALLER_FACTOR);
        if (unsafe.getLong(null, counter) == ((long) caller << 32) + site) {
            add(counter, length);
        } else {
            miss(site, caller, null, length);
        }
    }

    @ForceInline @Hidden
    private static void countTyped(Class<?> type, int length, int site, int caller) {
        Unsafe memory = unsafe;
        if (memory != null) {
            int stamp = memory.getInt(type, stampOffset);
            long counter = cached(site * SITE_FACTOR + caller * CALLER_FACTOR + stamp * STAMP_FACTOR);
            if (memory.getLong(null, counter) == ((long) caller << 32) + site
                && memory.getInt(null, counter + STAMP) == stamp) {
                add(counter, length);
            } else {
                miss(site, caller, type, length);
            }
        }
    }

    /** A shift uses only the low bits of the shape, which are the element's. */
    @ForceInline @Hidden
    private static void add(long counter, int length) {
        Unsafe memory = unsafe;
        int shape = memory.getInt(null, counter + SHAPE);
        long size = (((long) length << shape) + (shape >>> 8)) & alignmentMask;
        memory.putLong(null, counter + BYTES, memory.getLong(null, counter + BYTES) + size);
        memory.putLong(null, counter + OBJECTS, memory.getLong(null, counter + OBJECTS) + 1);
    }

    /** Searches the thread's index, and leaves to C whatever is new or needs attention. */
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
        long table = JTallyFields.table();
        long index = memory.getLong(null, table + INDEX);
        int mask = memory.getInt(null, table + INDEX_MASK);
        long counter;
        for (int i = hash ^ hash >>> 16; (counter = memory.getLong(null, index + 8L * (i & mask))) != 0; i++) {
            if (memory.getLong(null, counter + KEY) == ((long) caller << 32) + site
                && memory.getInt(null, counter + STAMP) == stamp) {
                if (memory.getInt(null, counter + ATTENTION) != 0) {
                    break;
                }
                memory.putLong(null, table + CACHE + ((long) (hash >>> CACHE_SHIFT) << 3), counter);
                add(counter, length);
                return;
            }
        }
        countInC(JTallyFields.carrier(), site, caller, type, length);
    }

    @Hidden
    private static void madeInC(Class<?> type, int length, int site) {
        countTyped(type, length, site, caller());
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
    static native long tableOf(Object carrier);

    @Hidden
    private static native byte[] rewrite(Class<?> host, byte[] classFile);

    @Hidden
    private static native void rename(Object thread);
}
