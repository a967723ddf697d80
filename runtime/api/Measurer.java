package jtally;

/**
 * The methods of {@link Allocations}, with a choice of threads and of warm-up. It never changes, so tests may share
 * one.
 */
public final class Measurer {
    private static final long ANY = Long.MAX_VALUE;

    private final boolean allThreads;
    private final int warmUpRuns;

    Measurer(boolean allThreads, int warmUpRuns) {
        this.allThreads = allThreads;
        this.warmUpRuns = warmUpRuns;
    }

    /**
     * Measures what every thread of the JVM allocates while the block runs, whether or not the block asked for it. The
     * block must wait for the work that it hands over.
     */
    public Measurer onAllThreads() {
        return with(true, warmUpRuns);
    }

    /** Runs the block so many times before the run that is measured. Once is enough to load and link its code. */
    public Measurer afterWarmUp(int runs) {
        return with(allThreads, runs);
    }

    /** Returns what the block allocated. */
    public <E extends Throwable> Measurement measure(Block<E> block) throws E {
        return within(ANY, ANY, block);
    }

    /** Throws an {@link AssertionError} that names the allocating lines, if the block allocates anything. */
    public <E extends Throwable> void assertNone(Block<E> block) throws E {
        within(ANY, 0, block);
    }

    /** Throws an {@link AssertionError} that names the allocating lines, if the block allocates more bytes. */
    public <E extends Throwable> Measurement assertMaxBytes(long bytes, Block<E> block) throws E {
        return within(bytes, ANY, block);
    }

    /** Throws an {@link AssertionError} that names the allocating lines, if the block allocates more objects. */
    public <E extends Throwable> Measurement assertMaxObjects(long objects, Block<E> block) throws E {
        return within(ANY, objects, block);
    }

    // A measurer may be made for a static field before the agent is there. Within a measurement, making one is the
    // API's own work.
    private static Measurer with(boolean allThreads, int warmUpRuns) {
        Meter meter = Meter.ifConnected();
        if (meter != null) {
            meter.pause();
        }
        try {
            if (warmUpRuns < 0) {
                throw new IllegalArgumentException("The number of warm-up runs cannot be negative: " + warmUpRuns);
            }
            return new Measurer(allThreads, warmUpRuns);
        } finally {
            if (meter != null) {
                meter.resume();
            }
        }
    }

    // Everything here but the block runs paused, so that none of it is in an enclosing measurement.
    private Measurement within(long bytes, long objects, Block<?> block) {
        Meter meter = Meter.connect();
        meter.pause();
        try {
            if (bytes < 0 || objects < 0) {
                throw new IllegalArgumentException("A budget cannot be negative: " + Math.min(bytes, objects));
            }
            for (int run = 0; run < warmUpRuns; run++) {
                meter.measure(block, false);
            }
            return check(bytes, objects, meter.measure(block, allThreads));
        } finally {
            meter.resume();
        }
    }

    Measurement check(long bytes, long objects, Measurement found) {
        if (found.bytes() > bytes) {
            throw overBudget(bytes, "byte", found);
        }
        if (found.objects() > objects) {
            throw overBudget(objects, "object", found);
        }
        return found;
    }

    private AssertionError overBudget(long budget, String unit, Measurement found) {
        String expected = budget == 0 ? "no allocation" : "at most " + Site.amount(budget, unit);
        String who = allThreads ? "all threads together" : "the block";
        return new AssertionError("Expected " + expected + ", but " + who + " allocated " + found);
    }
}
