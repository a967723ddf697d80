#include "runtime/formats/profile.h"
#include "tests/unit/support/snapshots.h"
#include "tools/analysis/call_paths.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static void assert_same_profile(struct snapshot *a, struct snapshot *b) {
    char *first = snapshots_json(a);
    char *second = snapshots_json(b);
    assert_string_equal(first, second);
    free(first);
    free(second);
}

static void equal_keys_share_a_row_and_names_become_utf8(void **state) {
    (void)state;
    struct snapshot *snapshot = snapshot_new();
    snapshots_add(snapshot, "A\xed\xa0\xbd", "m", 1, 1, 16);
    snapshots_add(snapshot, "A???", "m", 1, UINT64_MAX, 32);
    assert_int_equal(HASH_COUNT(snapshot->rows), 1);
    assert_string_equal(snapshot->rows->key.type, "A???");
    assert_int_equal(snapshot->rows->totals.bytes, 48);
    assert_int_equal(snapshot->rows->totals.objects, UINT64_MAX);
    snapshot_free(snapshot);
}

static void subtraction_never_goes_below_zero(void **state) {
    (void)state;
    struct snapshot *earlier = snapshot_new();
    struct snapshot *now = snapshot_new();
    struct row_key array = {.type = "int[]", .site = {"m", 1}};
    assert_true(snapshot_add(earlier, &array, (struct totals){3, 48}, (uint64_t[]){1, 2}, 2));
    assert_true(snapshot_add(now, &array, (struct totals){8, 160}, (uint64_t[]){1, 3, 4}, 3));
    snapshots_add(earlier, "Shrunk", "m", 2, 5, 80);
    snapshots_add(now, "Shrunk", "m", 2, 4, 64);
    snapshots_add(now, "New", "m", 3, 1, 16);
    earlier->facts = (struct snapshot_facts){.duration_ms = 10, .jvm_bytes = 100};
    now->facts = (struct snapshot_facts){.duration_ms = 25, .jvm_bytes = 90};
    struct snapshot *last = snapshot_subtract(now, earlier);
    assert_int_equal(HASH_COUNT(last->rows), 2);
    assert_int_equal(snapshot_totals(last).bytes, 128);
    assert_memory_equal(snapshot_find(last, &array)->histogram, ((uint64_t[]){0, 1, 4}), 3 * sizeof(uint64_t));
    assert_int_equal(last->facts.duration_ms, 15);
    assert_int_equal(last->facts.jvm_bytes, 0);
    snapshot_free(last);
    snapshot_free(now);
    snapshot_free(earlier);
}

static void merging_is_exact_and_drops_histograms_with_other_bounds(void **state) {
    (void)state;
    struct snapshot *one = snapshots_random(1, 50);
    struct snapshot *sum = snapshot_new();
    assert_true(snapshot_merge(sum, one, "a", false) && snapshot_merge(sum, one, "b", false));
    assert_int_equal(HASH_COUNT(sum->rows), HASH_COUNT(one->rows));
    assert_int_equal(snapshot_totals(sum).bytes, 2 * snapshot_totals(one).bytes);
    assert_int_equal(sum->facts.jvm_bytes, 2 * one->facts.jvm_bytes);
    assert_int_equal(HASH_COUNT(sum->processes), 2);
    assert_non_null(sum->bounds);
    one->bounds->bounds[0]++;
    assert_true(snapshot_merge(sum, one, "c", true));
    assert_int_equal(HASH_COUNT(sum->rows), 2 * HASH_COUNT(one->rows));
    assert_int_equal(HASH_COUNT(sum->notes), 2);
    for (const struct row *row = sum->rows; row; row = row->hh.next)
        assert_int_equal(row->buckets, 0);
    snapshot_free(sum);
    snapshot_free(one);
}

static void profiles_round_trip(void **state) {
    (void)state;
    for (unsigned seed = 0; seed < 30; seed++) {
        struct snapshot *written = snapshots_random(seed, (int)seed * 3);
        char *json = snapshots_json(written);
        struct problem problem;
        struct snapshot *read = profile_parse(json, strlen(json), &problem);
        assert_non_null(read);
        assert_same_profile(written, read);
        free(json);
        snapshot_free(read);
        snapshot_free(written);
    }
}

static void every_prefix_of_a_profile_is_called_truncated(void **state) {
    (void)state;
    struct snapshot *snapshot = snapshots_random(2, 5);
    char *json = snapshots_json(snapshot);
    for (size_t size = 0; size < strlen(json) - 1; size++) {
        struct problem problem;
        assert_null(profile_parse(json, size, &problem));
        assert_non_null(strstr(problem.text, "truncated"));
    }
    free(json);
    snapshot_free(snapshot);
}

static void add_up(const struct call_path *path, void *sum) {
    totals_add(sum, path->totals);
}

static void stacks_divide_totals_without_changing_them(void **state) {
    (void)state;
    for (unsigned seed = 0; seed < 30; seed++) {
        struct snapshot *snapshot = snapshots_random(seed, 100);
        struct totals sum = {0};
        call_paths_walk(snapshot, add_up, &sum);
        assert_int_equal(sum.objects, snapshot_totals(snapshot).objects);
        assert_int_equal(sum.bytes, snapshot_totals(snapshot).bytes);
        snapshot_free(snapshot);
    }
}

struct path_census {
    size_t paths;
    uint64_t bytes, borrowed_bytes, borrowed_by_heavy_callers;
};

enum {
    CALLERS = 1000,
    HEAVY_CALLERS = 100,
};

static void take_census(const struct call_path *path, void *context) {
    struct path_census *census = context;
    bool borrowed = path->key->site.line > 1;
    census->paths++;
    census->bytes += path->totals.bytes;
    census->borrowed_bytes += borrowed ? path->totals.bytes : 0;
    census->borrowed_by_heavy_callers += borrowed && path->frames[0].line <= HEAVY_CALLERS ? path->totals.bytes : 0;
}

// One method is called from many lines, a tenth of which have half of the weight. It has as many unsampled rows.
static void rows_that_share_stacks_make_few_paths_and_keep_the_shares(void **state) {
    (void)state;
    for (uint64_t objects = 1; objects <= 10000; objects *= 100) {
        struct snapshot *snapshot = snapshot_new();
        for (uint32_t line = 1; line <= CALLERS; line++) {
            struct place frames[] = {{"app.Hub.make", 1}, {"app.Main.run", line}};
            struct stack_key stack = {.type = "app.Item", .frames = frames, .depth = 2};
            assert_true(snapshot_add_stack(snapshot, &stack, 1, line <= HEAVY_CALLERS ? 9000 : 1000));
            struct row_key key = {.type = "app.Item", .site = {"app.Hub.make", line}};
            assert_true(snapshot_add(snapshot, &key, (struct totals){objects, 16 * objects}, NULL, 0));
        }
        struct path_census census = {0};
        call_paths_walk(snapshot, take_census, &census);
        assert_in_range(census.paths, CALLERS, (CALL_PATHS_PER_ROW + 2) * CALLERS);
        assert_int_equal(census.bytes, snapshot_totals(snapshot).bytes);
        assert_in_range(100 * census.borrowed_by_heavy_callers / census.borrowed_bytes, 47, 53);
        snapshot_free(snapshot);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_keys_share_a_row_and_names_become_utf8),
        cmocka_unit_test(subtraction_never_goes_below_zero),
        cmocka_unit_test(merging_is_exact_and_drops_histograms_with_other_bounds),
        cmocka_unit_test(profiles_round_trip),
        cmocka_unit_test(every_prefix_of_a_profile_is_called_truncated),
        cmocka_unit_test(stacks_divide_totals_without_changing_them),
        cmocka_unit_test(rows_that_share_stacks_make_few_paths_and_keep_the_shares),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
