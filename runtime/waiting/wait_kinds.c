#include "runtime/waiting/wait_kinds.h"

#include <string.h>

#define LOCKS "java.util.concurrent.locks."

enum {
    POOL_FRAMES = 4,         // a library's pool asks for work within this many frames of the JDK
    SHALLOW_FRAMES = 3,      // outside the JDK: a thread's own loop, and no request
    HOUSEKEEPING_FRAMES = 8, // the same for a thread that runs only libraries
};

struct cause_rule {
    const char *prefix;
    enum wait_cause cause;
    bool has_owner;
};

// The nearest frame that starts with one of these decides. A virtual thread parks for sockets and for sleep too.
static const struct cause_rule parked_rules[] = {
    {"java.lang.Thread.sleep", CAUSE_SLEEP, false},
    {"java.lang.Object.wait", CAUSE_CONDITION, false},
    {LOCKS "AbstractQueuedSynchronizer$ConditionObject.", CAUSE_CONDITION, false},
    {LOCKS "AbstractQueuedLongSynchronizer$ConditionObject.", CAUSE_CONDITION, false},
    {LOCKS "Reentrant", CAUSE_LOCK, true},
    {LOCKS "StampedLock", CAUSE_LOCK, false},
    {"java.util.concurrent.Semaphore.", CAUSE_LOCK, false},
    {"sun.nio.ch.Poller.", CAUSE_SOCKET, false},
    {0},
};
static const struct cause_rule native_rules[] = {
    {"java.net.", CAUSE_SOCKET, false},
    {"sun.nio.ch.Net.", CAUSE_SOCKET, false},
    {"sun.nio.ch.Socket", CAUSE_SOCKET, false},
    {"sun.nio.ch.ServerSocket", CAUSE_SOCKET, false},
    {"sun.nio.ch.Datagram", CAUSE_SOCKET, false},
    {"sun.nio.ch.UnixDomain", CAUSE_SOCKET, false},
    {"sun.nio.ch.EPoll", CAUSE_SOCKET, false},
    {"sun.nio.ch.Poll", CAUSE_SOCKET, false},
    {"io.netty.channel.", CAUSE_SOCKET, false},
    {"org.apache.tomcat.jni.", CAUSE_SOCKET, false},
    {"java.io.File", CAUSE_FILE, false},
    {"java.io.RandomAccessFile.", CAUSE_FILE, false},
    {"java.io.UnixFileSystem.", CAUSE_FILE, false},
    {"java.nio.Mapped", CAUSE_FILE, false},
    {"java.util.zip.ZipFile.", CAUSE_FILE, false},
    {"sun.nio.fs.", CAUSE_FILE, false},
    {"sun.nio.ch.FileChannelImpl.", CAUSE_FILE, false},
    {"sun.nio.ch.SimpleAsynchronousFileChannelImpl", CAUSE_FILE, false},
    {"sun.nio.ch.SourceChannelImpl.", CAUSE_FILE, false},
    {"sun.nio.ch.SinkChannelImpl.", CAUSE_FILE, false},
    {0},
};

// These match anywhere in a name, since libraries copy and rename each other's pools.
static const char *const parking[] = {"Unsafe.park", "java.lang.Object.wait", "java.lang.Thread.sleep", NULL};
static const char *const asking_for_work[] = {
    "ThreadPoolExecutor.getTask",
    "ForkJoinPool.awaitWork",
    "java.lang.ref.ReferenceQueue.remove",
    "java.net.ServerSocket.accept",
    "sun.nio.ch.ServerSocketAdaptor.accept",
    "sun.nio.ch.ServerSocketChannelImpl.accept",
    "sun.nio.ch.SelectorImpl.lockAndDoSelect",
    "sun.nio.fs.AbstractWatchService.",
    "epoll.Native.epollWait",                    // Netty
    "uring.Native.ioUringEnter",                 // Netty
    "SingleThreadEventExecutor.takeTask",        // Netty
    "HashedWheelTimer$Worker.waitForNextTick",   // Netty
    "QueuedThreadPool$Runner.idleJobPoll",       // Jetty
    "ReservedThread.reservedWait",               // Jetty
    "ReservedThread.waitForTask",                // Jetty
    "catalina.core.StandardServer.await",        // Tomcat
    "EnhancedQueueExecutor$PoolThreadNode.park", // JBoss
    "CoroutineScheduler$Worker.park",            // Kotlin
    "WaitStrategy.waitFor",                      // Disruptor
    NULL,
};
static const char *const taking_from_queue[] = {"Queue.take", "Queue.poll", "Deque.take", "Deque.poll", NULL};
static const char *const awaiting_threads[] = {"java.lang.Thread.join", ".awaitTermination", "ExecutorService.close",
                                               "ThreadPerTaskExecutor.close", NULL};
static const char *const awaiting_result[] = {"Future", "ForkJoinTask.", NULL};

struct stack_shape {
    const struct frame *const *frames;
    size_t depth;
    size_t in_jdk;       // how many frames come before the first that is not the JDK's
    size_t outside_jdk;  // in all
    size_t users;        // those of them that are the user's
    size_t beyond_entry; // those of them that do more than start a thread
    size_t before_entry; // how many of the JDK's lead to the outermost of them
    bool starts_in_main;
};

static bool starts_with(const char *name, const char *prefix) {
    return strncmp(name, prefix, strlen(prefix)) == 0;
}

static bool is_outside_jdk(const struct frame *frame) {
    return frame->role != FRAME_JDK && !(frame->role == FRAME_LIBRARY && frame->place.method[0] == '<');
}

static const char *simple_name(const char *method) {
    const char *dot = strrchr(method, '.');
    return dot ? dot + 1 : "";
}

bool wait_kinds_starts_thread(const char *method) {
    const char *name = simple_name(method);
    return strcmp(name, "main") == 0 || strcmp(name, "run") == 0 || starts_with(name, "lambda$");
}

static struct stack_shape shape_of(const struct frame *const *frames, size_t depth) {
    struct stack_shape shape = {.frames = frames, .depth = depth};
    for (size_t i = 0; i < depth; i++) {
        if (!is_outside_jdk(frames[i])) {
            shape.in_jdk += shape.outside_jdk == 0;
            continue;
        }
        shape.starts_in_main = strcmp(simple_name(frames[i]->place.method), "main") == 0;
        shape.before_entry = depth - 1 - i;
        shape.outside_jdk++;
        shape.users += frame_is_users(frames[i]->role);
        shape.beyond_entry += !wait_kinds_starts_thread(frames[i]->place.method);
    }
    return shape;
}

static bool has_any(const struct stack_shape *shape, size_t nearest, const char *const *parts) {
    for (size_t i = 0; i < nearest && i < shape->depth; i++)
        for (const char *const *part = parts; *part; part++)
            if (strstr(shape->frames[i]->place.method, *part))
                return true;
    return false;
}

static struct wait_kind apply(const struct stack_shape *shape, const struct cause_rule *rules,
                              enum wait_cause otherwise) {
    for (size_t i = 0; i <= shape->in_jdk && i < shape->depth; i++)
        for (const struct cause_rule *rule = rules; rule->prefix; rule++)
            if (starts_with(shape->frames[i]->place.method, rule->prefix))
                return (struct wait_kind){.cause = rule->cause, .has_owner = rule->has_owner};
    return (struct wait_kind){.cause = otherwise};
}

static struct wait_kind find_cause(const struct stack_shape *shape, enum wait_state state) {
    if (state == WAIT_STATE_IN_NATIVE)
        return apply(shape, native_rules, CAUSE_NATIVE);
    if (state == WAIT_STATE_PARKED || (state == WAIT_STATE_IN_JVM && has_any(shape, 1, parking)))
        return apply(shape, parked_rules, CAUSE_CONDITION);
    return (struct wait_kind){.cause = state == WAIT_STATE_MONITOR    ? CAUSE_MONITOR
                                       : state == WAIT_STATE_RUNNABLE ? CAUSE_PROCESSOR
                                                                      : CAUSE_PAUSE};
}

static bool asks_for_work(const struct stack_shape *shape) {
    bool is_own_loop = shape->beyond_entry == 0 || shape->outside_jdk == 1;
    return has_any(shape, shape->in_jdk + POOL_FRAMES, asking_for_work) ||
           (is_own_loop && has_any(shape, shape->in_jdk, taking_from_queue)) ||
           (shape->starts_in_main && has_any(shape, shape->in_jdk, awaiting_threads));
}

static enum idleness find_idleness(const struct stack_shape *shape, enum wait_cause cause) {
    if (shape->outside_jdk == 0 || asks_for_work(shape))
        return IDLE_ALWAYS;
    if (cause == CAUSE_FILE && starts_with(shape->frames[0]->place.method, "java.io.FileInputStream.read"))
        return shape->outside_jdk <= SHALLOW_FRAMES ? IDLE_IF_ENDLESS : IDLE_NEVER; // as of standard input
    if (cause != CAUSE_CONDITION && cause != CAUSE_SLEEP)
        return IDLE_NEVER;
    if (shape->users == 0 && shape->outside_jdk <= HOUSEKEEPING_FRAMES)
        return IDLE_ALWAYS;
    if (shape->outside_jdk > SHALLOW_FRAMES || has_any(shape, shape->in_jdk, awaiting_result))
        return IDLE_NEVER;
    bool is_in_entry = shape->beyond_entry == 0 && shape->before_entry <= WAIT_KINDS_STARTING_FRAMES;
    return is_in_entry && !(shape->starts_in_main && cause == CAUSE_SLEEP) ? IDLE_IF_LONG : IDLE_IF_ENDLESS;
}

struct wait_kind wait_kind_of(const struct frame *const *frames, size_t depth, enum wait_state state) {
    struct stack_shape shape = shape_of(frames, depth);
    struct wait_kind kind = find_cause(&shape, state);
    kind.idleness = find_idleness(&shape, kind.cause);
    return kind;
}
