#include "agent/collectors/allocations/old_frames.h"

#include "agent/base/context.h"
#include "agent/collectors/allocations/threads.h"
#include "runtime/base/clock.h"
#include "runtime/base/units.h"
#include "runtime/counting/ledger.h"

enum {
    // A walk takes a microsecond or two. All threads share the first two allowances.
    WALKS_AT_FIRST = 200000,
    WALKS_PER_MILLISECOND = 20,
    WALKS_PER_METHOD = 2000,
    CONFIRM_ALL_EVERY_MS = 10,
};

static _Atomic uint64_t run_start_ms, shared_walks;

static _Thread_local struct thread_walks {
    uint64_t run_start_ms;
    uint32_t walked_number, walks; // the method that the thread found last, and how often
    uint32_t unconfirmed_number;
    jint unconfirmed_height; // which tells one frame of a recursive method from another
    uint64_t all_confirmed_ms;
} own;

static uint64_t now_ms(void) {
    return clock_ns(CLOCK_MONOTONIC) / UNITS_MILLISECOND;
}

void old_frames_reset(void) {
    run_start_ms = now_ms();
    shared_walks = 0;
}

// Method numbers outlast a run, but each run gets full allowances of walks.
static void forget_earlier_run(void) {
    if (own.run_start_ms != run_start_ms)
        own = (struct thread_walks){.run_start_ms = run_start_ms};
}

static bool may_go_on_walking(uint32_t number) {
    if (own.walked_number != number)
        own.walks = 0;
    own.walked_number = number;
    if (own.walks < WALKS_PER_METHOD) {
        own.walks++;
        return true;
    }
    if (shared_walks >= WALKS_AT_FIRST + (now_ms() - run_start_ms) * WALKS_PER_MILLISECOND)
        return false;
    shared_walks++;
    return true;
}

// How far a frame is from the bottom of the stack.
static jint height_of(jint depth) {
    jint count = 0;
    (*jvm.jvmti)->GetFrameCount(jvm.jvmti, NULL, &count);
    return count - depth;
}

bool old_frames_is_same(uint32_t number, jint depth) {
    return own.unconfirmed_number == number && own.unconfirmed_height == height_of(depth);
}

uint32_t old_frames_answer(uint32_t number, jint depth) {
    forget_earlier_run();
    // A loop that has proved busy stays so, however often an exception makes it forget its caller.
    if (number == CALLER_NONE || (number != own.unconfirmed_number && may_go_on_walking(number)))
        return number | OLD_FRAMES_ONCE;
    if (!old_frames_is_same(number, depth)) {
        // Drain the unconfirmed counts of an earlier frame, or they would be charged to this one.
        struct counter_table *table = threads_own_table();
        if (!table || !ledger_give_up_confirming(table))
            return number | OLD_FRAMES_ONCE;
        own.unconfirmed_number = number;
        own.unconfirmed_height = height_of(depth);
    }
    return number | CALLER_UNCONFIRMED;
}

static bool is_current_thread(JNIEnv *jni, jobject carrier) {
    jthread current = NULL;
    (*jvm.jvmti)->GetCurrentThread(jvm.jvmti, &current);
    bool same = (*jni)->IsSameObject(jni, current, carrier);
    (*jni)->DeleteLocalRef(jni, current);
    return same;
}

void old_frames_confirm(JNIEnv *jni, jobject carrier, struct counter_table *table, struct counter *counter) {
    // A carrier's table also holds the counts of other virtual threads.
    if (!is_current_thread(jni, carrier))
        return;
    // The other counters may be used too seldom to come here themselves.
    uint64_t now = now_ms();
    bool all = now - own.all_confirmed_ms >= CONFIRM_ALL_EVERY_MS;
    if (ledger_confirm(table, all ? NULL : counter, own.unconfirmed_number) && all)
        own.all_confirmed_ms = now;
}
