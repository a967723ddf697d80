// Any call into the JVM can wait for long, behind a pause or a debugger. None is made under either lock.
#include "agent/collectors/live/live_thread.h"

#include "agent/base/context.h"
#include "agent/base/native_thread.h"
#include "agent/collectors/live/heap.h"
#include "agent/collectors/live/owners.h"
#include "agent/jvm/java_threads.h"
#include "agent/jvm/jvm_bytes.h"
#include "runtime/base/clock.h"
#include "runtime/base/units.h"
#include "runtime/counting/ledger_rows.h"

#include <malloc.h>
#include <math.h>

#define POLL_PERIOD (25 * UNITS_MILLISECOND)
#define ADJUSTMENT (200 * UNITS_MILLISECOND)
#define EXAMINATION UNITS_SECOND // between two, unless a report is due
#define LAST_TRIM (64 * UNITS_SECOND)
#define JOIN_TIMEOUT (20 * UNITS_SECOND)
#define READ_TIMEOUT (2 * UNITS_SECOND) // a report can be due while the JVM stands still for good

enum {
    // Where weak references keep young objects, each cohort's may take this part of the heap.
    YOUNG_SHARE = 1024,
};

enum phase {
    PHASE_ABSENT,
    PHASE_JOINING,
    PHASE_READY,
    PHASE_RUNNING,
    PHASE_STOPPING,
};

// Guards `control`. Nobody waits for anything else while holding it, so a pause may take it.
static pthread_mutex_t control_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t control_changed;
static struct control {
    enum phase phase;
    struct problem failure; // why the thread went from PHASE_JOINING to PHASE_ABSENT
    jobject group;
    bool woken, report_due;
    uint64_t polls_begun, polls_ended;
    void (*task)(JNIEnv *, const struct live_set *, void *);
    void *task_context;
} control;

// The thread holds this to change `view` and its live set, and others to read them.
static pthread_mutex_t live_set_lock = PTHREAD_MUTEX_INITIALIZER;
static struct live_thread_view view;

// The thread's own.
struct live_thread_state {
    JNIEnv *jni;
    struct live_set *live_set;
    uint64_t origin_ns, adjusted_ns, examined_ns;
    uint64_t walked_ns, trim_after_ns; // the latter is 0 when no trim is due
    bool unexamined;                   // there has been a collection since
    struct moment last_poll;
    const struct row *rows[OBJECT_SAMPLER_ROOM];
    // Handles that the live set has let go of, to be deleted outside its lock.
    size_t dropped_count;
    jweak dropped[LIVE_SET_MOST_SAMPLES + OBJECT_SAMPLER_ROOM];
};

static void prepare_condition(void) {
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&control_changed, &attributes);
    pthread_condattr_destroy(&attributes);
}

// False once the deadline has passed.
static bool await_change(uint64_t deadline) {
    struct timespec until = {.tv_sec = (time_t)(deadline / UNITS_SECOND), .tv_nsec = (long)(deadline % UNITS_SECOND)};
    return pthread_cond_timedwait(&control_changed, &control_lock, &until) == 0;
}

static void announce_and_unlock(void) {
    pthread_cond_broadcast(&control_changed);
    pthread_mutex_unlock(&control_lock);
}

static void wake_up(void) {
    pthread_mutex_lock(&control_lock);
    control.woken = true;
    announce_and_unlock();
}

static void drop_handle(void *context, void *handle) {
    struct live_thread_state *state = context;
    if (state->dropped_count < sizeof state->dropped / sizeof *state->dropped)
        state->dropped[state->dropped_count++] = handle;
}

static void unlock_live_set(struct live_thread_state *state) {
    pthread_mutex_unlock(&live_set_lock);
    while (state->dropped_count)
        (*state->jni)->DeleteWeakGlobalRef(state->jni, state->dropped[--state->dropped_count]);
}

static double seconds_at(const struct live_thread_state *state, uint64_t time_ns) {
    return (double)snapshot_less(time_ns, state->origin_ns) / UNITS_SECOND;
}

static void take_pending_samples(struct live_thread_state *state) {
    const struct pending_sample *offers = NULL;
    size_t count = object_sampler_fetch(&offers);
    struct moment before = state->last_poll;
    struct moment now = {seconds_at(state, clock_ns(CLOCK_MONOTONIC)), (double)jvm_bytes_total()};
    state->last_poll = now;
    if (count == 0)
        return;
    ledger_lock();
    for (size_t i = 0; i < count; i++)
        state->rows[i] = rows_find(offers[i].key, LEDGER_OTHER_THREADS);
    ledger_unlock();
    pthread_mutex_lock(&live_set_lock);
    for (size_t i = 0; i < count; i++) {
        struct moment born = {.seconds = seconds_at(state, offers[i].time_ns)};
        double part = fmax(0, born.seconds - before.seconds) / fmax(1e-9, now.seconds - before.seconds);
        born.work = before.work + part * (now.work - before.work);
        live_set_add(state->live_set, &offers[i], state->rows[i], born);
    }
    unlock_live_set(state);
}

static void scan_samples(struct live_thread_state *state, struct gc_progress gc) {
    struct live_set *live_set = state->live_set;
    for (struct cohort *cohort = live_set->cohorts; cohort; cohort = cohort->hh.next)
        for (uint32_t i = 0; i < cohort->count; i++)
            heap_inspect(state->jni, &cohort->samples[i], &gc);
    struct heap_state heap = heap_after(&gc);
    struct collection collection = {
        {seconds_at(state, heap.time_ns), (double)heap.work}, gc.whole, gc.horizon, gc.moves};
    pthread_mutex_lock(&live_set_lock);
    live_set_judge(live_set, &collection, heap.used);
    unlock_live_set(state);
}

static void examine_growth(struct live_thread_state *state) {
    struct ownership *ownership = calloc(1, sizeof *ownership);
    if (ownership && ownership_choose(ownership, state->live_set) &&
        owners_examine(state->jni, state->live_set, ownership)) {
        pthread_mutex_lock(&live_set_lock);
        ownership_settle(ownership);
        unlock_live_set(state);
    }
    free(ownership);
    state->examined_ns = clock_ns(CLOCK_MONOTONIC);
    state->unexamined = false;
}

static void poll_once(struct live_thread_state *state, bool for_report) {
    // Polling comes first, so that every sample that was born before the collection is in the live set for the scan.
    struct gc_progress gc = heap_poll(state->jni);
    take_pending_samples(state);
    if (gc.collected)
        scan_samples(state, gc);
    state->unexamined |= gc.collected;
    if (state->unexamined && (for_report || clock_ns(CLOCK_MONOTONIC) - state->examined_ns >= EXAMINATION))
        examine_growth(state);
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    if (now - state->adjusted_ns >= ADJUSTMENT) {
        // After a longer gap the program too has stood still, and its rates have not really fallen.
        object_sampler_adjust(fmin((double)(now - state->adjusted_ns), 1.5 * ADJUSTMENT) / UNITS_SECOND);
        state->adjusted_ns = now;
    }
}

// A walk of the heap leaves millions of small free blocks, whose pages malloc keeps. Since JDK 16, weak handles lie
// between them until the JVM's service thread gets round to those. So the trim is repeated, less and less often.
static void trim_after_walk(struct live_thread_state *state, bool walked) {
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    if (walked) {
        state->walked_ns = now;
        state->trim_after_ns = UNITS_SECOND;
    } else if (state->trim_after_ns && now - state->walked_ns >= state->trim_after_ns) {
        state->trim_after_ns = state->trim_after_ns < LAST_TRIM ? 4 * state->trim_after_ns : 0;
    } else {
        return;
    }
    malloc_trim(0);
}

// Holds control_lock on entry and on return.
static void poll_until_stopped(struct live_thread_state *state) {
    state->origin_ns = state->adjusted_ns = clock_ns(CLOCK_MONOTONIC);
    while (control.phase == PHASE_RUNNING) {
        struct control given = control;
        control.woken = control.report_due = false;
        control.polls_begun++;
        pthread_mutex_unlock(&control_lock);
        poll_once(state, given.report_due);
        if (given.task)
            given.task(state->jni, state->live_set, given.task_context);
        trim_after_walk(state, given.task != NULL);
        uint64_t next = clock_ns(CLOCK_MONOTONIC) + POLL_PERIOD;
        pthread_mutex_lock(&control_lock);
        control.polls_ended = control.polls_begun;
        control.task = given.task ? NULL : control.task;
        pthread_cond_broadcast(&control_changed);
        while (control.phase == PHASE_RUNNING && !control.woken && await_change(next))
            continue;
    }
}

static bool open_state(struct live_thread_state *state, struct problem *problem) {
    if (!heap_open(state->jni, wake_up, problem))
        return false;
    uint64_t limit = heap_limit();
    double young_size = heap_keeps_young() ? (double)limit / YOUNG_SHARE : INFINITY;
    if (!(state->live_set = live_set_new((struct handle_sink){drop_handle, state}, young_size)))
        return problem_set(problem, "out of memory");
    pthread_mutex_lock(&live_set_lock);
    view = (struct live_thread_view){.live_set = state->live_set, .heap_limit = limit};
    pthread_mutex_unlock(&live_set_lock);
    return true;
}

static void close_state(struct live_thread_state *state) {
    const struct pending_sample *offers = NULL;
    for (size_t i = object_sampler_fetch(&offers); i-- > 0;)
        (*state->jni)->DeleteWeakGlobalRef(state->jni, offers[i].handle);
    pthread_mutex_lock(&live_set_lock);
    view.live_set = NULL;
    live_set_free(state->live_set);
    unlock_live_set(state);
    heap_close(state->jni);
}

static void *run(void *unused) {
    struct live_thread_state *state = calloc(1, sizeof *state);
    // In the program's own group, the thread would show in Thread.activeCount.
    JavaVMAttachArgs arguments = {.version = JNI_VERSION_1_8, .name = "jtally-live", .group = control.group};
    bool joined = state && (*jvm.vm)->AttachCurrentThreadAsDaemon(jvm.vm, (void **)&state->jni, &arguments) == JNI_OK;
    struct problem failure = {"the JVM cannot take another thread"};
    bool opened = joined && open_state(state, &failure);
    pthread_mutex_lock(&control_lock);
    control.failure = failure;
    if (opened && control.phase == PHASE_JOINING) {
        control.phase = PHASE_READY;
        pthread_cond_broadcast(&control_changed);
        while (control.phase == PHASE_READY)
            pthread_cond_wait(&control_changed, &control_lock);
        poll_until_stopped(state);
    }
    pthread_mutex_unlock(&control_lock);
    if (joined)
        close_state(state);
    free(state);
    pthread_mutex_lock(&control_lock);
    control.phase = PHASE_ABSENT;
    announce_and_unlock();
    // Leaving runs Java code, which can wait for a thread that is exiting the JVM. So nobody waits for it.
    if (joined)
        (*jvm.vm)->DetachCurrentThread(jvm.vm);
    return unused;
}

bool live_thread_prepare(JNIEnv *jni, struct problem *problem) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare_condition);
    if (!control.group)
        control.group = java_threads_system_group(jni);
    pthread_t thread;
    problem_set(problem, "its thread did not start");
    pthread_mutex_lock(&control_lock);
    if (control.phase == PHASE_ABSENT && native_thread_start(&thread, "jtally-live", run, NULL)) {
        pthread_detach(thread);
        control.phase = PHASE_JOINING;
        uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + JOIN_TIMEOUT;
        while (control.phase == PHASE_JOINING && await_change(deadline))
            continue;
        if (control.phase == PHASE_JOINING)
            control.phase = PHASE_STOPPING;
        else
            *problem = control.failure;
    }
    bool ready = control.phase == PHASE_READY;
    pthread_mutex_unlock(&control_lock);
    return ready;
}

void live_thread_start(void) {
    pthread_mutex_lock(&live_set_lock);
    view.origin_us = clock_ns(CLOCK_REALTIME) / 1000;
    pthread_mutex_unlock(&live_set_lock);
    pthread_mutex_lock(&control_lock);
    if (control.phase == PHASE_READY)
        control.phase = PHASE_RUNNING;
    announce_and_unlock();
}

void live_thread_stop(void) {
    pthread_mutex_lock(&control_lock);
    if (control.phase == PHASE_READY || control.phase == PHASE_RUNNING) {
        control.phase = PHASE_STOPPING;
        pthread_cond_broadcast(&control_changed);
        while (control.phase != PHASE_ABSENT)
            pthread_cond_wait(&control_changed, &control_lock);
    }
    pthread_mutex_unlock(&control_lock);
}

static bool catch_up(void) {
    uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + READ_TIMEOUT;
    pthread_mutex_lock(&control_lock);
    uint64_t wanted = control.polls_begun + 1;
    control.woken = control.report_due = true;
    pthread_cond_broadcast(&control_changed);
    while (control.phase == PHASE_RUNNING && control.polls_ended < wanted && await_change(deadline))
        continue;
    bool caught_up = control.polls_ended >= wanted;
    pthread_mutex_unlock(&control_lock);
    return caught_up;
}

bool live_thread_read(bool (*read)(const struct live_thread_view *view, void *context), void *context) {
    bool stale = !catch_up();
    pthread_mutex_lock(&live_set_lock);
    view.stale = stale;
    bool result = !view.live_set || read(&view, context);
    pthread_mutex_unlock(&live_set_lock);
    return result;
}

bool live_thread_send(void (*task)(JNIEnv *jni, const struct live_set *live_set, void *context), void *context) {
    pthread_mutex_lock(&control_lock);
    bool done = false;
    if (control.phase == PHASE_RUNNING) {
        control.task = task;
        control.task_context = context;
        control.woken = true;
        pthread_cond_broadcast(&control_changed);
        while (control.task && control.phase != PHASE_ABSENT)
            pthread_cond_wait(&control_changed, &control_lock);
        done = !control.task;
        control.task = NULL;
    }
    pthread_mutex_unlock(&control_lock);
    return done;
}
