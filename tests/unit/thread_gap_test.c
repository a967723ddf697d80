// From a thread's figures to estimated rows and blind spots, and those through the formats and a window.
#include "runtime/formats/profile.h"
#include "runtime/formats/prometheus.h"
#include "runtime/formats/text.h"
#include "runtime/model/blind_spots.h"
#include "runtime/model/estimates.h"
#include "runtime/model/window.h"
#include "runtime/sampling/thread_gap.h"
#include "tools/analysis/blind_choice.h"
#include "tools/analysis/load.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define MB (1ULL << 20)
#define INTERVAL MB
#define SIZE 16
#define UNSEEN (5 * INTERVAL)

static const struct row_key loop = {.type = "T", .site = {"app.loop", 7}};
static const char *running[] = {"app.loop"};
static const struct gap_setting sampling = {.interval = INTERVAL}, not_sampling = {0};

static struct thread_gap in_loop(uint64_t jvm, uint64_t counted, unsigned loop_samples, unsigned other_samples) {
    struct thread_gap gap = {jvm, counted, .old = {running, 1, {.site = {"app.loop", 0}}, true}};
    for (unsigned i = 0; i < loop_samples + other_samples; i++)
        assert_true(thread_gap_add_sample(&gap, i < loop_samples ? &loop : NULL, SIZE, INTERVAL));
    return gap;
}

static struct snapshot *settled(struct thread_gap gap, struct gap_setting setting) {
    struct snapshot *sum = snapshot_new(), *result = snapshot_new();
    assert_true(thread_gap_settle(&gap, &setting, sum) && thread_gap_finish(sum, &setting, result));
    snapshot_free(sum);
    snapshot_free(gap.uncounted);
    result->facts = (struct snapshot_facts){.pid = 1, .attached = true, .jvm_bytes = gap.jvm_bytes};
    return result;
}

// In whole megabytes. Frees the snapshot.
static void expect(struct snapshot *snapshot, uint64_t estimated, uint64_t of_loop, uint64_t of_jvm) {
    assert_int_equal(estimates_of(snapshot).totals.bytes / MB, estimated);
    assert_int_equal((blind_spots_bytes(snapshot, "app.loop") + MB / 2) / MB, of_loop);
    assert_int_equal((blind_spots_bytes(snapshot, BLIND_JVM) + MB / 2) / MB, of_jvm);
    snapshot_free(snapshot);
}

static void the_gap_gives_the_size_where_samples_agree(void **state) {
    (void)state;
    expect(settled(in_loop(150 * MB, 50 * MB, 90, 50), sampling), 100, UNSEEN / MB, 0);
    expect(settled(in_loop(150 * MB, 50 * MB, 112, 50), sampling), 100, UNSEEN / MB, 0);
}

static void what_the_jit_removed_hides_nothing(void **state) {
    (void)state;
    expect(settled(in_loop(100 * MB, 900 * MB, 90, 5), sampling), 90, UNSEEN / MB, 0);
    expect(settled(in_loop(100 * MB, 900 * MB, 0, 0), not_sampling), 0, 100, 0);
}

static void the_jvms_own_objects_go_to_no_line(void **state) {
    (void)state;
    expect(settled(in_loop(500 * MB, 0, 10, 490), sampling), 10, 490 + UNSEEN / MB, 490);
    expect(settled(in_loop(500 * MB, 0, 0, 500), sampling), 0, 500, 500);
    expect(settled(in_loop(3 * MB, 0, 0, 0), (struct gap_setting){.classes_loaded = 1000}), 0, 3, 0);
    struct snapshot *at_start = settled((struct thread_gap){.jvm_bytes = 3 * MB}, not_sampling);
    assert_null(at_start->blind_spots);
    snapshot_free(at_start);
}

static void code_that_the_options_leave_out_is_not_estimated(void **state) {
    (void)state;
    expect(settled(in_loop(100 * MB, 0, 0, 0), (struct gap_setting){.leaves_out_code = true}), 0, 100, 0);
}

static void unlikely_code_needs_a_gap_to_be_suspected(void **state) {
    (void)state;
    for (uint64_t gap = 0; gap <= MB; gap += MB) {
        struct snapshot *snapshot = settled((struct thread_gap){.jvm_bytes = 9 * MB + gap, .counted_bytes = 9 * MB},
                                            (struct gap_setting){.has_unlikely_code = true});
        assert_int_equal(blind_spots_bytes(snapshot, BLIND_LISTED), gap);
        snapshot_free(snapshot);
    }
}

static void a_gap_that_the_sampler_missed_is_a_guess(void **state) {
    (void)state;
    struct snapshot *snapshot = settled(in_loop(3 * MB, 0, 0, 0), sampling);
    assert_true(estimates_is_guess(snapshot->rows));
    assert_string_equal(snapshot->rows->key.site.method, "app.loop");
    expect(snapshot, 3, 3, 0);
}

static void a_window_takes_an_estimate_that_shrank(void **state) {
    (void)state;
    struct snapshot *earlier = settled(in_loop(100 * MB, 0, 100, 0), sampling);
    struct snapshot *later = settled(in_loop(102 * MB, 900 * MB, 95, 0), sampling);
    struct problem problem;
    struct snapshot *window = window_between(earlier, later, &problem);
    assert_non_null(window);
    expect(window, 0, 2, 0);
    snapshot_free(earlier);
    snapshot_free(later);
}

static void the_formats_keep_estimates_apart(void **state) {
    (void)state;
    struct snapshot *snapshot = settled(in_loop(100 * MB, 0, 100, 0), sampling);
    assert_true(snapshot_add(snapshot, &(struct row_key){.type = "T", .site = {"app.other", 9}},
                             (struct totals){MB / SIZE, MB}, NULL, 0));
    for (int as_text = 0; as_text < 2; as_text++) {
        char *text = NULL;
        size_t size = 0;
        FILE *out = open_memstream(&text, &size);
        assert_true(as_text ? text_write_report(out, snapshot, NULL, &TEXT_DEFAULT_STYLE)
                            : profile_write(out, snapshot));
        fclose(out);
        struct problem problem;
        struct snapshot *again = load_parse(text, size, &problem);
        assert_non_null(again);
        assert_int_equal(snapshot_totals(again).bytes, 101 * MB);
        assert_int_equal(estimates_of(again).bytes.value, 100 * MB);
        assert_int_equal(measure_margin(estimates_of(again).bytes), measure_margin(estimates_of(snapshot).bytes));
        assert_int_equal(blind_spots_bytes(again, BLIND_ALL_CODE), UNSEEN);
        snapshot_free(again);
        free(text);
    }
    snapshot_free(snapshot);
}

static void metrics_say_what_is_estimated(void **state) {
    (void)state;
    struct snapshot *snapshot = settled(in_loop(100 * MB, 0, 100, 0), sampling);
    struct prometheus_series series = {0};
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    assert_true(prometheus_write(out, snapshot, &series));
    fclose(out);
    assert_non_null(strstr(text, "\njtally_allocated_bytes_total 104857600\n"));
    assert_non_null(strstr(text, "\njtally_location_estimated_bytes_total{location=\"app.loop\"} 104857600\n"));
    assert_null(strstr(text, "exactly"));
    free(text);
    prometheus_forget(&series);
    snapshot_free(snapshot);
}

static void a_pattern_for_lines_names_their_methods(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"a.f:12", "a.f"}, {"(?:a.f:1|b.g:2)$", "(?:a.f|b.g)$"}, {"a.f:1[0-9]", NULL}, {"a.f:\\d+", NULL}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char *plain = blind_choice_without_lines(cases[i][0]);
        assert_string_equal(plain ? plain : "any", cases[i][1] ? cases[i][1] : "any");
        free(plain);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_gap_gives_the_size_where_samples_agree),
        cmocka_unit_test(what_the_jit_removed_hides_nothing),
        cmocka_unit_test(the_jvms_own_objects_go_to_no_line),
        cmocka_unit_test(code_that_the_options_leave_out_is_not_estimated),
        cmocka_unit_test(unlikely_code_needs_a_gap_to_be_suspected),
        cmocka_unit_test(a_gap_that_the_sampler_missed_is_a_guess),
        cmocka_unit_test(a_window_takes_an_estimate_that_shrank),
        cmocka_unit_test(the_formats_keep_estimates_apart),
        cmocka_unit_test(metrics_say_what_is_estimated),
        cmocka_unit_test(a_pattern_for_lines_names_their_methods),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
