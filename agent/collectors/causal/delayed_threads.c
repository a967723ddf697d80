#include "agent/collectors/causal/delayed_threads.h"

#include "agent/jvm/walk/peek.h"
#include "agent/jvm/walk/vm_layout.h"

#include <stdio.h>
#include <stdlib.h>

static struct delayed_thread threads[JAVA_THREADS_MOST];
static _Atomic bool is_open;
static _Atomic int64_t starter_paid;
static _Thread_local bool is_exempt;

struct delayed_thread *delayed_threads_of(const struct java_thread *thread) {
    return is_open && thread && threads[thread->number].id == thread->id ? &threads[thread->number] : NULL;
}

struct delayed_thread *delayed_threads_current(void) {
    return is_open ? delayed_threads_of(java_threads_current()) : NULL;
}

struct delayed_thread *delayed_threads_at(size_t index) {
    return index < java_threads_count() ? &threads[index] : NULL;
}

static void on_added(JNIEnv *jni, jobject object, const struct java_thread *thread, bool is_new) {
    (void)jni;
    (void)object;
    if (is_new && is_exempt)
        return;
    threads[thread->number] = (struct delayed_thread){.thread = thread, .account = {is_new ? starter_paid : 0}};
    threads[thread->number].id = thread->id;
}

// It pays its delay now, because threads that join it are woken after its record has gone, and would be excused.
static void on_ending(JNIEnv *jni, jobject object, const struct java_thread *thread) {
    (void)jni;
    (void)object;
    if (delayed_threads_of(thread))
        delayed_threads_pay(&threads[thread->number]);
    threads[thread->number].id = 0;
}

static const struct thread_listener listener = {on_added, on_ending};

void delayed_threads_open(JNIEnv *jni) {
    is_open = true;
    java_threads_listen(jni, &listener);
}

void delayed_threads_close(void) {
    is_open = false;
    java_threads_unlisten(&listener);
    for (size_t i = 0; i < java_threads_count(); i++)
        threads[i].id = 0;
}

void delayed_threads_note_starter(int64_t paid) {
    starter_paid = paid;
}

void delayed_threads_exempt_current(void) {
    is_exempt = true;
}

bool delayed_threads_is_in(const struct delayed_thread *thread, enum safe_state state) {
    return peek_int(thread->thread->address + vm_layout.thread.state) == (int32_t)state;
}

void delayed_threads_pay(struct delayed_thread *thread) {
    if (delays_debt(&thread->account) <= 0)
        return;
    bool was_waiting = atomic_exchange(&thread->waiting, true);
    delays_pay(&thread->account);
    thread->waiting = was_waiting;
}

double delayed_threads_crowding(uint64_t waited_ns) {
    double ran = (double)waited_ns;
    double queued = 0;
    for (struct delayed_thread *thread = threads; thread < threads + java_threads_count(); thread++) {
        char text[96];
        (void)snprintf(text, sizeof text, "/proc/self/task/%d/schedstat", thread->id);
        FILE *figures = thread->id ? fopen(text, "re") : NULL;
        if (figures && fgets(text, sizeof text, figures)) {
            char *rest;
            uint64_t run_ns = strtoull(text, &rest, 10);
            uint64_t queue_ns = strtoull(rest, NULL, 10);
            ran += (double)run_ns - (double)thread->run_ns;
            queued += (double)queue_ns - (double)thread->queue_ns;
            thread->run_ns = run_ns;
            thread->queue_ns = queue_ns;
        }
        if (figures)
            (void)fclose(figures);
    }
    return ran > 0 && queued > 0 ? queued / ran : 0;
}
