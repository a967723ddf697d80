#include "agent/collectors/waiting/thread_events.h"

#include "agent/clock/cpu_timer.h"
#include "agent/clock/scheduler.h"
#include "runtime/base/array.h"
#include "runtime/base/clock.h"
#include "runtime/waiting/seen_waits.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

// The program's threads take this lock, so nothing slow happens under it.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct thread_event *events;
static size_t event_count;
static bool is_open;
static _Atomic bool were_lost;

static void add(const struct java_thread *thread, struct thread_event event) {
    event.id = thread->id;
    event.number = thread->number;
    event.clocks = (struct clock_reading){(int64_t)clock_ns(CLOCK_MONOTONIC), cpu_timer_read_clock(event.id),
                                          scheduler_queued_ns(event.id)};
    pthread_mutex_lock(&lock);
    if (is_open && (event_count == JAVA_THREADS_MOST || !ARRAY_APPEND(events, event_count, event)))
        were_lost = true;
    pthread_mutex_unlock(&lock);
}

static void on_added(JNIEnv *jni, jobject object, const struct java_thread *thread, bool is_new) {
    (void)is_new;
    // An earlier run can have ended within a call.
    seen_waits_of(thread->number)->in_operation = false;
    struct thread_event event = {.address = thread->address};
    java_threads_name(jni, object, event.name);
    if (strncmp(event.name, "jtally-", strlen("jtally-")) != 0)
        add(thread, event);
}

static void on_ending(JNIEnv *jni, jobject object, const struct java_thread *thread) {
    (void)jni;
    (void)object;
    add(thread, (struct thread_event){0});
}

static const struct thread_listener listener = {on_added, on_ending};

static void set_open(bool open) {
    pthread_mutex_lock(&lock);
    is_open = open;
    were_lost = false;
    pthread_mutex_unlock(&lock);
}

void thread_events_start(JNIEnv *jni) {
    set_open(true);
    java_threads_listen(jni, &listener);
}

void thread_events_stop(void) {
    java_threads_unlisten(&listener);
    set_open(false);
    free(thread_events_take(&(size_t){0}));
}

struct thread_event *thread_events_take(size_t *count) {
    pthread_mutex_lock(&lock);
    struct thread_event *taken = events;
    *count = event_count;
    events = NULL;
    event_count = 0;
    pthread_mutex_unlock(&lock);
    return taken;
}

bool thread_events_were_lost(void) {
    return were_lost;
}
