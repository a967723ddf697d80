#include "runtime/operations/call_times.h"
#include "runtime/waiting/round_pace.h"
#include "runtime/waiting/thread_account.h"
#include "runtime/waiting/wait_kinds.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define MS INT64_C(1000000)
#define PARK "jdk.internal.misc.Unsafe.park"
#define SLEEP "java.lang.Thread.sleep"
#define RUN "java.lang.Thread.run"
#define TAKE "java.util.concurrent.LinkedBlockingQueue.take"
#define KIND(state, ...) kind_of(state, (const char *const[]){__VA_ARGS__, NULL})

// Methods of `my.` are the user's, and those of `lib.` a library's.
static struct wait_kind kind_of(enum wait_state state, const char *const *methods) {
    struct frame frames[16];
    const struct frame *stack[16];
    size_t depth = 0;
    for (; methods[depth]; depth++) {
        const char *method = methods[depth];
        enum frame_role role = *method == 'm' ? FRAME_PROGRAM : *method == 'l' ? FRAME_LIBRARY : FRAME_JDK;
        frames[depth] = (struct frame){{method, 0}, role};
        stack[depth] = &frames[depth];
    }
    return wait_kind_of(stack, depth, state);
}

static void the_frames_tell_causes_apart(void **state) {
    (void)state;
    // JDK 8 reads a socket with the native method that it has for files.
    const char *read = "sun.nio.ch.FileDispatcherImpl.read0";
    assert_int_equal(KIND(WAIT_STATE_IN_NATIVE, read, "sun.nio.ch.SocketDispatcher.read", "my.A.b").cause,
                     CAUSE_SOCKET);
    assert_int_equal(KIND(WAIT_STATE_IN_NATIVE, read, "sun.nio.ch.FileChannelImpl.read", "my.A.b").cause, CAUSE_FILE);
    assert_int_equal(KIND(WAIT_STATE_IN_NATIVE, "lib.Db.get", "my.A.b", "java.net.URL.open").cause, CAUSE_NATIVE);
    assert_int_equal(KIND(WAIT_STATE_IN_JVM, "my.A.b").cause, CAUSE_PAUSE);
    assert_int_equal(KIND(WAIT_STATE_IN_JVM, PARK, "java.util.concurrent.Semaphore.acquire", "my.A.b").cause,
                     CAUSE_LOCK);
}

static void only_waits_for_work_are_idle(void **state) {
    (void)state;
    enum wait_state in = WAIT_STATE_IN_JVM;
    assert_int_equal(KIND(in, PARK, TAKE, "my.TaskQueue.take", "my.ThreadPoolExecutor.getTask", RUN).idleness,
                     IDLE_ALWAYS);
    assert_int_equal(KIND(in, PARK, TAKE, "my.Worker.run", RUN).idleness, IDLE_ALWAYS);
    assert_int_equal(KIND(in, PARK, TAKE, "lib.Pool.borrow", "my.A.c", "my.A.b", "my.A.run", RUN).idleness, IDLE_NEVER);
    assert_int_equal(KIND(in, SLEEP, "lib.Reaper.nap", "lib.Reaper.run", RUN).idleness, IDLE_ALWAYS);
    assert_int_equal(KIND(in, SLEEP, "my.Heartbeat.run", RUN).idleness, IDLE_IF_LONG);
    assert_int_equal(KIND(in, SLEEP, "my.A.lambda$b$0", "java.Job.run", "java.Pool.work", RUN).idleness,
                     IDLE_IF_ENDLESS);
    assert_int_equal(KIND(WAIT_STATE_MONITOR, "my.Worker.run", RUN).idleness, IDLE_NEVER);
}

// The thread is blocked for a third of each period, but every other sample finds it so.
static void the_clocks_correct_samples_by_a_small_part(void **state) {
    (void)state;
    struct thread_account account = {0};
    int64_t charged = 0;
    for (int64_t i = 1; i <= 1000; i++) {
        thread_account_advance(&account, (struct clock_reading){i * 12 * MS, i * 7 * MS, i * MS});
        charged += i % 2 ? 0 : thread_account_blocked_sample(&account, 12 * MS);
    }
    assert_in_range(charged, 500 * 12 * MS * 7 / 8, 501 * 12 * MS * 7 / 8);
    assert_int_equal(thread_account_take_queued(&account), 1000 * MS);
    assert_int_equal(thread_account_take_queued(&account), 0);
}

static void a_throttled_thread_is_not_blocked_once_it_is_woken(void **state) {
    (void)state;
    struct thread_account account = {0};
    struct clock_reading step = thread_account_advance(&account, (struct clock_reading){110 * MS, 10 * MS, 70 * MS});
    struct wait_shares shares = thread_account_stretch(&account, 100 * MS, step);
    assert_int_equal(shares.blocked, 30 * MS);
    assert_int_equal(shares.queued, 70 * MS);
}

static void costly_rounds_become_rarer(void **state) {
    (void)state;
    struct round_pace pace = {.period = 10 * MS};
    assert_in_range(round_pace_next(&pace, 0), 7 * MS, 13 * MS);
    uint64_t elapsed = 0;
    for (uint64_t i = 1; i <= 1000; i++)
        elapsed += round_pace_next(&pace, i * 5 * MS);
    assert_in_range(elapsed, 5000 * MS * 50, 5000 * MS * 70);
}

static void calls_without_a_sample_are_split_as_their_like(void **state) {
    (void)state;
    struct call_times *times = call_times_new();
    struct snapshot *snapshot = snapshot_new();
    for (int i = 0; i < 980; i++)
        call_times_add(times, &(struct call_clocks){2 * MS, MS / 2, .seen[CAUSE_SOCKET] = i % 7 ? 0 : 10 * MS});
    for (int i = 0; i < 20; i++)
        call_times_add(times,
                       &(struct call_clocks){100 * MS, 0, .seen = {[CAUSE_LOCK] = 90 * MS, [CAUSE_FILE] = 30 * MS}});
    struct latency latency;
    assert_true(call_times_describe(times, "A.b", snapshot) && operations_latency(snapshot, "A.b", &latency));
    assert_in_range(latency.of[LATENCY_MEAN].time, 3959999, 3960001);
    assert_in_range(latency.of[LATENCY_MEAN].parts[CAUSE_SOCKET], 1469999, 1470001);
    assert_in_range(latency.of[LATENCY_MEDIAN].time, 2 * MS, 2 * MS * 101 / 100);
    assert_in_range(latency.of[LATENCY_MEDIAN].parts[PART_CPU], MS / 2, MS / 2 * 101 / 100);
    assert_in_range(latency.of[LATENCY_P99].parts[CAUSE_LOCK], 75 * MS, 76 * MS);
    assert_in_range(latency.of[LATENCY_SLOWEST].parts[CAUSE_FILE], 25 * MS, 26 * MS);
    snapshot_free(snapshot);
    call_times_free(times);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_frames_tell_causes_apart),
        cmocka_unit_test(only_waits_for_work_are_idle),
        cmocka_unit_test(the_clocks_correct_samples_by_a_small_part),
        cmocka_unit_test(a_throttled_thread_is_not_blocked_once_it_is_woken),
        cmocka_unit_test(costly_rounds_become_rarer),
        cmocka_unit_test(calls_without_a_sample_are_split_as_their_like),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
