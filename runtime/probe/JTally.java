package java.lang;

import static java.lang.JTallyLayout.*;

import java.lang.JTallyLinks.DontInline;
import java.lang.JTallyLinks.ForceInline;
import java.lang.JTallyLinks.Hidden;
import java.lang.JTallyLinks.Stable;
import java.lang.reflect.Array;

/**
 * What probes call. It lives in java.lang, where every loader and module finds it, and never allocates. This class has
 * the probes for what calls allocate, and inherits the rest, so that a loader is asked for one class only.
 *
 * <p>Until the agent sets {@code unsafe}, while the JVM starts, nothing is counted.
 */
public final class JTally extends JTallyUnprobed {
    private static final int HIDDEN_CLASS = 2;

    @Stable private static long domainsOffset;
    private static boolean rewritesEarly; // see agent/instrument/early_lambdas.h

    private JTally() {
    }

    /** A copy is counted once it is filled (classfile/instrument/copies.h), unless filling it is bound to fail. */
    @ForceInline @Hidden
    public static void beforeCopy(int length, Object original, int from, int site, int caller) {
        if (original == null || from < 0 || (from > 0 && from > lengthOf(original))) {
            countUnfilled(length, site, caller);
        }
    }

    @DontInline @Hidden
    private static void countUnfilled(int length, int site, int caller) {
        if (length >= 0 && unsafe != null) {
            miss(site, caller, null, length);
        }
    }

    /** Array.getLength is a native call in all but C2's code. */
    @ForceInline @Hidden
    private static int lengthOf(Object array) {
        if (array instanceof byte[]) {
            return ((byte[]) array).length;
        }
        return array instanceof char[] ? ((char[]) array).length : Array.getLength(array);
    }

    @ForceInline @Hidden
    public static void boxInt(int value, int site, int caller) {
        if (value < -128 || value > largestCachedInt) {
            countObject(site, caller);
        }
    }

    @ForceInline @Hidden
    public static void boxSmall(int value, int site, int caller) {
        if (value != (byte) value) {
            countObject(site, caller);
        }
    }

    @ForceInline @Hidden
    public static void boxLong(long value, int site, int caller) {
        if (value < -128 || value > 127) {
            countObject(site, caller);
        }
    }

    @ForceInline @Hidden
    public static void instanceOf(Class<?> type, int site, int caller) {
        countInstance(type, site, caller);
    }

    @ForceInline @Hidden
    public static void returnedObject(Object object, int site, int caller) {
        countInstance(object.getClass(), site, caller);
        announceConstructor(object.getClass(), object instanceof Throwable);
    }

    @ForceInline @Hidden
    public static void returnedArray(Object array, int site, int caller) {
        if (array != null) {
            int length = array instanceof Object[] ? ((Object[]) array).length : lengthOf(array);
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
            countInstance(element.getClass(), site, caller);
        }
    }

    // Code that counts one of the exceptions that the JVM also throws announces the constructor's call. A constructor
    // that runs unannounced counts the exception itself, and the message that the JVM made for it.

    @ForceInline @Hidden
    public static void announce() {
        if (unsafe != null) {
            setBodyRan(ANNOUNCED);
        }
    }

    /** From bytecode whose caller is right, so that the constructor need not check it. */
    @ForceInline @Hidden
    public static void announceWithCaller() {
        if (unsafe != null) {
            setBodyRan(ANNOUNCED_WITH_CALLER);
        }
    }

    @DontInline @Hidden
    public static void forgetUnlessAnnounced() {
        if (unsafe != null && bodyRanFlag() != ANNOUNCED_WITH_CALLER) {
            forget();
        }
    }

    @DontInline @Hidden
    public static void verifyCallerUnlessAnnounced() {
        if (unsafe != null && bodyRanFlag() != ANNOUNCED_WITH_CALLER) {
            verifyCaller();
        }
    }

    @ForceInline @Hidden
    private static void announceConstructor(Class<?> type, boolean isThrowable) {
        if (isThrowable) {
            announce();
        } else {
            announceClass(type);
        }
    }

    @DontInline @Hidden
    public static void unlessAnnounced(Class<?> type, Object message, int site, int caller) {
        if (unsafe != null && bodyRanFlag() != ANNOUNCED && bodyRanFlag() != ANNOUNCED_WITH_CALLER) {
            countTyped(type, 0, site, caller);
            madeByJvm(message, site, caller);
        }
        expectIntrinsic();
    }

    // In the same way, loadClass keeps the caller if bytecode has asked for the class, and forgets it if the JVM has.

    @ForceInline @Hidden
    public static void askForClass() {
        if (unsafe != null) {
            setBodyRan(ASKED_FOR_CLASS);
        }
    }

    @DontInline @Hidden
    public static void forgetUnlessAsked() {
        if (unsafe != null && bodyRanFlag() != ASKED_FOR_CLASS) {
            forget();
        }
        expectIntrinsic();
    }

    @ForceInline @Hidden
    public static void unlessBodyRan(Object result, int site, int caller) {
        if (bodySkipped() && result != null) {
            Class<?> type = result.getClass();
            countTyped(type, type.isArray() ? Array.getLength(result) : 0, site, caller);
        }
    }

    @ForceInline @Hidden
    public static void intrinsicObject(Object object, int site, int caller) {
        unlessBodyRan(object, site, caller);
        announceConstructor(object.getClass(), object instanceof Throwable);
    }

    @ForceInline @Hidden
    public static void copied(Object[] copy, int site, int caller) {
        if (bodySkipped()) {
            if (copy.getClass() == Object[].class) {
                countArray(copy.length, REFERENCES, site, caller);
            } else {
                countTyped(copy.getClass(), copy.length, site + 1, caller);
            }
        }
    }

    @ForceInline @Hidden
    public static void intrinsicArray(int length, int site, int caller) {
        if (bodySkipped()) {
            countArray(length, BYTES, site, caller);
        }
    }

    @ForceInline @Hidden
    public static void product(int[] result, int[] offered, int site, int caller) {
        if (result != offered) {
            countArray(result.length, INTS, site, caller);
        }
    }

    @Hidden
    public static byte[] rewriteIfHidden(Class<?> host, byte[] classFile, int flags) {
        return (flags & HIDDEN_CLASS) == 0 ? classFile : rewriteAnonymous(host, classFile);
    }

    @Hidden
    public static byte[] rewriteAnonymous(Class<?> host, byte[] classFile) {
        boolean isBound = unsafe != null || rewritesEarly;
        return !isBound || host == null || classFile == null ? classFile : rewrite(host, classFile);
    }

    @Hidden
    public static Class<?> unarchived(Class<?> lambda) {
        return null;
    }

    @Hidden
    public static void renamed(Object thread) {
        if (unsafe != null && thread instanceof Thread) {
            rename(thread);
        }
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

    @Hidden private static native byte[] rewrite(Class<?> host, byte[] classFile);

    @Hidden private static native void rename(Object thread);
}
