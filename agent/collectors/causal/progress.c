#include "agent/collectors/causal/progress.h"

#include "agent/base/context.h"
#include "agent/collectors/causal/delayed_threads.h"
#include "agent/instrument/probe_classes.h"
#include "runtime/base/clock.h"
#include "runtime/base/embed.h"

EMBED_FILE(probe_progress_class, "probe/java/lang/JTallyProgress.class");

// Latency comes from Little's law, as in Coz: the time of all calls in an experiment is the area under the number that
// are open. To time each call would not do, since one that starves at a lock ends in a later experiment, or never. One
// word holds that number in its low bits, and above them the sum of the times of exits less that of entries.
enum {
    OPEN_BITS = 20,
    TIME_SHIFT = 10, // so times are in units of about a microsecond, and wrap after 200 days
};

static _Atomic bool counting;
static _Atomic uint64_t visits, arrivals, open_calls;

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

static uint64_t in_word(int64_t time) {
    return (uint64_t)time >> TIME_SHIFT << OPEN_BITS;
}

static void count_visit(const struct delayed_thread *thread) {
    uint64_t count = ++visits;
    enum mark_state wanted = MARK_WANTED;
    if (mark_state == MARK_WANTED && atomic_compare_exchange_strong(&mark_state, &wanted, MARK_BEING_MADE)) {
        int64_t now = virtual_time(thread);
        uint64_t calls = open_calls;
        uint64_t open = calls & ((1U << OPEN_BITS) - 1);
        last_mark = (struct progress_mark){count, arrivals, calls - open + open * in_word(now), now};
        mark_state = MARK_MADE;
    }
}

static void JNICALL reached(JNIEnv *jni, jclass self) {
    (void)jni;
    (void)self;
    if (counting)
        count_visit(pay_first());
}

static jint JNICALL operation_entered(JNIEnv *jni, jclass self, jint operation) {
    (void)jni;
    (void)self;
    (void)operation;
    if (!counting)
        return 0;
    arrivals++;
    open_calls += 1 - in_word(virtual_time(pay_first()));
    return 1;
}

static void JNICALL operation_left(JNIEnv *jni, jclass self, jint ticket) {
    (void)jni;
    (void)self;
    if (!ticket) // the call began before the run
        return;
    const struct delayed_thread *thread = pay_first();
    open_calls += in_word(virtual_time(thread)) - 1;
    if (counting)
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

uint64_t progress_latency_between(const struct progress_mark *first, const struct progress_mark *last) {
    int64_t area = (int64_t)(last->area - first->area);
    return area > 0 ? (uint64_t)area >> OPEN_BITS << TIME_SHIFT : 0;
}
