package java.lang;

import static java.lang.JTallyLayout.*;

import java.lang.JTallyLinks.DontInline;
import java.lang.JTallyLinks.ForceInline;
import java.lang.JTallyLinks.Hidden;
import java.lang.JTallyLinks.Stable;

/**
 * The probes of +live (classfile/instrument/follows.h). Each throws dice for a new object, and hands the winners to the
 * agent. The odds are one in two to the power of a level, which the agent sets for each pair of site and caller
 * (runtime/survival/object_sampler.h).
 *
 * <p>An object that may be handed over escapes, so C2 cannot remove its allocation. No probe ever rests to allow that,
 * because a site whose objects have all died young can still begin to leak.
 */
abstract class JTallyFollows extends JTallyChains {
    private static final int SITE_SPREAD = 0x9E3779B1, SIZE_SPREAD = 7919, SMALL_ARRAY = 1024;
    private static final long DICE_FACTOR = 0xD1342543DE82EF95L;

    // JTally uses these too.
    @Stable static long backtraceOffset;
    @Stable static long textOffset;
    @Stable static int largestCachedInt;

    // The agent sets this once.
    @Stable private static long levels;

    JTallyFollows() {
    }

    // The four commonest probes repeat draw, to be longer than C1 inlines. JTallyCounts says why.

    @Hidden
    public static void follow(Object object, int site) {
        if (levels != 0) {
            int slot = slotOf(site, NO_CALLER);
            int level = unsafe.getByte(null, levels + slot);
            if (wins(level)) {
                take(object, site, NO_CALLER, slot, level, null);
            }
        }
    }

    @Hidden
    public static void libraryFollow(Object object, int site) {
        if (levels != 0) {
            int caller = caller();
            int slot = slotOf(site, caller);
            int level = unsafe.getByte(null, levels + slot);
            if (wins(level)) {
                take(object, site, caller, slot, level, null);
            }
        }
    }

    @Hidden
    public static void followArray(Object array, int site) {
        if (levels != 0) {
            int slot = slotOf(site, sizeClassOf(array));
            int level = unsafe.getByte(null, levels + slot);
            if (wins(level)) {
                take(array, site, NO_CALLER, slot, level, null);
            }
        }
    }

    @Hidden
    public static void libraryFollowArray(Object array, int site) {
        if (levels != 0) {
            int caller = caller();
            int slot = slotOf(site, caller + sizeClassOf(array));
            int level = unsafe.getByte(null, levels + slot);
            if (wins(level)) {
                take(array, site, caller, slot, level, null);
            }
        }
    }

    @ForceInline @Hidden
    public static void followBox(Object box, int site, int caller) {
        if (levels != 0 && !isCached(box)) {
            draw(box, site, caller, site, 0, null);
        }
    }

    /** Each type at such a site has its own odds. All lambdas can share one site. */
    @ForceInline @Hidden
    public static void followTyped(Object object, int site, int caller) {
        if (levels != 0 && object != null) {
            Class<?> type = object.getClass();
            int probe = site + unsafe.getInt(type, stampOffset) * SIZE_SPREAD;
            draw(object, site, caller, probe, sizeClassOf(object), type);
        }
    }

    @DontInline @Hidden
    public static void followTree(Object array, int site, int caller) {
        followTyped(array, site, caller);
        if (array instanceof Object[][] || array instanceof Cloneable[]) {
            Object[] rows = (Object[]) array;
            for (int i = 0; i < rows.length && rows[i] != null; i++) {
                followTree(rows[i], site, caller);
            }
        }
    }

    /** Takes the same arrays as JTally.backtrace. */
    @DontInline @Hidden
    public static void followBacktrace(Object throwable, int site, int caller) {
        Object next = levels == 0 ? null : unsafe.getReference(throwable, backtraceOffset);
        while (next instanceof Object[]) {
            Object[] chunk = (Object[]) next;
            next = null;
            followTyped(chunk, site, caller);
            for (int i = 0; i < chunk.length; i++) {
                Object part = chunk[i];
                if (part instanceof Object[] && ((Object[]) part).length == chunk.length) {
                    next = part;
                } else if (part != null && (i == 0 || part != chunk[0]) && part.getClass().isArray()) {
                    followTyped(part, site, caller);
                }
            }
        }
    }

    // If a call's bytecode ran, that has offered the object already.

    @ForceInline @Hidden
    public static void followUnlessBodyRan(Object result, int site, int caller) {
        if (levels != 0 && bodyRanFlag() == 0) {
            followTyped(result, site, caller);
        }
    }

    @ForceInline @Hidden
    public static void followCopy(Object copy, int site, int caller) {
        if (levels != 0 && bodyRanFlag() == 0) {
            if (copy.getClass() != Object[].class) {
                followTyped(copy, site + 1, caller);
            } else {
                draw(copy, site, caller, site, sizeClassOf(copy), null);
            }
        }
    }

    @ForceInline @Hidden
    public static void followIntrinsicBytes(Object array, int site, int caller) {
        if (levels != 0 && bodyRanFlag() == 0) {
            draw(array, site, caller, site, sizeClassOf(array), null);
        }
    }

    /** Takes the String of a fused chain, and its array. The odds belong to the chain's own site. */
    @ForceInline @Hidden
    public static void followChain(Object text, int chain, int caller) {
        if (levels != 0 && bodyRanFlag() < 0) {
            drawForFused(text, chain, caller);
        }
    }

    @DontInline @Hidden
    private static void drawForFused(Object text, int chain, int caller) {
        int arraySite = fusedArraySite();
        int stringSite = fusedStringSite();
        Object array = unsafe.getReference(text, textOffset);
        draw(text, stringSite, caller, chain, 0, null);
        draw(array, arraySite, caller, chain, 1 + sizeClassOf(array), null);
    }

    @ForceInline @Hidden
    private static void draw(Object object, int site, int caller, int probe, int sizeClass, Class<?> type) {
        int slot = slotOf(probe, caller + sizeClass);
        int level = unsafe.getByte(null, levels + slot);
        if (wins(level)) {
            take(object, site, caller, slot, level, type);
        }
    }

    @ForceInline @Hidden
    private static int slotOf(int probe, int variety) {
        return (((probe * SITE_SPREAD) >>> 12) + variety) & (OBJECT_SAMPLER_SLOTS - 1);
    }

    /** A rare large array has its own odds, so that the small ones of its site do not drown it. */
    @ForceInline @Hidden
    private static int sizeClassOf(Object array) {
        int length = array instanceof byte[] ? ((byte[]) array).length
            : array instanceof Object[] ? ((Object[]) array).length
            : array instanceof char[] ? ((char[]) array).length
            : array instanceof int[] ? ((int[]) array).length
            : array instanceof long[] ? ((long[]) array).length
            : array instanceof double[] ? ((double[]) array).length : 0;
        return length < SMALL_ARRAY ? 0 : (Integer.numberOfLeadingZeros(length) / 2) * SIZE_SPREAD;
    }

    /** A linear congruential generator. The table's address gives each thread a sequence of its own. */
    @ForceInline @Hidden
    private static boolean wins(int level) {
        long table = table();
        long dice = (unsafe.getLong(null, table + TABLE_DICE) + (table + 1)) * DICE_FACTOR;
        unsafe.putLong(null, table + TABLE_DICE, dice);
        return (dice & ~(-1L >>> level)) == 0;
    }

    @ForceInline @Hidden
    private static boolean isCached(Object box) {
        if (box instanceof Integer) {
            int value = (Integer) box;
            return value >= -128 && value <= largestCachedInt;
        }
        long value = box instanceof Long ? (Long) box : box instanceof Short ? (Short) box : (Character) box;
        return value == (byte) value;
    }

    @DontInline @Hidden
    private static void take(Object object, int site, int caller, int slot, int level, Class<?> type) {
        takeInC(object, site, recallConfirmed(caller), slot, level, type);
    }

    @Hidden
    private static native void takeInC(Object object, int site, int caller, int slot, int level, Class<?> type);
}
