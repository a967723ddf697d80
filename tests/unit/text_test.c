// The folding, sorting and marks of the text report, and reading it back. fixtures/profiles shows the whole layout.
#include "tests/unit/support/snapshots.h"
#include "tools/analysis/load.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static void assert_has(const struct snapshot *snapshot, struct text_style style, const char *expected) {
    char *text = snapshots_text(snapshot, style);
    if (!strstr(text, expected))
        fail_msg("no\n%s\nin\n%s", expected, text);
    free(text);
}

static void an_empty_section_has_one_location(void **state) {
    (void)state;
    struct snapshot *snapshot = snapshot_new();
    snapshots_add(snapshot, "Never", "m", 1, 0, 0);
    snapshot->facts.duration_ms = 3600000000 + 62999;
    assert_has(snapshot, TEXT_DEFAULT_STYLE,
               "for 3,600,062,999 ms (1,000h01m02s)\nAllocated 0 bytes in 0 objects of 0 classes in 1 locations\n=");
    snapshot_free(snapshot);
}

static void two_small_rows_stay_and_three_fold(void **state) {
    (void)state;
    struct snapshot *snapshot = snapshot_new();
    struct text_style style = {.threshold = 1, .size = true};
    snapshots_add(snapshot, "T", "big", 0, 97, 970);
    snapshots_add(snapshot, "T", "a", 0, 1, 10);
    snapshots_add(snapshot, "U", "b", 0, 1, 10);
    snapshots_add(snapshot, "T", "big", 0, 1, 10);
    assert_has(snapshot, style, "\nb: 10 (1.00%) bytes in 1 (1.00%) objects (avg size 10 bytes)\n");
    assert_has(snapshot, style,
               "\ta: 10 (1.00%) bytes in 1 (1.00%) objects\n\n... 1 more below threshold: 10 (1.00%) bytes in 1 "
               "(1.00%) objects (avg size 10 bytes)\n\n");
    snapshots_add(snapshot, "T", "c", 0, 1, 5);
    assert_has(snapshot, style,
               "\n\n... 3 more below threshold: 25 (2.48%) bytes in 3 (2.97%) objects (avg size 8 bytes)\n\nTop");
    style.level = -1;
    assert_has(snapshot, style, "-\n... 2 more below threshold: 1,005 (100.00%)");
    snapshot_free(snapshot);
}

static void without_size_rows_sort_by_objects(void **state) {
    (void)state;
    struct snapshot *snapshot = snapshot_new();
    snapshots_add(snapshot, "T", "heavy", 0, 2, 1001);
    snapshots_add(snapshot, "T", "many", 0, 8, 80);
    assert_has(snapshot, (struct text_style){0}, "Allocated 10 objects of 1 classes in 2 locations\n");
    assert_has(snapshot, (struct text_style){0}, "-\nmany: 8 (80.00%) objects (avg size 10 bytes)\n");
    assert_has(snapshot, (struct text_style){0}, "\nheavy: 2 (20.00%) objects (avg size 501 bytes)\n");
    snapshot_free(snapshot);
}

static void ties_sort_in_utf16_order(void **state) {
    (void)state;
    struct snapshot *snapshot = snapshot_new();
    const char *names[] = {"\xef\xbc\xa1", "\xf0\x9f\x98\x80", "m", "m2"};
    for (size_t i = 0; i < 4; i++)
        snapshots_add(snapshot, "T", names[i], 5, 1, 8);
    assert_has(snapshot, (struct text_style){.lines = true},
               "\tm2:5: 1 (25.00%) objects\n\tm:5: 1 (25.00%) objects\n"
               "\t\xf0\x9f\x98\x80:5: 1 (25.00%) objects\n\t\xef\xbc\xa1:5: 1 (25.00%) objects\n");
    snapshot_free(snapshot);
}

static void the_header_explains_the_difference_either_way(void **state) {
    (void)state;
    struct snapshot *snapshot = snapshot_new();
    snapshots_add(snapshot, "T", "m", 0, 10, 800);
    snapshot->facts.jvm_bytes = 1000;
    assert_has(snapshot, TEXT_DEFAULT_STYLE, "The difference is 200 (20.00%) bytes not seen");
    snapshot->facts.jvm_bytes = 200;
    assert_has(snapshot, TEXT_DEFAULT_STYLE, "The difference is 600 (75.00%) bytes removed by the JIT");
    snapshot_free(snapshot);
}

static void an_unfolded_report_reads_back_to_the_same_text(void **state) {
    (void)state;
    for (unsigned seed = 0; seed < 40; seed++) {
        struct text_style style = {.size = true, .lines = seed % 2};
        struct snapshot *written = snapshots_random(seed, (int)seed * 3);
        char *text = snapshots_text(written, style);
        char *scratch = strdup(text);
        struct problem problem;
        struct snapshot *read = load_parse(scratch, strlen(scratch), &problem);
        if (!read)
            fail_msg("%s in\n%s", problem.text, text);
        assert_has(read, style, text);
        free(scratch);
        free(text);
        snapshot_free(read);
        snapshot_free(written);
    }
}

static void a_truncated_report_is_refused_or_has_every_byte(void **state) {
    (void)state;
    struct snapshot *written = snapshots_random(3, 12);
    char *text = snapshots_text(written, (struct text_style){.threshold = 1, .size = true});
    size_t accepted = 0;
    for (size_t size = 0; size <= strlen(text); size++) {
        char *prefix = strndup(text, size);
        struct problem problem;
        struct snapshot *read = load_parse(prefix, size, &problem);
        if (read) {
            accepted++;
            assert_int_equal(snapshot_totals(read).bytes, snapshot_totals(written).bytes);
            assert_int_equal(snapshot_totals(read).objects, snapshot_totals(written).objects);
        }
        snapshot_free(read);
        free(prefix);
    }
    assert_in_range(accepted, 1, strlen(text) / 10);
    free(text);
    snapshot_free(written);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_empty_section_has_one_location),
        cmocka_unit_test(two_small_rows_stay_and_three_fold),
        cmocka_unit_test(without_size_rows_sort_by_objects),
        cmocka_unit_test(ties_sort_in_utf16_order),
        cmocka_unit_test(the_header_explains_the_difference_either_way),
        cmocka_unit_test(an_unfolded_report_reads_back_to_the_same_text),
        cmocka_unit_test(a_truncated_report_is_refused_or_has_every_byte),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
