// The bounded stores of CPU time, and what the commands make of them.
#include "runtime/cpu/counter_series.h"
#include "runtime/cpu/cpu_slices.h"
#include "tools/analysis/line_costs.h"
#include "tools/export/formats.h"
#include "tools/findings/findings.h"

#include <stdlib.h>
#include <string.h>

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define SECOND_US UINT64_C(1000000)
#define SAMPLE_NS UINT64_C(10000000)
#define ORIGIN_US (1700000000 * SECOND_US)

static const struct measure measures[] = {
    {.name = CPU_TIME, .unit = MEASURE_NANOSECONDS, .sampled = true},
    {.name = CPU_SAMPLES},
    {.name = "cycles"},
    {.name = "instructions"},
};

static struct snapshot *snapshot;
static struct measure_table *table;
static struct stack_store *stacks;
static struct cpu_slices *slices;

static int set_up(void **state) {
    (void)state;
    snapshot = snapshot_new();
    table = snapshot_declare(snapshot, CPU_TABLE, measures, 4);
    stacks = stack_store_new(4, 100000, false);
    slices = cpu_slices_new(stacks, ORIGIN_US);
    return !measure_table_add_fact(table, &(struct measure){.name = CPU_FACT_PROCESSORS}, 2, NULL);
}

static int tear_down(void **state) {
    (void)state;
    cpu_slices_free(slices);
    stack_store_free(stacks);
    snapshot_free(snapshot);
    return 0;
}

// A library method, called from App.work, called from a line of App.main.
static struct stored_stack *add_samples(const char *leaf, uint32_t main_line, uint64_t samples) {
    const struct frame *frames[] = {
        stack_store_frame(stacks, (struct place){leaf, 1}, FRAME_LIBRARY),
        stack_store_frame(stacks, (struct place){"App.work", 7}, FRAME_PROGRAM),
        stack_store_frame(stacks, (struct place){"App.main", main_line}, FRAME_PROGRAM),
    };
    struct stored_stack *stack = stack_store_find(stacks, (struct stack_trace){NULL, NULL, frames, 3});
    stored_stack_charge(stack, CPU_TIME_INDEX, (struct figure){samples * SAMPLE_NS, 0});
    cpu_slices_add(slices, stack, samples * SAMPLE_NS, samples);
    return stack;
}

static uint64_t sum_of(const struct table_row *rows, size_t measure, const char *location) {
    uint64_t sum = 0;
    for (const struct table_row *row = rows; row; row = row->hh.next)
        if (!location || strcmp(snapshot_location(&row->key.row).method, location) == 0)
            sum += row->figures[measure].value;
    return sum;
}

static void a_long_run_drops_no_time(void **state) {
    (void)state;
    uint32_t line = 0;
    for (uint64_t second = 1; second <= 400; second++) {
        for (int i = 0; i < 200; i++)
            add_samples("java.util.Lib.sort", ++line, 1);
        cpu_slices_close(slices, ORIGIN_US + second * SECOND_US);
    }
    assert_true(stack_store_copy(stacks, table, snapshot) && cpu_slices_copy(slices, table));
    assert_in_range(HASH_COUNT(table->rows), 1000, 100000 / STACK_STORE_OVERHEAD);
    assert_in_range(HASH_COUNT(table->points), CPU_SLICES_MOST, CPU_SLICES_MOST * CPU_SLICES_MOST_STACKS);
    assert_int_equal(sum_of(table->rows, CPU_TIME_INDEX, "App.work"), line * SAMPLE_NS);
    assert_int_equal(sum_of(table->points, CPU_TIME_INDEX, "App.work"), line * SAMPLE_NS);
}

static void the_hot_method_is_that_of_the_best_window(void **state) {
    (void)state;
    // `steady` has most samples in all, but `burst` has 120 of 160 in each of two seconds.
    for (uint64_t second = 1; second <= 20; second++) {
        add_samples("java.util.Lib.steady", 1, 40);
        if (second == 7 || second == 8) {
            add_samples("java.util.Lib.burst", 2, 50);
            add_samples("java.util.Lib.burst", 3, 70);
        }
        cpu_slices_close(slices, ORIGIN_US + second * SECOND_US);
    }
    assert_true(cpu_slices_copy(slices, table));
    struct findings findings;
    findings_collect_cpu(&findings, snapshot, 2000 * SECOND_US, NULL);
    assert_int_equal(findings.count, 1);
    assert_string_equal(findings.items->location.method, "java.util.Lib.burst");
    assert_int_equal(findings.items->start, 6000 * SECOND_US);
    assert_int_equal(findings.items->score, 60); // three quarters of the samples, in a window four fifths full
    assert_int_equal(findings.items->stack[2].line, 3);
    findings_free(&findings);

    struct pattern *exclude = pattern_compile("^java\\.", &(struct problem){0});
    findings_collect_cpu(&findings, snapshot, 2000 * SECOND_US, exclude);
    assert_string_equal(findings.items->location.method, "App.work");
    assert_int_equal(findings.items->score, 80);
    findings_free(&findings);
    pattern_free(exclude);
}

static void too_few_samples_name_nothing(void **state) {
    (void)state;
    for (uint64_t samples = 0; samples <= 49; samples += 49) {
        if (samples) {
            add_samples("java.util.Lib.sort", 1, samples);
            cpu_slices_close(slices, ORIGIN_US + SECOND_US);
            assert_true(cpu_slices_copy(slices, table));
        }
        struct findings findings;
        findings_collect_cpu(&findings, snapshot, 0, NULL);
        assert_int_equal(findings.count, 0);
        assert_non_null(strstr(findings.heading, "too few samples"));
        findings_free(&findings);
    }
}

static void a_long_series_keeps_its_burst_and_its_total(void **state) {
    (void)state;
    static struct counter_series series;
    for (uint64_t i = 0; i <= 3000; i++) {
        uint64_t total = 10 * i + (i > 100 ? 5000 : 0) - (i == 200 ? 15 : 0);
        counter_series_add(&series, (struct counter_reading){ORIGIN_US + 1000 * i, {total}}, 1);
    }
    assert_true(counter_series_copy(&series, 1, table));
    assert_int_equal(sum_of(table->points, CPU_FIRST_COUNTER_INDEX, NULL), 35000);
    const struct table_row *burst = table->points;
    while (burst->figures[CPU_FIRST_COUNTER_INDEX].value < 5000)
        burst = burst->hh.next;
    assert_int_equal(burst->key.start_us, ORIGIN_US + 100000);
    assert_int_equal(burst->key.end_us, ORIGIN_US + 101000);
}

static void the_report_gives_instructions_per_cycle(void **state) {
    (void)state;
    struct stored_stack *stack = add_samples("java.util.Lib.sort", 1, 1);
    stored_stack_charge(stack, CPU_FIRST_COUNTER_INDEX, (struct figure){4000, 0});
    stored_stack_charge(stack, CPU_FIRST_COUNTER_INDEX + 1, (struct figure){7000, 0});
    assert_true(stack_store_copy(stacks, table, snapshot));
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    formats_write_measure(out, snapshot, &(struct export_request){.measured = measured_find(snapshot, "cycles")});
    fclose(out);
    assert_non_null(strstr(text, "Instructions per cycle: 1.75\n"));
    assert_non_null(strstr(text, " 1.75  App.work:7\n"));
    free(text);
}

static void the_collectors_time_goes_by_bytes_and_copies(void **state) {
    (void)state;
    static const struct measure survival[] = {{.name = "live"}, {.name = "survived"}, {.name = "copied"}};
    struct table_key churn = {.row = {.type = "A", .site = {"App.churn", 1}}};
    struct table_key cache = {.row = {.type = "A", .site = {"App.cache", 2}}};
    struct table_key collector = {.row.site = {CPU_COLLECTOR, 0}};
    assert_true(snapshot_add(snapshot, &churn.row, (struct totals){1, 750}, NULL, 0));
    assert_true(snapshot_add(snapshot, &cache.row, (struct totals){1, 250}, NULL, 0));
    assert_non_null(measure_table_add(table, &collector, (struct figure[4]){{8000, 0}}));
    struct line_costs costs = line_costs_of(snapshot);
    assert_string_equal(costs.lines->location.method, "App.churn");
    assert_int_equal(costs.lines->gc_ns, 6000);
    line_costs_free(&costs);

    assert_non_null(measure_table_add(snapshot_declare(snapshot, "survival", survival, 3), &cache,
                                      (struct figure[]){{100, 0}, {200, 0}, {900, 0}}));
    costs = line_costs_of(snapshot);
    assert_string_equal(costs.lines->location.method, "App.cache");
    assert_int_equal(costs.lines->gc_ns, 5000);
    assert_int_equal(costs.lines->survived, 200);
    line_costs_free(&costs);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_long_run_drops_no_time),
        TEST(the_hot_method_is_that_of_the_best_window),
        TEST(too_few_samples_name_nothing),
        TEST(a_long_series_keeps_its_burst_and_its_total),
        TEST(the_report_gives_instructions_per_cycle),
        TEST(the_collectors_time_goes_by_bytes_and_copies),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
