package jtally;

/**
 * Measures exactly what a block of code allocates on the current thread. The JVM must run with jtally's agent.
 *
 * <p>Each method runs the block once, and passes on whatever it throws. Each throws {@link IllegalStateException} if
 * the agent is not counting. Code that runs for the first time also loads classes and links lambdas, and that counts:
 * run it once beforehand to measure its steady state.
 */
public final class Allocations {
    private static final long ANY = Long.MAX_VALUE;

    private Allocations() {
    }

    /** Returns what the block allocated. */
    public static <E extends Throwable> Measurement measure(Block<E> block) throws E {
        return within(ANY, ANY, block);
    }

    /** Throws an {@link AssertionError} that names the allocating lines, if the block allocates anything. */
    public static <E extends Throwable> void assertNone(Block<E> block) throws E {
        within(ANY, 0, block);
    }

    /** Throws an {@link AssertionError} that names the allocating lines, if the block allocates more bytes. */
    public static <E extends Throwable> Measurement assertMaxBytes(long bytes, Block<E> block) throws E {
        return within(bytes, ANY, block);
    }

    /** Throws an {@link AssertionError} that names the allocating lines, if the block allocates more objects. */
    public static <E extends Throwable> Measurement assertMaxObjects(long objects, Block<E> block) throws E {
        return within(ANY, objects, block);
    }

    // Everything here but the block runs paused, so that none of it is in an enclosing measurement.
    private static Measurement within(long bytes, long objects, Block<?> block) {
        Meter meter = Meter.connect();
        meter.pause();
        try {
            if (bytes < 0 || objects < 0) {
                throw new IllegalArgumentException("A budget cannot be negative: " + Math.min(bytes, objects));
            }
            Measurement found = meter.measure(block);
            if (found.bytes() > bytes) {
                throw overBudget(bytes, "byte", found);
            }
            if (found.objects() > objects) {
                throw overBudget(objects, "object", found);
            }
            return found;
        } finally {
            meter.resume();
        }
    }

    private static AssertionError overBudget(long budget, String unit, Measurement found) {
        String expected = budget == 0 ? "no allocation" : "at most " + Site.amount(budget, unit);
        return new AssertionError("Expected " + expected + ", but the block allocated " + found);
    }
}
