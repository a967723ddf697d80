package java.lang;

import java.util.function.Consumer;
import java.util.function.Function;

/**
 * The agent's end of the test API. The jar reaches it through these two interfaces, because reflection would allocate
 * on every call. A jar and an agent of different versions must agree on them, so neither may change.
 */
public final class JTallyMeter implements Function<Runnable, byte[]>, Consumer<Boolean> {
    private final boolean allThreads;

    public JTallyMeter() {
        this(false);
    }

    /** With true, a result also holds what the other threads allocated while the block ran. */
    public JTallyMeter(boolean allThreads) {
        this.allThreads = allThreads;
    }

    /**
     * Runs the block, and returns what it allocated on this thread, or null if the agent is not counting. The result is
     * UTF-8, a line for each row, with tabs between objects, bytes, type, site, its line, caller and its line. Later
     * versions may add fields. The thread must be paused.
     */
    @Override
    public byte[] apply(Runnable block) {
        return measure(block, allThreads);
    }

    /** With true, keeps the thread's work out of the measurements that enclose it; with false, takes it in again. */
    @Override
    public void accept(Boolean paused) {
        pause(paused);
    }

    private static native byte[] measure(Runnable block, boolean allThreads);

    private static native void pause(boolean paused);
}
