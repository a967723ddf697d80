// Samples divide exact bytes, and no window or selection makes a line's sum wrong while it is shown as exact.
#include "runtime/cpu/recompiling.h"
#include "runtime/model/estimates.h"
#include "runtime/model/metered.h"
#include "runtime/sampling/division.h"
#include "runtime/sampling/sample_budget.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#define SECOND 1000000000ULL

static const struct place line = {"app.run", 7};
static const char *const types[] = {"A", "B", "C"};

static void add_sample(struct snapshot *sampled, const char *type, struct place site, struct place caller,
                       uint64_t bytes) {
    struct row row = {{type, site, "lib.ArrayList.add", caller, .library = caller.method != NULL, .estimated = true},
                      {bytes / 16, bytes},
                      .variance = 1e6};
    assert_true(!bytes || snapshot_add_row(sampled, &row));
}

static struct snapshot *metered(uint64_t bytes) {
    struct snapshot *snapshot = snapshot_new();
    struct row_key key = {METERED_TYPE, {"lib.List.add", 0}, "lib.List.add", line, .library = true};
    snapshot->facts.count = COUNT_LINES;
    assert_true(snapshot_add(snapshot, &key, (struct totals){0, bytes}, NULL, 0));
    return snapshot;
}

static struct snapshot *divided(uint64_t bytes, const uint64_t weights[3]) {
    struct snapshot *sampled = snapshot_new(), *snapshot = metered(bytes);
    for (size_t i = 0; i < 3; i++)
        add_sample(sampled, types[i], (struct place){"lib.grow", 1}, line, weights[i]);
    assert_true(division_of_lines(sampled, snapshot));
    snapshot_free(sampled);
    return snapshot;
}

static void parts_follow_the_samples_and_keep_the_sum(void **state) {
    (void)state;
    struct snapshot *snapshot = divided(1001, (uint64_t[]){3200, 1600, 0});
    assert_int_equal(HASH_COUNT(snapshot->rows), 2);
    assert_int_equal(snapshot->rows->totals.bytes, 667);
    assert_int_equal(snapshot->rows->totals.objects, 41);
    assert_string_equal(snapshot->rows->key.via, "lib.List.add");
    assert_true(estimates_is_whole_line(snapshot, line, 1001));
    assert_true(estimates_total_is_exact(snapshot));
    snapshot_free(snapshot);
}

static void a_sample_of_a_counted_object_takes_no_part(void **state) {
    (void)state;
    struct snapshot *sampled = snapshot_new(), *snapshot = metered(1000);
    assert_true(snapshot_add(snapshot, &(struct row_key){.type = "A", .site = line}, (struct totals){1, 16}, NULL, 0));
    add_sample(sampled, "A", line, (struct place){0}, 9000);
    add_sample(sampled, "B", (struct place){"lib.grow", 1}, line, 100);
    assert_true(division_of_lines(sampled, snapshot));
    const struct row *part = snapshot->rows->hh.next;
    assert_int_equal(HASH_COUNT(snapshot->rows), 2);
    assert_string_equal(part->key.type, "B");
    assert_int_equal(part->totals.bytes, 1000);
    snapshot_free(sampled);
    snapshot_free(snapshot);
}

static void any_window_keeps_the_line_exact(void **state) {
    (void)state;
    unsigned seed = 26;
    for (int round = 0; round < 500; round++) {
        uint64_t weights[3], before = 1 + (uint64_t)rand_r(&seed) % 100000, gain = (uint64_t)rand_r(&seed) % 100000;
        for (size_t i = 0; i < 3; i++)
            weights[i] = 4096 * (uint64_t)(rand_r(&seed) % 3);
        struct snapshot *earlier = divided(before, weights);
        for (size_t i = 0; i < 3; i++)
            weights[i] += 4096 * (uint64_t)(rand_r(&seed) % 3);
        struct snapshot *later = divided(before + gain, weights), *window = snapshot_subtract(later, earlier);
        assert_true(estimates_is_whole_line(window, line, gain));
        snapshot_free(earlier);
        snapshot_free(later);
        snapshot_free(window);
    }
}

static bool has_type(const struct row *row, void *type) {
    return !type || strcmp(row->key.type, type) == 0;
}

static void some_of_a_line_is_an_estimate(void **state) {
    (void)state;
    struct snapshot *snapshot = divided(1000, (uint64_t[]){100, 100, 0});
    struct snapshot *some = snapshot_filter(snapshot, has_type, "A"), *all = snapshot_filter(snapshot, has_type, NULL);
    assert_int_equal(estimates_in_total(some).value, 500);
    assert_int_equal(estimates_in_total(all).value, 0);
    snapshot_free(some);
    snapshot_free(all);
    snapshot_free(snapshot);
}

static void the_interval_follows_the_rate(void **state) {
    (void)state;
    static const double rates[] = {4e9, 1e8, 2e9}; // bytes a second
    struct sample_budget budget = {.interval = SAMPLE_BUDGET_LEAST_INTERVAL};
    uint64_t now = 0;
    for (size_t i = 0; i < sizeof rates / sizeof *rates; i++) {
        unsigned samples = 0;
        for (uint64_t end = now + 20 * SECOND; now < end; samples++) {
            now += (uint64_t)((double)budget.interval / rates[i] * SECOND);
            sample_budget_spend(&budget, budget.interval, now);
        }
        assert_in_range(samples, 17 * SAMPLE_BUDGET_PER_SECOND, 23 * SAMPLE_BUDGET_PER_SECOND);
    }
}

static void compiling_is_ours_until_the_busy_program_needs_none(void **state) {
    (void)state;
    struct recompiling recompiling = {.goes_on = true};
    assert_true(recompiling_claims(&recompiling, true, SECOND));
    assert_false(recompiling_claims(&recompiling, false, 6 * SECOND));
    assert_true(recompiling_claims(&recompiling, true, SECOND / 1000));
    assert_false(recompiling_claims(&recompiling, false, 6 * SECOND));
    assert_false(recompiling_claims(&recompiling, true, SECOND));
    assert_int_equal(recompiling.total_ns, SECOND + SECOND / 1000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parts_follow_the_samples_and_keep_the_sum),
        cmocka_unit_test(a_sample_of_a_counted_object_takes_no_part),
        cmocka_unit_test(any_window_keeps_the_line_exact),
        cmocka_unit_test(some_of_a_line_is_an_estimate),
        cmocka_unit_test(the_interval_follows_the_rate),
        cmocka_unit_test(compiling_is_ours_until_the_busy_program_needs_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
