#include "runtime/causal/causal_plan.h"
#include "runtime/causal/coz_file.h"
#include "runtime/causal/delays.h"
#include "runtime/options/progress_point.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static void a_hastened_thread_makes_the_others_owe(void **state) {
    (void)state;
    struct delay_account first = {0}, second = {0}, idle = {0};
    delays_speed_up(&first, 500);
    assert_int_equal(delays_debt(&first), 0);
    assert_int_equal(delays_debt(&idle), 500);
    // A second thread on the line at the same time adds only what it has beyond the first.
    delays_speed_up(&second, 700);
    assert_int_equal(delays_debt(&idle), 700);
    assert_int_equal(delays_debt(&first), 200);
    delays_forgive();
    assert_int_equal(delays_debt(&idle), 0);
    assert_int_equal(delays_debt(&first), 0);
}

static void waking_takes_no_time_if_the_faster_program_would_not_block(void **state) {
    (void)state;
    struct delay_account hastened = {0}, waiter = {0};
    delays_speed_up(&hastened, 1000);
    int64_t before = delays_paid(&waiter);
    delays_woken(&waiter, delays_paid(&hastened), (struct delay_wait){.blocked = 1200, .waking = 300});
    assert_int_equal(delays_paid(&waiter) - before, 1200);
    assert_int_equal(delays_debt(&hastened), 200);
    delays_forgive();
}

static void a_woken_thread_goes_on_at_the_later_time(void **state) {
    (void)state;
    struct delay_account hastened = {0}, long_blocked = {0}, briefly_blocked = {0}, behind = {0};
    delays_speed_up(&hastened, 1000);
    delays_woken(&long_blocked, delays_paid(&hastened), (struct delay_wait){5000, 100});
    delays_woken(&briefly_blocked, delays_paid(&hastened), (struct delay_wait){300, 100});
    assert_int_equal(delays_debt(&long_blocked), 0);
    assert_int_equal(delays_debt(&briefly_blocked), 700);
    // A waker that has not paid is at a later time, and hands its debt on.
    delays_woken(&hastened, delays_paid(&behind), (struct delay_wait){5000, 100});
    assert_int_equal(delays_debt(&hastened), 1000);
    delays_forgive();
}

static void paying_leaves_no_debt(void **state) {
    (void)state;
    struct delay_account account = {0};
    delays_charge_all(12000000);
    delays_pay(&account);
    assert_true(delays_debt(&account) < 100000);
    delays_forgive();
}

static double noise(unsigned *seed) {
    return 0.2 * (rand_r(seed) / (double)RAND_MAX - 0.5);
}

// A line that gains `slope` for each part taken away, up to `most`.
static const struct causal_curve *try_line(struct causal_results *results, const char *line, double slope, double most,
                                           unsigned *seed, struct causal_candidate *candidate) {
    uint64_t random = *seed + 1U;
    unsigned percents[CAUSAL_ROUND];
    causal_plan_round(candidate, &random, percents);
    for (size_t i = 0; i < CAUSAL_ROUND; i++) {
        double speedup = percents[i] / 100.0;
        double cost = 1e8 * (1 - fmin(slope * speedup, most)) * (1 + noise(seed));
        candidate->curve = causal_results_add(results, (struct causal_subject){line, "point", false},
                                              (struct causal_trial){speedup, cost, 100});
    }
    return candidate->curve;
}

static void the_margin_holds_the_true_gain_nineteen_times_in_twenty(void **state) {
    (void)state;
    unsigned seed = 1;
    int held = 0;
    for (int run = 0; run < 1000; run++) {
        struct causal_results results = {0};
        struct causal_candidate candidate = {1, NULL};
        for (int round = 0; round < 15; round++)
            try_line(&results, "line", 0.6, 1, &seed, &candidate);
        struct causal_gain gain = causal_gain_at(candidate.curve, 0.5);
        held += fabs(gain.gain - 0.3) <= gain.margin;
        causal_results_free(&results);
    }
    assert_in_range(held, 930, 985);
}

static void the_plan_spends_experiments_where_they_tell_most(void **state) {
    (void)state;
    static const char *const lines[] = {"bent", "useless", "small", "too small"};
    static const double slopes[] = {0.8, 0, 0.03, 0}, most[] = {0.1, 1, 1, 1};
    struct causal_candidate candidates[] = {{0.8, NULL}, {1, NULL}, {0.03, NULL}, {0.001, NULL}};
    struct causal_results results = {0};
    unsigned seed = 2;
    for (int round = 0; !causal_plan_is_clear(candidates, 4); round++) {
        size_t chosen = causal_plan_choose(candidates, 4);
        assert_in_range(round, 0, 500);
        try_line(&results, lines[chosen], slopes[chosen], most[chosen], &seed, &candidates[chosen]);
    }
    assert_null(candidates[3].curve);
    assert_true(candidates[1].curve && candidates[2].curve &&
                candidates[2].curve->count * 3 < candidates[1].curve->count);
    assert_float_equal(causal_gain_at(candidates[0].curve, 0.5).gain, 0.1, 0.03);
    assert_float_equal(causal_gain_at(candidates[1].curve, 0.5).gain, 0, 0.03);
    causal_results_free(&results);
}

static void a_noisy_line_leaves_room_for_one_that_is_hardly_tried(void **state) {
    (void)state;
    struct causal_candidate candidates[] = {{1, NULL}, {0.05, NULL}};
    struct causal_results results = {0};
    unsigned seed = 3;
    for (int round = 0; round < 15; round++)
        try_line(&results, "noisy", 0, 1, &seed, &candidates[0]);
    try_line(&results, "small", 0, 1, &seed, &candidates[1]);
    assert_true(causal_gain_at(candidates[0].curve, 0.5).margin > 0.04);
    assert_int_equal(causal_plan_choose(candidates, 2), 1);
    causal_results_free(&results);
}

static void what_is_written_reads_back(void **state) {
    (void)state;
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    coz_write_startup(out, 1, 2);
    coz_write_experiment(out, &(struct coz_experiment){"a=<b>\t:7", "point", 35, 1000, 5, 40, 0.5, true, 41, 2500});
    coz_write_samples(out, "a=<b>\t:7", 9);
    fclose(out);
    assert_non_null(strstr(text, "\"difference\":2.500000000,"));
    struct causal_results results = {0};
    struct coz_reader reader = {.results = &results};
    struct problem problem;
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
        assert_true(coz_read_line(&reader, line, &problem));
    const struct causal_curve *throughput = results.curves, *latency = throughput ? throughput->hh.next : NULL;
    if (!latency)
        abort();
    assert_string_equal(throughput->subject.line, "a\\u003d\\u003cb\\u003e\\u0009:7");
    assert_memory_equal(throughput->trials, (&(struct causal_trial){0.35, 1000, 40}), sizeof(struct causal_trial));
    assert_memory_equal(latency->trials, (&(struct causal_trial){0.35, 2500, 40}), sizeof(struct causal_trial));
    assert_float_equal(causal_results_share(&results, throughput->subject.line), 1, 0);
    causal_results_free(&results);
    free(reader.selected);
    free(text);
}

static void a_progress_point_is_read_as_people_type_it(void **state) {
    (void)state;
    static const char *const same[] = {"a.b.Shop:42", "a/b/Shop.java:42", "La/b/Shop;:42", "a.b.Shop : 42", NULL};
    static const char *const wrong[] = {"a.b.Shop", ":42",         "a.b.Shop:0", "a.b.Shop:70000",
                                        "a:b:4",    "a.B:4,a.C:5", NULL};
    struct progress_point point;
    for (const char *const *text = wrong; *text; text++)
        assert_false(progress_point_parse(*text, &point));
    for (const char *const *text = same; *text; text++) {
        assert_true(progress_point_parse(*text, &point));
        assert_string_equal(point.class_name, "a.b.Shop");
        assert_int_equal(point.line, 42);
    }
    assert_true(progress_point_holds(&point, "a.b.Shop$1"));
    assert_false(progress_point_holds(&point, "a.b.Shopper"));
    assert_false(progress_point_holds(&point, "a.b"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_hastened_thread_makes_the_others_owe),
        cmocka_unit_test(a_woken_thread_goes_on_at_the_later_time),
        cmocka_unit_test(waking_takes_no_time_if_the_faster_program_would_not_block),
        cmocka_unit_test(paying_leaves_no_debt),
        cmocka_unit_test(the_margin_holds_the_true_gain_nineteen_times_in_twenty),
        cmocka_unit_test(the_plan_spends_experiments_where_they_tell_most),
        cmocka_unit_test(a_noisy_line_leaves_room_for_one_that_is_hardly_tried),
        cmocka_unit_test(what_is_written_reads_back),
        cmocka_unit_test(a_progress_point_is_read_as_people_type_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
