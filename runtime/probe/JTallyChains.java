package java.lang;

import static java.lang.JTallyLayout.*;

import java.lang.JTallyLinks.DontInline;
import java.lang.JTallyLinks.ForceInline;
import java.lang.JTallyLinks.Hidden;
import java.lang.JTallyLinks.OpenString;
import java.lang.JTallyLinks.Stable;

/**
 * Counts, at the JDK's own sites, what a StringBuilder would have allocated had C2 not fused its chain
 * (classfile/instrument/chains.h). tests/scenarios/fusion_test.sh holds this model against each JDK's bytecode.
 *
 * <p>A builder's state is one long: its capacity above its length, and between them whether it holds two bytes a char.
 */
abstract class JTallyChains extends JTallyCallers {
    private static final long NOT_FUSED = -1, WIDE = 1L << 31;
    private static final int DEFAULT_CAPACITY = 16, LONGEST_ARRAY = Integer.MAX_VALUE - 8;

    // agent/instrument/fusion.c sets these, and `release` last.
    @Stable private static int sized, sizedForText, grown, inflated, compressed, copiedPart, copiedWhole;
    @Stable private static int builderString, bufferString, wideString, numberText, numberString;
    @Stable private static int release;

    JTallyChains() {
    }

    @ForceInline @Hidden
    public static long chainStart() {
        return chainStart(DEFAULT_CAPACITY);
    }

    @ForceInline @Hidden
    public static long chainStart(int capacity) {
        if (release == 0 || !bodySkipped()) {
            return NOT_FUSED;
        }
        // Older releases of C2 forget to refuse a negative capacity.
        int valid = capacity < 0 ? 0 : capacity;
        array(valid, false, sized);
        nextCall();
        return (long) valid << 32;
    }

    @ForceInline @Hidden
    public static long chainStart(OpenString text) {
        if (release == 0 || !bodySkipped()) {
            return NOT_FUSED;
        }
        int capacity = text.length() + DEFAULT_CAPACITY;
        boolean wide = release >= 17 && text.coder() != 0;
        array(capacity, wide, wide ? inflated : sizedForText);
        return chainText(((long) capacity << 32) | (wide ? WIDE : 0), text);
    }

    @ForceInline @Hidden
    public static long chainText(long state, OpenString text) {
        if (state == NOT_FUSED) {
            return state;
        }
        return text == null ? append(state, 4, false) : append(state, text.length(), release > 8 && text.coder() != 0);
    }

    @ForceInline @Hidden
    public static long chainNumber(long state, int value) {
        return state == NOT_FUSED ? state : append(state, digits(value), false);
    }

    /** For append(Integer.toString(value)). JDK 8 has a constant for the lowest number. */
    @ForceInline @Hidden
    public static long chainNumberAsText(long state, int value) {
        if (state == NOT_FUSED) {
            return state;
        }
        int digits = digits(value);
        if (release > 8 || value != Integer.MIN_VALUE) {
            array(digits, false, numberText);
            countObject(numberString, caller());
        }
        return append(state, digits, false);
    }

    @ForceInline @Hidden
    public static long chainLetter(long state, int value) {
        return state == NOT_FUSED ? state : append(state, 1, release > 8 && value > 0xFF);
    }

    @ForceInline @Hidden
    public static void endBuilder(long state) {
        if (state != NOT_FUSED) {
            end(state, builderString, release != 8);
        }
        leaveChain();
    }

    @ForceInline @Hidden
    public static void endBuffer(long state) {
        if (state != NOT_FUSED) {
            end(state, bufferString, true);
        }
        leaveChain();
    }

    @Hidden
    private static int digits(int value) {
        int digits = value < 0 ? 2 : 1;
        long magnitude = value < 0 ? -(long) value : value;
        for (long power = 10; power <= magnitude; power *= 10) {
            digits++;
        }
        return digits;
    }

    @ForceInline @Hidden
    private static long append(long state, int length, boolean wide) {
        long longer = state + length;
        if (wide || ((int) state & Integer.MAX_VALUE) + length > (int) (state >>> 32)) {
            longer = grow(longer, wide);
        }
        nextCall();
        return longer;
    }

    @DontInline @Hidden
    private static long grow(long state, boolean needsWide) {
        int length = (int) state & Integer.MAX_VALUE;
        long capacity = state >>> 32;
        boolean wide = (state & WIDE) != 0;
        boolean inflates = needsWide && !wide;
        if (length > capacity) {
            // JDK 25 grows and inflates in one step, and doubles the bytes rather than the chars.
            boolean atOnce = inflates && release >= 25;
            long preferred = (atOnce ? capacity : 2 * capacity) + 2;
            long longest = wide || atOnce ? LONGEST_ARRAY / 2 : LONGEST_ARRAY;
            capacity = preferred < longest ? preferred : longest;
            capacity = capacity < length ? length : capacity;
            if (!atOnce) {
                array((int) capacity, wide, grown);
            }
        }
        if (inflates) {
            array((int) capacity, true, inflated);
        }
        return (capacity << 32) | ((wide || inflates) ? WIDE : 0) | length;
    }

    @DontInline @Hidden
    private static void end(long state, int string, boolean copiesWhenEmpty) {
        int length = (int) state & Integer.MAX_VALUE;
        boolean wide = (state & WIDE) != 0;
        if (length == 0 && (release == 17 || release == 25)) {
            return;
        }
        boolean triesToCompress = wide && release <= 17;
        if (triesToCompress) {
            array(length, false, compressed);
        }
        countObject(triesToCompress ? wideString : string, caller());
        if (length > 0 || copiesWhenEmpty) {
            boolean whole = length == (state >>> 32);
            array(length, wide, whole ? copiedWhole : copiedPart);
            setBodyRan(-(((triesToCompress ? wideString : string) << 1) | (whole ? 1 : 0)));
        }
    }

    // After a fused chain the "body ran" flag is negative, and tells +live where its String and its array counted.

    @ForceInline @Hidden
    static int fusedStringSite() {
        return -bodyRanFlag() >> 1;
    }

    @ForceInline @Hidden
    static int fusedArraySite() {
        return (bodyRanFlag() & 1) != 0 ? copiedWhole : copiedPart;
    }

    @ForceInline @Hidden
    private static void array(int chars, boolean wide, int site) {
        countArray(wide ? chars << 1 : chars, release == 8 ? CHARS : BYTES, site, caller());
    }
}
