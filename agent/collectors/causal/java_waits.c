#include "agent/collectors/causal/java_waits.h"

#include "agent/base/context.h"
#include "agent/collectors/causal/delayed_threads.h"
#include "agent/collectors/causal/scope_lines.h"
#include "agent/jvm/hotspot.h"
#include "agent/jvm/imports.h"
#include "agent/jvm/walk/peek.h"
#include "runtime/base/clock.h"
#include "runtime/base/units.h"

#include <errno.h>
#include <pthread.h>

enum {
    WAKER_SLOTS = 4096,
    LARGEST_EVENT = 256, // how far into one of HotSpot's park events its mutex may lie
    ATTEMPTS = 3,
};

// A thread has one mutex for each of these. HotSpot's own locks use others, and a thread that paused on one of those
// could hold up a safepoint.
enum wait_kind {
    WAIT_PARK,
    WAIT_MONITOR, // also Object.wait and join
    WAIT_SLEEP,
    WAIT_KINDS,
};

// Where HotSpot's thread keeps such a mutex: at `offset`, in itself or else in what its field at `field` points to.
static struct mutex_place {
    bool within_thread;
    uintptr_t field, offset;
} places[WAIT_KINDS];

static _Atomic bool places_known;
static _Thread_local uintptr_t last_timed_mutex;

static struct waker_slot {
    const pthread_cond_t *_Atomic condition;
    _Atomic int64_t paid;
    _Atomic uint64_t time;
} wakers[WAKER_SLOTS];

static struct waker_slot *slot_of(const pthread_cond_t *condition) {
    return &wakers[((uintptr_t)condition * UINT64_C(0x9E3779B97F4A7C15) >> 32) % WAKER_SLOTS];
}

// The JVM's own threads are never delayed, so they count as having paid.
static int64_t paid_by_current(void) {
    const struct delayed_thread *thread = delayed_threads_current();
    return thread ? delays_paid(&thread->account) : delays_owed_by_all();
}

static struct delayed_thread *thread_in_java_wait(const pthread_mutex_t *mutex, enum wait_kind *found) {
    struct delayed_thread *thread = places_known ? delayed_threads_current() : NULL;
    for (size_t kind = 0; thread && kind < WAIT_KINDS; kind++) {
        const struct mutex_place *place = &places[kind];
        uintptr_t base =
            place->within_thread ? thread->thread->address : peek_pointer(thread->thread->address + place->field);
        *found = (enum wait_kind)kind;
        if (base + place->offset == (uintptr_t)mutex)
            return delayed_threads_is_in(thread, STATE_BLOCKED) ? thread : NULL;
    }
    return NULL;
}

// A wait that times out is no shorter because other lines are faster, so nothing is excused then. The mutex is free
// during the pause, just as during the wait, and HotSpot looks for a wake-up only afterwards.
static void settle(struct delayed_thread *thread, pthread_cond_t *condition, pthread_mutex_t *mutex, uint64_t since,
                   bool was_woken) {
    int error = errno;
    const struct waker_slot *waker = slot_of(condition);
    uint64_t woken_at = waker->time;
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    bool knows_waker = waker->condition == condition && woken_at >= since;
    if (was_woken)
        delays_woken(&thread->account, knows_waker ? waker->paid : delays_owed_by_all(),
                     (struct delay_wait){(int64_t)(now - since), knows_waker ? (int64_t)(now - woken_at) : 0});
    if (delays_debt(&thread->account) > 0) {
        pthread_mutex_unlock(mutex);
        delays_pay(&thread->account);
        pthread_mutex_lock(mutex);
    }
    thread->waiting = false;
    errno = error;
}

static int wait_until(pthread_cond_t *condition, pthread_mutex_t *mutex, const struct timespec *deadline) {
    enum wait_kind kind = WAIT_KINDS;
    struct delayed_thread *thread = thread_in_java_wait(mutex, &kind);
    uint64_t since = thread ? clock_ns(CLOCK_MONOTONIC) : 0;
    if (thread)
        thread->waiting = true;
    int result = deadline ? pthread_cond_timedwait(condition, mutex, deadline) : pthread_cond_wait(condition, mutex);
    // A thread that wants a monitor wakes now and then to look, and that is no sleep.
    if (thread && result == ETIMEDOUT && kind != WAIT_MONITOR)
        scope_lines_add_wait(thread, (int64_t)(clock_ns(CLOCK_MONOTONIC) - since));
    if (thread)
        settle(thread, condition, mutex, since, result == 0);
    return result;
}

static int accounted_wait(pthread_cond_t *condition, pthread_mutex_t *mutex) {
    return wait_until(condition, mutex, NULL);
}

static int accounted_timed_wait(pthread_cond_t *condition, pthread_mutex_t *mutex, const struct timespec *deadline) {
    if (!places_known)
        last_timed_mutex = (uintptr_t)mutex;
    return wait_until(condition, mutex, deadline);
}

// The waker is inside the JVM, where it must not pause. The thread that it wakes pays its delay instead.
static int accounted_signal(pthread_cond_t *condition) {
    struct waker_slot *waker = slot_of(condition);
    waker->paid = paid_by_current();
    waker->time = clock_ns(CLOCK_MONOTONIC);
    waker->condition = condition;
    return pthread_cond_signal(condition);
}

static int accounted_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument) {
    delayed_threads_note_starter(paid_by_current());
    return pthread_create(thread, attributes, run, argument);
}

static const struct import_wrapper wrappers[] = {
    IMPORT_WRAPPER(pthread_cond_wait, accounted_wait),
    IMPORT_WRAPPER(pthread_cond_timedwait, accounted_timed_wait),
    IMPORT_WRAPPER(pthread_cond_signal, accounted_signal),
    IMPORT_WRAPPER(pthread_create, accounted_create),
    {0},
};

static void wait_briefly(JNIEnv *jni, enum wait_kind kind) {
    static const struct {
        const char *owner, *name;
        jlong millisecond;
    } waits[WAIT_KINDS] = {
        [WAIT_PARK] = {"java/util/concurrent/locks/LockSupport", "parkNanos", UNITS_MILLISECOND},
        [WAIT_MONITOR] = {"java/lang/Object", "wait", 1},
        [WAIT_SLEEP] = {"java/lang/Thread", "sleep", 1},
    };
    jclass owner = (*jni)->FindClass(jni, waits[kind].owner);
    jmethodID method = !owner                 ? NULL
                       : kind == WAIT_MONITOR ? (*jni)->GetMethodID(jni, owner, waits[kind].name, "(J)V")
                                              : (*jni)->GetStaticMethodID(jni, owner, waits[kind].name, "(J)V");
    jobject monitor = method && kind == WAIT_MONITOR ? (*jni)->AllocObject(jni, owner) : NULL;
    if (monitor && (*jni)->MonitorEnter(jni, monitor) == JNI_OK) {
        (*jni)->CallVoidMethod(jni, monitor, method, waits[kind].millisecond);
        (*jni)->MonitorExit(jni, monitor);
    } else if (method && kind != WAIT_MONITOR) {
        (*jni)->CallStaticVoidMethod(jni, owner, method, waits[kind].millisecond);
    }
    jvm_threw(jni);
}

static bool find_place(uintptr_t vm_thread, uintptr_t mutex, struct mutex_place *place) {
    int64_t size = hotspot_size("JavaThread");
    if (size > 0 && mutex - vm_thread < (uintptr_t)size) {
        *place = (struct mutex_place){true, 0, mutex - vm_thread};
        return true;
    }
    *place = (struct mutex_place){.offset = LARGEST_EVENT};
    for (uintptr_t field = 0; (int64_t)field < size; field += sizeof field) {
        uintptr_t offset = mutex - peek_pointer(vm_thread + field);
        if (offset < place->offset)
            *place = (struct mutex_place){false, field, offset};
    }
    return place->offset < LARGEST_EVENT;
}

// HotSpot publishes none of these places, so this thread waits in each way and sees which mutex that takes. A wake-up
// that was left over ends a wait before it has begun, hence the repeats.
static bool learn_place(JNIEnv *jni, uintptr_t vm_thread, enum wait_kind kind) {
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        last_timed_mutex = 0;
        wait_briefly(jni, kind);
        if (last_timed_mutex && find_place(vm_thread, last_timed_mutex, &places[kind]))
            return true;
    }
    return false;
}

bool java_waits_start(JNIEnv *jni) {
    const struct delayed_thread *self = delayed_threads_current();
    if (!self || imports_wrap(NULL, wrappers, true) < sizeof wrappers / sizeof *wrappers - 1)
        return false;
    places_known = places_known || (learn_place(jni, self->thread->address, WAIT_PARK) &&
                                    learn_place(jni, self->thread->address, WAIT_MONITOR) &&
                                    learn_place(jni, self->thread->address, WAIT_SLEEP));
    return places_known;
}

void java_waits_stop(void) {
    imports_wrap(NULL, wrappers, false);
}
