package java.lang;

/**
 * The probes of causal experiments, which agent/collectors/causal/progress.c implements. They stand apart from JTally,
 * because a causal run counts no allocations unless it is asked to.
 */
public final class JTallyProgress {
    private JTallyProgress() {
    }

    public static native void reached();

    public static native int operationEntered(int operation);

    public static native void operationLeft(int ticket);
}
