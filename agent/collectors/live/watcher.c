// Any call into the JVM can wait for long, behind a pause or a debugger. None is made under either lock.
#include "agent/collectors/live/watcher.h"

#include "agent/base/context.h"
#include "agent/base/native_thread.h"
#include "agent/collectors/live/gates.h"
#include "agent/collectors/live/heap.h"
#include "agent/jvm/jvm_bytes.h"
#include "runtime/base/clock.h"
#include "runtime/base/units.h"
#include "runtime/counting/ledger_rows.h"

#include <malloc.h>
#include <math.h>

#define TURN (25 * UNITS_MILLISECOND)
#define ADJUSTMENT (200 * UNITS_MILLISECOND)
#define LAST_TRIM (64 * UNITS_SECOND)
#define JOIN_PATIENCE (20 * UNITS_SECOND)
#define READ_PATIENCE (2 * UNITS_SECOND) // a report can be due while the JVM stands still for good

enum {
    // Where weak references keep young objects, each cohort's may take this part of the heap.
    YOUNG_SHARE = 1024,
};

enum phase {
    PHASE_ABSENT,
    PHASE_JOINING,
    PHASE_READY,
    PHASE_WATCHING,
    PHASE_STOPPING,
};

// Guards `orders`. Nobody waits for anything else while holding it, so a pause may take it.
static pthread_mutex_t orders_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t orders_changed;
static struct orders {
    enum phase phase;
    const char *failure;
    jobject group;
    bool hurry;
    uint64_t turns_begun, turns_ended;
    void (*errand)(JNIEnv *, const struct survey *, void *);
    void *errand_context;
} orders;

// The watcher holds this to change `view` and its survey, and others to read them.
static pthread_mutex_t survey_lock = PTHREAD_MUTEX_INITIALIZER;
static struct watcher_view view;

// The watcher's own.
struct watcher_state {
    JNIEnv *jni;
    struct survey *survey;
    uint64_t origin_ns, adjusted_ns;
    uint64_t walked_ns, trim_after_ns; // the latter is 0 when no trim is due
    struct moment last_turn;
    const struct row *rows[INTAKE_ROOM];
    // Handles that the survey has let go of, to be deleted outside its lock.
    size_t dropped_count;
    jweak dropped[SURVEY_MOST_SPECIMENS + INTAKE_ROOM];
};

static void prepare_condition(void) {
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&orders_changed, &attributes);
    pthread_condattr_destroy(&attributes);
}

// False once the deadline has passed.
static bool await_change(uint64_t deadline) {
    struct timespec until = {.tv_sec = (time_t)(deadline / UNITS_SECOND), .tv_nsec = (long)(deadline % UNITS_SECOND)};
    return pthread_cond_timedwait(&orders_changed, &orders_lock, &until) == 0;
}

static void announce_and_unlock(void) {
    pthread_cond_broadcast(&orders_changed);
    pthread_mutex_unlock(&orders_lock);
}

static void hurry(void) {
    pthread_mutex_lock(&orders_lock);
    orders.hurry = true;
    announce_and_unlock();
}

static void drop_handle(void *context, void *handle) {
    struct watcher_state *watch = context;
    if (watch->dropped_count < sizeof watch->dropped / sizeof *watch->dropped)
        watch->dropped[watch->dropped_count++] = handle;
}

static void unlock_survey(struct watcher_state *watch) {
    pthread_mutex_unlock(&survey_lock);
    while (watch->dropped_count)
        (*watch->jni)->DeleteWeakGlobalRef(watch->jni, watch->dropped[--watch->dropped_count]);
}

static double seconds_at(const struct watcher_state *watch, uint64_t time_ns) {
    return (double)snapshot_less(time_ns, watch->origin_ns) / UNITS_SECOND;
}

static void take_offers(struct watcher_state *watch) {
    const struct offer *offers = NULL;
    size_t count = intake_fetch(&offers);
    struct moment before = watch->last_turn;
    struct moment now = {seconds_at(watch, clock_ns(CLOCK_MONOTONIC)), (double)jvm_bytes_total()};
    watch->last_turn = now;
    if (count == 0)
        return;
    ledger_lock();
    for (size_t i = 0; i < count; i++)
        watch->rows[i] = rows_find(offers[i].key, LEDGER_OTHER_THREADS);
    ledger_unlock();
    pthread_mutex_lock(&survey_lock);
    for (size_t i = 0; i < count; i++) {
        struct moment born = {.seconds = seconds_at(watch, offers[i].time_ns)};
        double part = fmax(0, born.seconds - before.seconds) / fmax(1e-9, now.seconds - before.seconds);
        born.work = before.work + part * (now.work - before.work);
        survey_add(watch->survey, &offers[i], watch->rows[i], born);
    }
    unlock_survey(watch);
}

static void look_after_collection(struct watcher_state *watch, struct heap_news news) {
    struct survey *survey = watch->survey;
    for (struct cohort *cohort = survey->cohorts; cohort; cohort = cohort->hh.next)
        for (uint32_t i = 0; i < cohort->count; i++)
            heap_inspect(watch->jni, &cohort->specimens[i], &news);
    struct heap_state heap = heap_after(&news);
    struct collection collection = {
        {seconds_at(watch, heap.time_ns), (double)heap.work}, news.whole, news.horizon, news.moves};
    pthread_mutex_lock(&survey_lock);
    double held = survey_judge(survey, &collection, heap.used);
    unlock_survey(watch);
    sources_review(
        survey->sources,
        (struct sources_outlook){collection.moment.seconds, collection.moment.work, (double)heap.used - held},
        (struct source_switch){gates_set_closed, watch->jni});
}

static void take_turn(struct watcher_state *watch) {
    // The news comes first, so that every object which the collection has judged is in the survey for the look.
    struct heap_news news = heap_poll(watch->jni);
    take_offers(watch);
    if (news.collected)
        look_after_collection(watch, news);
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    if (now - watch->adjusted_ns >= ADJUSTMENT) {
        // After a longer gap the program too has stood still, and its rates have not really fallen.
        intake_adjust(fmin((double)(now - watch->adjusted_ns), 1.5 * ADJUSTMENT) / UNITS_SECOND);
        watch->adjusted_ns = now;
    }
}

// A walk of the heap leaves millions of small free blocks, whose pages malloc keeps. Since JDK 16, weak handles lie
// between them until the JVM's service thread gets round to those. So the trim is repeated, less and less often.
static void trim_after_walk(struct watcher_state *watch, bool walked) {
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    if (walked) {
        watch->walked_ns = now;
        watch->trim_after_ns = UNITS_SECOND;
    } else if (watch->trim_after_ns && now - watch->walked_ns >= watch->trim_after_ns) {
        watch->trim_after_ns = watch->trim_after_ns < LAST_TRIM ? 4 * watch->trim_after_ns : 0;
    } else {
        return;
    }
    malloc_trim(0);
}

// Holds orders_lock on entry and on return.
static void watch_until_stopped(struct watcher_state *watch) {
    watch->origin_ns = watch->adjusted_ns = clock_ns(CLOCK_MONOTONIC);
    while (orders.phase == PHASE_WATCHING) {
        struct orders given = orders;
        orders.hurry = false;
        orders.turns_begun++;
        pthread_mutex_unlock(&orders_lock);
        take_turn(watch);
        if (given.errand)
            given.errand(watch->jni, watch->survey, given.errand_context);
        trim_after_walk(watch, given.errand != NULL);
        uint64_t next = clock_ns(CLOCK_MONOTONIC) + TURN;
        pthread_mutex_lock(&orders_lock);
        orders.turns_ended = orders.turns_begun;
        orders.errand = given.errand ? NULL : orders.errand;
        pthread_cond_broadcast(&orders_changed);
        while (orders.phase == PHASE_WATCHING && !orders.hurry && await_change(next))
            continue;
    }
}

static const char *open_watch(struct watcher_state *watch) {
    const char *failure = heap_open(watch->jni, hurry);
    if (failure)
        return failure;
    uint64_t limit = heap_limit();
    double young_size = heap_keeps_young() ? (double)limit / YOUNG_SHARE : INFINITY;
    if (!(watch->survey = survey_new((struct handle_sink){drop_handle, watch}, young_size)))
        return "out of memory";
    pthread_mutex_lock(&survey_lock);
    view = (struct watcher_view){.survey = watch->survey, .heap_limit = limit};
    pthread_mutex_unlock(&survey_lock);
    return NULL;
}

static void close_watch(struct watcher_state *watch) {
    const struct offer *offers = NULL;
    for (size_t i = intake_fetch(&offers); i-- > 0;)
        (*watch->jni)->DeleteWeakGlobalRef(watch->jni, offers[i].handle);
    if (watch->survey)
        sources_wake_all(watch->survey->sources, (struct source_switch){gates_set_closed, watch->jni});
    pthread_mutex_lock(&survey_lock);
    view.survey = NULL;
    survey_free(watch->survey);
    unlock_survey(watch);
    heap_close(watch->jni);
}

static void *run(void *unused) {
    struct watcher_state *watch = calloc(1, sizeof *watch);
    // In the program's own group, the thread would show in Thread.activeCount.
    JavaVMAttachArgs arguments = {.version = JNI_VERSION_1_8, .name = "jtally-live", .group = orders.group};
    bool joined = watch && (*jvm.vm)->AttachCurrentThreadAsDaemon(jvm.vm, (void **)&watch->jni, &arguments) == JNI_OK;
    const char *failure = joined ? open_watch(watch) : "the JVM cannot take another thread";
    pthread_mutex_lock(&orders_lock);
    orders.failure = failure;
    if (!failure && orders.phase == PHASE_JOINING) {
        orders.phase = PHASE_READY;
        pthread_cond_broadcast(&orders_changed);
        while (orders.phase == PHASE_READY)
            pthread_cond_wait(&orders_changed, &orders_lock);
        watch_until_stopped(watch);
    }
    pthread_mutex_unlock(&orders_lock);
    if (joined)
        close_watch(watch);
    free(watch);
    pthread_mutex_lock(&orders_lock);
    orders.phase = PHASE_ABSENT;
    announce_and_unlock();
    // Leaving runs Java code, which can wait for a thread that is exiting the JVM. So nobody waits for it.
    if (joined)
        (*jvm.vm)->DetachCurrentThread(jvm.vm);
    return unused;
}

static jobject system_group(JNIEnv *jni) {
    jint count = 0;
    jthreadGroup *groups = NULL;
    (*jvm.jvmti)->GetTopThreadGroups(jvm.jvmti, &count, &groups);
    jobject group = count > 0 ? (*jni)->NewGlobalRef(jni, groups[0]) : NULL;
    jvm_free((void *)groups);
    return group;
}

const char *watcher_prepare(JNIEnv *jni) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare_condition);
    if (!orders.group)
        orders.group = system_group(jni);
    pthread_t thread;
    const char *failure = "its thread did not start";
    pthread_mutex_lock(&orders_lock);
    if (orders.phase == PHASE_ABSENT && native_thread_start(&thread, "jtally-live", run, NULL)) {
        pthread_detach(thread);
        orders.phase = PHASE_JOINING;
        uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + JOIN_PATIENCE;
        while (orders.phase == PHASE_JOINING && await_change(deadline))
            continue;
        if (orders.phase == PHASE_JOINING)
            orders.phase = PHASE_STOPPING;
        else
            failure = orders.failure;
    }
    pthread_mutex_unlock(&orders_lock);
    return failure;
}

void watcher_start(void) {
    pthread_mutex_lock(&survey_lock);
    view.origin_us = clock_ns(CLOCK_REALTIME) / 1000;
    pthread_mutex_unlock(&survey_lock);
    pthread_mutex_lock(&orders_lock);
    if (orders.phase == PHASE_READY)
        orders.phase = PHASE_WATCHING;
    announce_and_unlock();
}

void watcher_stop(void) {
    pthread_mutex_lock(&orders_lock);
    if (orders.phase == PHASE_READY || orders.phase == PHASE_WATCHING) {
        orders.phase = PHASE_STOPPING;
        pthread_cond_broadcast(&orders_changed);
        while (orders.phase != PHASE_ABSENT)
            pthread_cond_wait(&orders_changed, &orders_lock);
    }
    pthread_mutex_unlock(&orders_lock);
}

static bool catch_up(void) {
    uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + READ_PATIENCE;
    pthread_mutex_lock(&orders_lock);
    uint64_t wanted = orders.turns_begun + 1;
    orders.hurry = true;
    pthread_cond_broadcast(&orders_changed);
    while (orders.phase == PHASE_WATCHING && orders.turns_ended < wanted && await_change(deadline))
        continue;
    bool caught_up = orders.turns_ended >= wanted;
    pthread_mutex_unlock(&orders_lock);
    return caught_up;
}

bool watcher_read(bool (*read)(const struct watcher_view *view, void *context), void *context) {
    bool stale = !catch_up();
    pthread_mutex_lock(&survey_lock);
    view.stale = stale;
    bool result = !view.survey || read(&view, context);
    pthread_mutex_unlock(&survey_lock);
    return result;
}

bool watcher_send(void (*errand)(JNIEnv *jni, const struct survey *survey, void *context), void *context) {
    pthread_mutex_lock(&orders_lock);
    bool done = false;
    if (orders.phase == PHASE_WATCHING) {
        orders.errand = errand;
        orders.errand_context = context;
        orders.hurry = true;
        pthread_cond_broadcast(&orders_changed);
        while (orders.errand && orders.phase != PHASE_ABSENT)
            pthread_cond_wait(&orders_changed, &orders_lock);
        done = !orders.errand;
        orders.errand = NULL;
    }
    pthread_mutex_unlock(&orders_lock);
    return done;
}
