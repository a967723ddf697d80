// Windows, sums and files of declared tables. tests/scenarios/measures_test.sh takes one through the commands.
#include "runtime/formats/profile.h"
#include "runtime/model/measured.h"
#include "tests/unit/support/snapshots.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static const struct measure measures[] = {
    {.name = "spent", .unit = MEASURE_NANOSECONDS, .sampled = true},
    {.name = "level", .kind = MEASURE_GAUGE},
};
static const struct place frames[] = {{"a.Leaf.run", 1}, {"a.Root.main", 2}};

// Samples of weight 10, each of which also puts `value` into the distribution.
static void add_samples(struct snapshot *snapshot, uint64_t samples, uint64_t level, uint64_t value) {
    struct measure_table *table = snapshot_declare(snapshot, "made_up", measures, 2);
    assert_true(measure_table_declare_distribution(table, &(struct measure){.name = "size"}));
    struct table_row *row =
        measure_table_add(table, &(struct table_key){.row.site = frames[0], .frames = frames, .depth = 2},
                          (struct figure[]){{samples * 10, (double)samples * 100}, {level, 0}});
    assert_true(distribution_add(&row->distribution, value, samples));
    assert_true(measure_table_add_fact(table, &(struct measure){.name = "taken"}, samples, NULL));
}

static void add_point(struct snapshot *snapshot, uint64_t start_ms, uint64_t end_ms) {
    struct table_key key = {.row.site = frames[0], .start_us = start_ms * 1000, .end_us = end_ms * 1000};
    assert_non_null(measure_table_add(snapshot->tables, &key, (struct figure[]){{100, 0}, {7, 0}}));
}

static void a_window_subtracts_counters_and_keeps_gauges(void **state) {
    (void)state;
    struct snapshot *earlier = snapshot_new(), *now = snapshot_new();
    // The order of declaration must not matter.
    assert_non_null(snapshot_declare(earlier, "made_up", &measures[1], 1));
    add_samples(now, 300, 2, 5000);
    assert_true(snapshot_copy_tables(earlier, now, NULL, NULL, NULL));
    earlier->facts.dump_ms = 1250;
    add_samples(now, 100, 3, 16);
    add_point(now, 1, 1000);
    add_point(now, 1000, 2000);

    struct snapshot *window = snapshot_subtract(now, earlier);
    struct figure spent = measured_total(window, measured_find(window, "spent"));
    assert_int_equal(spent.value, 1000);
    assert_int_equal(measure_margin(spent), 196);
    assert_int_equal(measured_total(window, measured_find(window, "level")).value, 5);
    const struct measure_table *table = window->tables;
    assert_int_equal(measure_table_fact(table, "taken")->value, 100);
    assert_int_equal(distribution_percentile(&table->rows->distribution, 100), 16);
    assert_int_equal(HASH_COUNT(table->points), 1);
    assert_int_equal(table->points->key.start_us, 1250000);
    assert_int_equal(table->points->figures[0].value, 75);
    assert_int_equal(table->points->figures[1].value, 7);
    snapshot_free(window);
    snapshot_free(now);
    snapshot_free(earlier);
}

static void percentiles_follow_the_counts_and_never_pass_the_maximum(void **state) {
    (void)state;
    struct distribution distribution = {0};
    assert_int_equal(distribution_percentile(&distribution, 50), 0);
    assert_true(distribution_add(&distribution, 1024, 1) && distribution_add(&distribution, 16, 50) &&
                distribution_add(&distribution, 64, 49));
    distribution.maximum = 1000;
    assert_int_equal(distribution_percentile(&distribution, 50), 16);
    assert_int_equal(distribution_percentile(&distribution, 99), 64);
    assert_int_equal(distribution_percentile(&distribution, 99.5), 1000);
    for (uint64_t value = 2000; value < 2000 + 2 * MEASURE_MAX_BUCKETS; value++)
        assert_true(distribution_add(&distribution, value, 1));
    assert_int_equal(distribution.count, MEASURE_MAX_BUCKETS);
    assert_int_equal(distribution_percentile(&distribution, 100), 1999 + 2 * MEASURE_MAX_BUCKETS);
    free(distribution.buckets);
}

static void all_tables_share_one_copy_of_a_stack(void **state) {
    (void)state;
    struct snapshot *snapshot = snapshot_new();
    add_samples(snapshot, 1, 1, 1);
    assert_true(snapshot_add_stack(snapshot, &(struct stack_key){.type = "T", .frames = frames, .depth = 2}, 1, 1));
    assert_ptr_equal(snapshot->stacks->key.frames, snapshot->tables->rows->key.frames);
    snapshot_free(snapshot);
}

static void a_table_survives_its_file_and_no_part_of_the_file_passes(void **state) {
    (void)state;
    struct snapshot *snapshot = snapshot_new();
    add_samples(snapshot, 3, 2, 40);
    add_point(snapshot, 1, 2);
    char *json = snapshots_json(snapshot);
    struct problem problem;
    struct snapshot *again = profile_parse(json, strlen(json), &problem);
    assert_non_null(again);
    char *json_again = snapshots_json(again);
    assert_string_equal(json_again, json);
    assert_null(again->unknown_keys);
    for (size_t size = 0; size < strlen(json) - strlen("}\n"); size++)
        assert_null(profile_parse(json, size, &problem));
    free(json_again);
    free(json);
    snapshot_free(again);
    snapshot_free(snapshot);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_window_subtracts_counters_and_keeps_gauges),
        cmocka_unit_test(percentiles_follow_the_counts_and_never_pass_the_maximum),
        cmocka_unit_test(all_tables_share_one_copy_of_a_stack),
        cmocka_unit_test(a_table_survives_its_file_and_no_part_of_the_file_passes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
