package java.lang;

import java.nio.ByteBuffer;

/** The probes in Netty's pooled buffers, which agent/collectors/offheap/pooled_buffers.c implements. */
public final class JTallyPools {
    private JTallyPools() {
    }

    /** The memory of a chunk in the heap is an array, and that of a buffer that has been released is null. */
    public static void taken(Object memory, int offset, int bytes) {
        if (memory instanceof ByteBuffer) {
            takenInC(System.identityHashCode(memory), offset, bytes);
        }
    }

    public static void released(Object memory, int offset) {
        if (memory instanceof ByteBuffer) {
            releasedInC(System.identityHashCode(memory), offset);
        }
    }

    private static native void takenInC(int chunk, int offset, int bytes);

    private static native void releasedInC(int chunk, int offset);
}
