package java.lang;

import java.lang.JTallyLinks.ForceInline;
import java.lang.JTallyLinks.Hidden;
import java.lang.JTallyLinks.OpenThread;

/**
 * A thread's state, in fields that the agent adds to Thread as the JVM starts. A virtual thread has a caller of its
 * own, and counts in its carrier's table.
 */
abstract class JTallyFields {
    JTallyFields() {
    }

    @ForceInline @Hidden
    static Object carrier() {
        return OpenThread.currentCarrierThread();
    }

    /** The field is relative, so that a new thread starts with the empty table and needs no test for null. */
    @ForceInline @Hidden
    static long table() {
        return OpenThread.currentCarrierThread().jtallyTable + JTallyCounts.emptyTable;
    }

    @ForceInline @Hidden
    public static int caller() {
        return OpenThread.currentThread().jtallyCaller;
    }

    @ForceInline @Hidden
    public static void at(int caller) {
        OpenThread.currentThread().jtallyCaller = caller;
    }

    @ForceInline @Hidden
    static int bodyRanFlag() {
        return OpenThread.currentThread().jtallyBodyRan;
    }

    @ForceInline @Hidden
    static void setBodyRan(int ran) {
        OpenThread.currentThread().jtallyBodyRan = ran;
    }
}
