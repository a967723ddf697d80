// Findings on made-up timelines, where the right answer is known to the nanosecond.
#include "tools/findings/findings.h"

#include "runtime/model/timeline.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define US UINT64_C(1000)
#define MS UINT64_C(1000000)
#define KIB UINT64_C(1024)

static const struct place steady = {"app.Main.steady", 10}, other = {"app.Main.other", 20};

static struct snapshot *snapshot;
static struct findings findings;

static int set_up(void **state) {
    (void)state;
    snapshot = snapshot_new();
    snapshot->timeline = timeline_new(0, MS);
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    findings_free(&findings);
    snapshot_free(snapshot);
    return 0;
}

static void allocate(struct place location, uint64_t bytes) {
    struct totals totals = {bytes / 16, bytes};
    timeline_add(snapshot->timeline, location, "main", totals);
    assert_true(snapshot_add(snapshot, &(struct row_key){.type = "app.Item", .site = location}, totals, NULL, 0));
}

static void pass(uint64_t time) {
    assert_true(timeline_close_slice(snapshot->timeline, timeline_end(snapshot->timeline) + time, NULL));
}

static void run(struct place location, uint64_t bytes_a_reading, int readings, uint64_t period) {
    for (int i = 0; i < readings; i++) {
        allocate(location, bytes_a_reading);
        pass(period);
    }
}

static size_t collect_bursts(void) {
    findings_collect(&findings, snapshot, 0, NULL);
    assert_string_equal(findings.items[0].kind->name, "dominant");
    // The tests look the bursts up by their place in the list.
    size_t kept = 0;
    for (size_t i = 0; i < findings.count; i++)
        if (strcmp(findings.items[i].kind->name, "large") != 0)
            findings.items[kept++] = findings.items[i];
    findings.count = kept;
    return findings.count - 1;
}

static void assert_finding(size_t index, struct place location, uint64_t start, uint64_t end) {
    assert_string_equal(findings.items[index].location.method, location.method);
    assert_int_equal(findings.items[index].location.line, location.line);
    assert_int_equal(findings.items[index].start, start);
    assert_int_equal(findings.items[index].end, end);
}

static void add_pause(uint64_t start, uint64_t length) {
    timeline_add_pause(snapshot->timeline, (struct timeline_pause){start, start + length, 1, length, length});
}

static void bursts_are_named_and_placed_with_their_pauses(void **state) {
    (void)state;
    run(steady, 50 * KIB, 1000, MS);
    run(other, 2000 * KIB, 20, MS);
    run(steady, 50 * KIB, 980, MS);
    run(steady, 4000 * KIB, 10, MS);
    run(steady, 50 * KIB, 990, MS);
    add_pause(900 * MS, MS);
    add_pause(1025 * MS, 3 * MS);
    add_pause(1500 * MS, MS);
    assert_int_equal(collect_bursts(), 2);
    assert_finding(1, other, 1000 * MS, 1020 * MS);
    assert_int_equal(findings.items[1].totals.bytes, 40000 * KIB);
    assert_int_equal(findings.items[1].first_pause, 1);
    assert_int_equal(findings.items[1].pause_count, 1);
    assert_finding(2, steady, 2000 * MS, 2010 * MS);
    assert_int_equal(findings.items[2].pause_count, 0);
}

static void a_burst_that_a_pause_cuts_in_two_is_one(void **state) {
    (void)state;
    pass(1000 * MS);
    run(other, 2000 * KIB, 10, MS);
    add_pause(1010 * MS, 150 * MS);
    pass(150 * MS);
    run(other, 2000 * KIB, 3, MS);
    pass(1000 * MS);
    assert_int_equal(collect_bursts(), 1);
    assert_finding(1, other, 1000 * MS, 1163 * MS);
}

static void a_millisecond_stands_out_among_ticks(void **state) {
    (void)state;
    for (int tick = 0; tick < 3000; tick++) {
        run(steady, 40 * KIB, 1, 50 * US);
        pass(950 * US);
        if (tick == 999)
            run(other, 50 * KIB, 20, 50 * US);
    }
    assert_int_equal(collect_bursts(), 1);
    assert_finding(1, other, 1000 * MS, 1001 * MS);
}

static void a_burst_spread_over_many_locations_is_found(void **state) {
    (void)state;
    run(steady, KIB, 1000, MS);
    for (uint32_t line = 1; line <= 50; line++)
        allocate((struct place){other.method, line}, (200 + line) * KIB);
    pass(MS);
    run(steady, KIB, 1000, MS);
    assert_int_equal(collect_bursts(), 1);
    assert_finding(1, (struct place){other.method, 50}, 1000 * MS, 1001 * MS);
}

static void taking_turns_on_a_busy_core_is_no_burst(void **state) {
    (void)state;
    unsigned seed = 7;
    for (int turn = 0; turn < 400; turn++) {
        run(steady, 1000 * KIB, turn == 200 ? 200 : 1 + rand_r(&seed) % 6, MS);
        pass((uint64_t)(1 + rand_r(&seed) % 30) * MS);
    }
    assert_int_equal(collect_bursts(), 0);
}

static void start_up_ticks_and_changes_of_pace_are_no_bursts(void **state) {
    (void)state;
    run(other, 4000 * KIB, 1, MS);
    for (int tick = 0; tick < 60; tick++) {
        run(steady, 1024 * KIB, 1, MS);
        pass(49 * MS);
    }
    run(other, 2000 * KIB, 3000, MS);
    run(steady, 20 * KIB, 3000, MS);
    assert_int_equal(collect_bursts(), 0);
}

static void the_score_weighs_share_by_amount(void **state) {
    (void)state;
    run(steady, 10 * KIB, 45, 1000 * MS);
    for (int second = 0; second < 30; second++) {
        allocate(steady, 25 * KIB);
        run(other, 75 * KIB, 1, 1000 * MS);
    }
    run(steady, 10 * KIB, 45, 1000 * MS);
    findings_collect(&findings, snapshot, 0, NULL);
    assert_int_equal(findings.window, 30000 * MS);
    assert_finding(0, other, 45000 * MS, 75000 * MS);
    assert_int_equal(findings.items[0].score, 75);
    assert_int_equal(findings.items[0].totals.bytes, 30 * (75 * KIB));
}

static void add_stack(struct place helper, struct place caller, uint64_t weight) {
    struct place frames[] = {steady, helper, caller};
    struct stack_key key = {.type = "app.Item", .frames = frames, .depth = 3};
    assert_true(snapshot_add_stack(snapshot, &key, 1, weight));
}

static void exclude_blames_the_first_frame_left(void **state) {
    (void)state;
    struct place helper = {"app.Main.steadyHelper", 5}, most = {"app.Job.most", 7}, some = {"app.Job.some", 8};
    run(steady, 100 * KIB, 100, MS);
    add_stack(helper, some, 100);
    add_stack(helper, most, 300);
    struct problem problem;
    struct pattern *exclude = pattern_compile("Main\\.steady", &problem);
    findings_collect(&findings, snapshot, 100 * MS, exclude);
    assert_finding(0, most, 0, 100 * MS);
    assert_int_equal(findings.items[0].score, 75);
    assert_int_equal(findings.items[0].depth, 3);
    assert_string_equal(findings.items[0].stack[2].method, most.method);
    pattern_free(exclude);
}

static size_t causes_with_verdict(enum jit_verdict verdict) {
    struct row_key key = {.type = "java.lang.Long", .site = {"java.lang.Long.valueOf", 1}, .caller = steady};
    assert_true(snapshot_add(snapshot, &key, (struct totals){100000, 2400000}, NULL, 0));
    snapshot_find(snapshot, &key)->verdict = verdict;
    findings_collect(&findings, snapshot, 0, NULL);
    size_t causes = 0;
    for (size_t i = 0; i < findings.count; i++)
        causes += findings.items[i].fix != NULL;
    return causes;
}

static void what_the_jit_removes_is_no_cause(void **state) {
    (void)state;
    assert_int_equal(causes_with_verdict(JIT_KEPT), 1);
    assert_string_equal(findings.items[1].kind->name, "boxing");
    findings_free(&findings);
    assert_int_equal(causes_with_verdict(JIT_REMOVED), 0);
    assert_int_equal(findings.count, 0); // nor is it the dominant location
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(bursts_are_named_and_placed_with_their_pauses),
        TEST(a_burst_that_a_pause_cuts_in_two_is_one),
        TEST(a_millisecond_stands_out_among_ticks),
        TEST(a_burst_spread_over_many_locations_is_found),
        TEST(taking_turns_on_a_busy_core_is_no_burst),
        TEST(start_up_ticks_and_changes_of_pace_are_no_bursts),
        TEST(the_score_weighs_share_by_amount),
        TEST(exclude_blames_the_first_frame_left),
        TEST(what_the_jit_removes_is_no_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
