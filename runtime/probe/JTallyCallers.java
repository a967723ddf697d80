package java.lang;

import static java.lang.JTallyLayout.*;

import java.lang.JTallyLinks.DontInline;
import java.lang.JTallyLinks.ForceInline;
import java.lang.JTallyLinks.Hidden;

/** The probes that count nothing, but tell later ones how the thread got there (classfile/instrument/callers.h). */
abstract class JTallyCallers extends JTallyLines {
    private static long heirs; // the address of a flag for each class slot, or 0 while none is set

    JTallyCallers() {
    }

    // Unlike the program's code, the JDK's runs before there is a thread to hold a caller.

    @ForceInline @Hidden
    public static int libraryCaller() {
        return unsafe == null ? NO_CALLER : caller();
    }

    @ForceInline @Hidden
    public static void libraryAt(int caller) {
        if (unsafe != null) {
            at(caller);
        }
    }

    @ForceInline @Hidden
    public static void atUnlessPinned(int caller) {
        if (libraryCaller() < PINNED) {
            libraryAt(caller);
        }
    }

    @DontInline @Hidden
    public static void forget() {
        atUnlessPinned(FORGOTTEN);
    }

    /**
     * For the JDK's code that allocates at once, and may have been entered with no store. Unlike a forgotten caller,
     * this needs no walk through the frames of other library code, which is always entered with one.
     */
    @DontInline @Hidden
    public static void verifyCaller() {
        if (unsafe != null && caller() < PINNED) {
            at(checkCaller(caller()));
        }
    }

    /** For a method that the program may have inherited, and called with no store (classfile/instrument/entries.h). */
    @ForceInline @Hidden
    public static void askForHeirs(int classSlot) {
        if (heirs != 0) {
            walkIfInherited(classSlot);
        }
    }

    @Hidden
    private static void walkIfInherited(int classSlot) {
        if (unsafe != null && unsafe.getByte(null, heirs + classSlot) != 0) {
            at(UNSTORED);
        }
    }

    @ForceInline @Hidden
    public static void pin() {
        int caller = libraryCaller();
        libraryAt(((caller & UNCONFIRMED) == 0 ? caller : FORGOTTEN) | PINNED);
    }

    // A StringBuilder chain can hold no store (classfile/instrument/chains.h), so each of its calls names the next as
    // it returns.

    @ForceInline @Hidden
    public static void enterChain(int firstCall) {
        libraryAt(firstCall | IN_CHAIN);
    }

    @ForceInline @Hidden
    public static void nextCall() {
        int caller = libraryCaller();
        if ((caller & IN_CHAIN) != 0) {
            libraryAt(caller + 1);
        }
    }

    @ForceInline @Hidden
    static void leaveChain() {
        libraryAt(libraryCaller() & ~IN_CHAIN);
    }

    @Hidden
    public static void noCaller() {
        libraryAt(NO_CALLER);
    }

    // A call that may or may not run bytecode (an intrinsic, or clone) comes after expectIntrinsic. If bytecode runs,
    // it counts for itself and ends with bodyRan. Otherwise the probe after the call counts the result.

    @ForceInline @Hidden
    public static void expectIntrinsic() {
        if (unsafe != null) {
            setBodyRan(0);
        }
    }

    @ForceInline @Hidden
    public static void bodyRan() {
        if (unsafe != null) {
            setBodyRan(1);
        }
    }

    @ForceInline @Hidden
    static boolean bodySkipped() {
        if (unsafe == null) {
            return false;
        }
        int ran = bodyRanFlag();
        setBodyRan(0);
        return ran == 0;
    }

    @Hidden private static native int checkCaller(int stored);
}
