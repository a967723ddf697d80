#include "agent/collectors/waiting/virtual_threads.h"

#include "agent/base/context.h"
#include "agent/base/log.h"
#include "agent/base/timed_thread.h"
#include "agent/collectors/waiting/contended_locks.h"
#include "agent/collectors/waiting/thread_containers.h"
#include "agent/jvm/java_threads.h"
#include "agent/jvm/walk/frozen_frames.h"
#include "agent/jvm/walk/peek.h"
#include "runtime/base/clock.h"
#include "runtime/operations/open_calls.h"
#include "runtime/waiting/round_pace.h"

#define UNREADABLE \
    "The waiting of virtual threads that have no carrier is missing, as jtally cannot find them in this JVM."

enum {
    MOST_STATES = 32,
    LOCAL_REFERENCES = 16,
};

// The constants of java.lang.VirtualThread for a thread that has no carrier. Each JDK has some of them.
static const struct unmounted_state {
    const char *name;
    enum wait_state state;
} unmounted_states[] = {
    {"PARKED", WAIT_STATE_PARKED},     {"TIMED_PARKED", WAIT_STATE_PARKED}, {"WAIT", WAIT_STATE_PARKED},
    {"TIMED_WAIT", WAIT_STATE_PARKED}, {"BLOCKED", WAIT_STATE_MONITOR},     {"STARTED", WAIT_STATE_RUNNABLE},
    {"RUNNABLE", WAIT_STATE_RUNNABLE}, {"UNPARKED", WAIT_STATE_RUNNABLE},   {"UNBLOCKED", WAIT_STATE_RUNNABLE},
    {"YIELDED", WAIT_STATE_RUNNABLE},
};

static struct virtual_sampler {
    struct shared_tally shared;
    uint64_t period_ns, now, since_last_ns;
    bool has_started;
    jclass type;
    jfieldID state, continuation, tail, blocker, owner;
    const struct unmounted_state *states[MOST_STATES]; // by their values
    struct wait_sample sample;
} sampler;

static jobject group;
static struct timed_thread sampling_thread;

static bool find_fields(JNIEnv *jni) {
    jclass type = sampler.type = thread_containers_class(jni, "java/lang/VirtualThread");
    sampler.state = thread_containers_field(jni, "java/lang/VirtualThread", "state", "I");
    sampler.continuation =
        thread_containers_field(jni, "java/lang/VirtualThread", "cont", "Ljdk/internal/vm/Continuation;");
    sampler.tail = thread_containers_field(jni, "jdk/internal/vm/Continuation", "tail", "Ljdk/internal/vm/StackChunk;");
    sampler.blocker = thread_containers_field(jni, "java/lang/Thread", "parkBlocker", "Ljava/lang/Object;");
    sampler.owner = thread_containers_field(jni, "java/util/concurrent/locks/AbstractOwnableSynchronizer",
                                            "exclusiveOwnerThread", "Ljava/lang/Thread;");
    for (size_t i = 0; type && i < sizeof unmounted_states / sizeof *unmounted_states; i++) {
        jfieldID constant = (*jni)->GetStaticFieldID(jni, type, unmounted_states[i].name, "I");
        jint value = jvm_threw(jni) ? -1 : (*jni)->GetStaticIntField(jni, type, constant);
        if (value >= 0 && value < MOST_STATES)
            sampler.states[value] = &unmounted_states[i];
    }
    return sampler.state && sampler.continuation && sampler.tail && sampler.blocker && sampler.owner;
}

static uintptr_t address_of(jobject local_reference) {
    return peek_pointer((uintptr_t)local_reference);
}

// False if the thread has a carrier, or if it or its frames moved during the walk.
static bool walk(JNIEnv *jni, jobject thread, struct wait_sample *sample) {
    jint state = (*jni)->IsInstanceOf(jni, thread, sampler.type) ? (*jni)->GetIntField(jni, thread, sampler.state) : -1;
    if (state < 0 || state >= MOST_STATES || !sampler.states[state])
        return false;
    jobject continuation = (*jni)->GetObjectField(jni, thread, sampler.continuation);
    jobject chunk = continuation ? (*jni)->GetObjectField(jni, continuation, sampler.tail) : NULL;
    uintptr_t address = address_of(chunk);
    sample->state = sampler.states[state]->state;
    wait_sample_walk(sample, sampler.shared.methods, stack_walk_unmounted, address);
    if (sample->stack.depth == 0)
        sample->end = chunk ? STACK_FAILED : STACK_VIRTUAL;
    return (*jni)->GetIntField(jni, thread, sampler.state) == state && address_of(chunk) == address;
}

// With the lock held.
static struct wait_place place_sample(jobject thread) {
    struct wait_tally *tally = sampler.shared.tally;
    struct wait_place place = wait_tally_place(tally, wait_tally_thread(tally, THREAD_TIMES_VIRTUAL), &sampler.sample);
    // One that has not begun has no frames, but is no idle thread of the JDK's.
    if (sampler.sample.stack.depth == 0)
        place.kind.idleness = IDLE_NEVER;
    contended_locks_charge(tally, contended_locks_held(vm_locks_is_held_by_unmounted, address_of(thread)), place);
    return place;
}

// Among thousands of threads, chance would seldom lead to the holder.
static void visit_holder(JNIEnv *jni, jobject waiter) {
    jobject blocker = (*jni)->GetObjectField(jni, waiter, sampler.blocker);
    jclass type = thread_containers_class(jni, "java/util/concurrent/locks/AbstractOwnableSynchronizer");
    jobject holder = blocker && type && (*jni)->IsInstanceOf(jni, blocker, type)
                         ? (*jni)->GetObjectField(jni, blocker, sampler.owner)
                         : NULL;
    if (!holder || !walk(jni, holder, &sampler.sample))
        return;
    pthread_mutex_lock(sampler.shared.lock);
    place_sample(holder);
    pthread_mutex_unlock(sampler.shared.lock);
}

// Returns whether it waits for a lock that names its holder.
static bool charge(jobject thread, int64_t id, uint64_t time) {
    struct wait_tally *tally = sampler.shared.tally;
    sampler.sample.in_operation = open_calls_is_unmounted_within(id);
    pthread_mutex_lock(sampler.shared.lock);
    struct wait_place place = place_sample(thread);
    enum wait_cause cause = place.kind.cause;
    struct thread_times *times = wait_tally_thread(tally, THREAD_TIMES_VIRTUAL);
    times->of[THREAD_ELAPSED] += time;
    wait_tally_charge(tally, times, place, (struct figure){time, (double)time * (double)time});
    bool is_for_lock = (cause == CAUSE_MONITOR || cause == CAUSE_LOCK) && place.kind.idleness != IDLE_ALWAYS;
    if (is_for_lock) {
        vm_lock lock = cause == CAUSE_MONITOR ? vm_locks_monitor_of_unmounted(address_of(thread))
                       : place.kind.has_owner ? vm_locks_blocker_of_unmounted(address_of(thread))
                                              : 0;
        contended_locks_add(tally, lock, wait_tally_line(tally, place), time, sampler.now);
    }
    pthread_mutex_unlock(sampler.shared.lock);
    if (sampler.sample.in_operation)
        open_calls_see_unmounted(id, cause, time);
    return is_for_lock && place.kind.has_owner;
}

static void visit(JNIEnv *jni, jobject thread, uint64_t stands_for) {
    if ((*jni)->PushLocalFrame(jni, LOCAL_REFERENCES) != JNI_OK)
        return;
    if (walk(jni, thread, &sampler.sample) &&
        charge(thread, java_threads_java_id(jni, thread), stands_for * sampler.since_last_ns))
        visit_holder(jni, thread);
    (*jni)->PopLocalFrame(jni, NULL);
}

static void sample_until_stopped(JNIEnv *jni) {
    struct round_pace pace = {.period = sampler.period_ns, .cpu = clock_ns(CLOCK_THREAD_CPUTIME_ID)};
    sampler.now = clock_ns(CLOCK_MONOTONIC);
    while (timed_thread_sleep_until(&sampling_thread,
                                    sampler.now + round_pace_next(&pace, clock_ns(CLOCK_THREAD_CPUTIME_ID)))) {
        uint64_t now = clock_ns(CLOCK_MONOTONIC);
        sampler.since_last_ns = now - sampler.now;
        sampler.now = now;
        thread_containers_sample(jni, visit, pace.random >> 32);
        jvm_threw(jni);
    }
}

static void *run(void *unused) {
    JNIEnv *jni;
    // In the program's own group, the thread would show in Thread.activeCount.
    JavaVMAttachArgs arguments = {.version = JNI_VERSION_1_8, .name = "jtally-virtual", .group = group};
    bool has_joined = (*jvm.vm)->AttachCurrentThreadAsDaemon(jvm.vm, (void **)&jni, &arguments) == JNI_OK;
    if (has_joined)
        jvm_expect_references(jni, 2 * LOCAL_REFERENCES);
    if (has_joined && find_fields(jni) && thread_containers_open(jni))
        sample_until_stopped(jni);
    else
        log_note(UNREADABLE);
    if (has_joined)
        (*jvm.vm)->DetachCurrentThread(jvm.vm);
    return unused;
}

void virtual_threads_prepare(JNIEnv *jni, struct shared_tally shared, uint64_t period_ns) {
    sampler = (struct virtual_sampler){.shared = shared, .period_ns = period_ns};
    if (!group && jvm.release >= 21)
        group = java_threads_system_group(jni);
}

void virtual_threads_follow(void) {
    if (sampler.has_started || !frozen_frames_are_readable())
        return;
    sampler.has_started = true;
    if (!timed_thread_start(&sampling_thread, "jtally-virtual", run, NULL))
        log_note(UNREADABLE);
}

void virtual_threads_stop(void) {
    timed_thread_stop(&sampling_thread);
}
