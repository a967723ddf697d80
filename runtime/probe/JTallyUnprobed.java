package java.lang;

import static java.lang.JTallyLayout.*;

import java.lang.JTallyLinks.DontInline;
import java.lang.JTallyLinks.ForceInline;
import java.lang.JTallyLinks.Hidden;
import java.lang.JTallyLinks.Stable;

/**
 * Counts objects that are asked for where no probe can stand: in a class that cannot be rewritten
 * (classfile/instrument/announcements.h), or by a method handle, which calls its target with no bytecode between.
 */
abstract class JTallyUnprobed extends JTallyOperations {
    // Further values of the "body ran" flag. A class's token is none of them.
    static final int ANNOUNCED = 2, ANNOUNCED_WITH_CALLER = 3, ASKED_FOR_CLASS = 4;
    private static final int TOKEN_BITS = 7;

    @Stable private static long klassOffset; // negative where no constructor counts for itself
    @Stable private static long memberClassOffset;
    @Stable private static long memberNameOffset;

    JTallyUnprobed() {
    }

    /** The low half of the address of HotSpot's record of the class, which is a multiple of 8. */
    @ForceInline @Hidden
    private static int tokenOf(Class<?> type) {
        return (int) unsafe.getLong(type, klassOffset) | TOKEN_BITS;
    }

    /** It names the class, because a constructor that does not count for itself leaves the flag as it is. */
    @ForceInline @Hidden
    public static void announceClass(Class<?> type) {
        if (klassOffset > 0 && unsafe != null) {
            setBodyRan(tokenOf(type));
        }
    }

    @ForceInline @Hidden
    public static void constructed(Class<?> type, int site) {
        if (!wasAnnounced(type)) {
            countConstructed(type, site, false);
        }
    }

    @ForceInline @Hidden
    public static void libraryConstructed(Class<?> type, int site) {
        if (!wasAnnounced(type)) {
            countConstructed(type, site, true);
        }
    }

    @ForceInline @Hidden
    private static boolean wasAnnounced(Class<?> type) {
        if (unsafe == null) {
            return true;
        }
        int flag = bodyRanFlag();
        setBodyRan(0);
        return flag == tokenOf(type) || flag == ANNOUNCED;
    }

    /** In the program's own constructor, a walk for a forgotten caller would only find that constructor. */
    @DontInline @Hidden
    private static void countConstructed(Class<?> type, int site, boolean inLibrary) {
        int caller = caller();
        countInstance(type, site, inLibrary || (caller != FORGOTTEN && caller != UNSTORED) ? caller : NO_CALLER);
    }

    // These stand at a method handle's call of its target, which `member` describes.

    @ForceInline @Hidden
    public static void linkedInt(int value, Object member, int site, int caller) {
        Class<?> owner = ownerOf(member);
        if (owner == Integer.class ? value < -128 || value > largestCachedInt
            : (owner == Short.class || owner == Character.class) && value != (byte) value) {
            countIfBoxing(owner, member, site, caller);
        }
    }

    @ForceInline @Hidden
    public static void linkedLong(long value, Object member, int site, int caller) {
        if (ownerOf(member) == Long.class && value != (byte) value) {
            countIfBoxing(Long.class, member, site, caller);
        }
    }

    @ForceInline @Hidden
    public static void linkedFloating(Object member, int site, int caller) {
        Class<?> owner = ownerOf(member);
        if (owner == Double.class || owner == Float.class) {
            countIfBoxing(owner, member, site, caller);
        }
    }

    @ForceInline @Hidden
    public static void linkedClone(Object result, Object member, int site, int caller) {
        if (ownerOf(member) == Object.class) {
            countIfCloned(result, member, site, caller);
        }
    }

    @ForceInline @Hidden
    private static Class<?> ownerOf(Object member) {
        return unsafe == null ? null : (Class<?>) unsafe.getReference(member, memberClassOffset);
    }

    @DontInline @Hidden
    private static void countIfBoxing(Class<?> box, Object member, int site, int caller) {
        if ("valueOf".equals(unsafe.getReference(member, memberNameOffset))) {
            countInstance(box, site, caller);
            announceClass(box);
        }
    }

    @DontInline @Hidden
    private static void countIfCloned(Object copy, Object member, int site, int caller) {
        if ("clone".equals(unsafe.getReference(member, memberNameOffset))) {
            JTally.unlessBodyRan(copy, site, caller);
        }
    }
}
