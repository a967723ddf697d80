package jtally;

/**
 * HotSpot warns, on standard output, when a native method of the JDK's modules is bound with no boot class on the
 * stack. This is a boot class in no such module, so the agent binds it freely and binds the others from inside it.
 */
final class JTallyBinder {
    private JTallyBinder() {
    }

    private static boolean bind(Class<?> owner) {
        return bindInC(owner);
    }

    private static native boolean bindInC(Class<?> owner);
}
