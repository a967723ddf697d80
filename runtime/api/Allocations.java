package jtally;

/**
 * Measures exactly what a block of code allocates on the current thread. The JVM must run with jtally's agent.
 *
 * <p>Each method runs the block once, and passes on whatever it throws. Each throws {@link IllegalStateException} if
 * the agent is not counting. Code that runs for the first time also loads classes and links lambdas, and that counts:
 * use {@link #afterWarmUp} to measure its steady state. Use {@link #onAllThreads} for a block that hands work to other
 * threads.
 */
public final class Allocations {
    private static final Measurer PLAIN = new Measurer(false, 0);

    private Allocations() {
    }

    /** Returns what the block allocated. */
    public static <E extends Throwable> Measurement measure(Block<E> block) throws E {
        return PLAIN.measure(block);
    }

    /** Throws an {@link AssertionError} that names the allocating lines, if the block allocates anything. */
    public static <E extends Throwable> void assertNone(Block<E> block) throws E {
        PLAIN.assertNone(block);
    }

    /** Throws an {@link AssertionError} that names the allocating lines, if the block allocates more bytes. */
    public static <E extends Throwable> Measurement assertMaxBytes(long bytes, Block<E> block) throws E {
        return PLAIN.assertMaxBytes(bytes, block);
    }

    /** Throws an {@link AssertionError} that names the allocating lines, if the block allocates more objects. */
    public static <E extends Throwable> Measurement assertMaxObjects(long objects, Block<E> block) throws E {
        return PLAIN.assertMaxObjects(objects, block);
    }

    /** Offers the same methods for what every thread of the JVM allocates while the block runs. */
    public static Measurer onAllThreads() {
        return PLAIN.onAllThreads();
    }

    /** Offers the same methods, which then run the block so many times before the run that they measure. */
    public static Measurer afterWarmUp(int runs) {
        return PLAIN.afterWarmUp(runs);
    }
}
