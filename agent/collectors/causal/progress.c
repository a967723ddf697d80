#include "agent/collectors/causal/progress.h"

#include "agent/base/context.h"
#include "agent/collectors/causal/delayed_threads.h"
#include "agent/instrument/probe_classes.h"
#include "runtime/base/clock.h"
#include "runtime/base/embed.h"

EMBED_FILE(probe_progress_class, "probe/java/lang/JTallyProgress.class");

// A call's ticket is its starting time in these units, which lets 32 bits time a call of half an hour.
#define TICKET_NS 1024

static _Atomic bool counting;
static _Atomic uint64_t visits, arrivals, latency;

enum mark_state {
    MARK_NOT_WANTED,
    MARK_WANTED,
    MARK_BEING_MADE,
    MARK_MADE,
};

static _Atomic enum mark_state mark_state;
static struct progress_mark last_mark;

// The probes are native methods, so a safepoint does not wait for a thread that pauses in one.
static struct delayed_thread *pay_first(void) {
    struct delayed_thread *thread = delayed_threads_current();
    if (thread)
        delayed_threads_pay(thread);
    return thread;
}

static int64_t virtual_time(const struct delayed_thread *thread) {
    return (int64_t)clock_ns(CLOCK_MONOTONIC) - (thread ? delays_paid(&thread->account) : delays_owed_by_all());
}

static void count_visit(const struct delayed_thread *thread) {
    uint64_t count = ++visits;
    enum mark_state wanted = MARK_WANTED;
    if (mark_state == MARK_WANTED && atomic_compare_exchange_strong(&mark_state, &wanted, MARK_BEING_MADE)) {
        last_mark = (struct progress_mark){count, arrivals, latency, virtual_time(thread)};
        mark_state = MARK_MADE;
    }
}

static void JNICALL reached(JNIEnv *jni, jclass self) {
    (void)jni;
    (void)self;
    if (counting)
        count_visit(pay_first());
}

static uint32_t ticket_now(const struct delayed_thread *thread) {
    uint32_t ticket = (uint32_t)(virtual_time(thread) / TICKET_NS);
    return ticket ? ticket : 1; // 0 is for a call that began before the run
}

static jint JNICALL operation_entered(JNIEnv *jni, jclass self, jint operation) {
    (void)jni;
    (void)self;
    (void)operation;
    if (!counting)
        return 0;
    arrivals++;
    return (jint)ticket_now(pay_first());
}

static void JNICALL operation_left(JNIEnv *jni, jclass self, jint ticket) {
    (void)jni;
    (void)self;
    if (!counting || !ticket)
        return;
    const struct delayed_thread *thread = pay_first();
    int32_t taken = (int32_t)(ticket_now(thread) - (uint32_t)ticket);
    latency += taken > 0 ? (uint64_t)taken * TICKET_NS : 0;
    count_visit(thread);
}

bool progress_define(JNIEnv *jni) {
    static jclass probes;
    static bool bound;
    if (!probes)
        probes = probe_classes_define_one(jni, probe_progress_class, EMBED_SIZE(probe_progress_class));
    bound = bound || (probes && probe_classes_bind(jni, probes, "reached", "()V", (void (*)(void))reached) &&
                      probe_classes_bind(jni, probes, "operationEntered", "(I)I", (void (*)(void))operation_entered) &&
                      probe_classes_bind(jni, probes, "operationLeft", "(I)V", (void (*)(void))operation_left));
    return bound;
}

void progress_switch(bool on) {
    counting = on;
}

uint64_t progress_visits(void) {
    return visits;
}

// If a thread is making a mark right now, that one is used.
void progress_ask_for_mark(void) {
    if (mark_state == MARK_NOT_WANTED || mark_state == MARK_MADE)
        mark_state = MARK_WANTED;
}

bool progress_take_mark(struct progress_mark *mark) {
    if (mark_state != MARK_MADE)
        return false;
    *mark = last_mark;
    mark_state = MARK_NOT_WANTED;
    return true;
}
