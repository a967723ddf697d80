package java.lang;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;

/**
 * Stand-ins for JDK internals whose names differ between releases. They serve the compiler only: the agent replaces
 * each name with the running JDK's before it defines the probe classes (agent/instrument/probe_classes.c).
 */
final class JTallyLinks {
    private JTallyLinks() {
    }

    @Retention(RetentionPolicy.RUNTIME)
    @interface ForceInline {
    }

    @Retention(RetentionPolicy.RUNTIME)
    @interface DontInline {
    }

    @Retention(RetentionPolicy.RUNTIME)
    @interface Stable {
    }

    /** Keeps a method out of stack traces. */
    @Retention(RetentionPolicy.RUNTIME)
    @interface Hidden {
    }

    static final class Unsafe {
        native byte getByte(Object base, long offset);

        native int getInt(Object base, long offset);

        native long getLong(Object base, long offset);

        native Object getReference(Object base, long offset);

        native void putByte(Object base, long offset, byte value);

        native void putInt(Object base, long offset, int value);

        native void putLong(Object base, long offset, long value);
    }

    static final class OpenString {
        native int length();

        native byte coder();
    }

    /** Thread, with the fields that the agent adds. */
    static final class OpenThread {
        long jtallyTable;
        int jtallyCaller;
        int jtallyBodyRan;

        static native OpenThread currentThread();

        static native OpenThread currentCarrierThread();
    }
}
