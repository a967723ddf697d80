#include "tests/unit/support/snapshots.h"
#include "tools/analysis/changes.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static struct changes changes_between(const struct snapshot *before, const struct snapshot *after, bool by_objects) {
    struct measured measured = {&measured_allocation, by_objects ? MEASURED_OBJECTS : MEASURED_BYTES};
    return changes_of(&(struct changes_request){.before = {before, measured, 0}, .after = {after, measured, 0}});
}

// Each argument lists LINE:OBJECTS for one method and type. The result lists LINE:BEFORE>AFTER.
static void assert_blames(const char *before, const char *after, const char *expected) {
    struct snapshot *snapshots[] = {snapshot_new(), snapshot_new()};
    for (int side = 0; side < 2; side++) {
        for (char *at = (char *)(side ? after : before); *at;) {
            uint32_t line = (uint32_t)strtoul(at, &at, 10);
            uint64_t objects = strtoul(at + 1, &at, 10);
            snapshots_add(snapshots[side], "T", "m", line, objects, objects * 16);
        }
    }
    struct changes changes = changes_between(snapshots[0], snapshots[1], false);
    char blamed[256] = "";
    for (size_t i = 0; changes.count && i < changes.items->line_count; i++) {
        const struct line_change *line = &changes.items->lines[i];
        sprintf(blamed + strlen(blamed), "%s%u:%d>%d", i ? " " : "", line->line, (int)line->before.values[1],
                (int)line->after.values[1]);
    }
    assert_string_equal(blamed, expected);
    changes_free(&changes);
    snapshot_free(snapshots[0]);
    snapshot_free(snapshots[1]);
}

static void moved_code_is_no_change(void **state) {
    (void)state;
    assert_blames("10:5 11:7", "21:5 20:7", "");
    assert_blames("10:5 11:7", "10:12", "");
}

static void the_new_line_is_named_even_where_old_code_stood(void **state) {
    (void)state;
    assert_blames("10:1000000", "10:1 11:1000000", "10:0>1");
    assert_blames("10:1000000", "13:1000001", "13:1000000>1000001");
    assert_blames("10:1 20:1", "10:1 15:1 20:1", "15:0>1");
    assert_blames("10:5 20:9", "12:6 22:12", "22:9>12 12:5>6");
    assert_blames("10:5 20:9", "20:5", "20:9>0");
}

static void lines_that_cannot_be_told_apart_are_all_named(void **state) {
    (void)state;
    assert_blames("10:1", "12:1 15:1", "12:0>1 15:0>1 10:1>0");
}

static void changes_come_largest_first_in_either_measure(void **state) {
    (void)state;
    struct snapshot *before = snapshot_new();
    struct snapshot *after = snapshot_new();
    snapshots_add(before, "Gone", "m", 1, 1, 900);
    snapshots_add(before, "Fewer", "m", 1, 60, 600);
    snapshots_add(after, "Fewer", "m", 1, 10, 100);
    snapshots_add(before, "long[]", "m", 1, 1, 16);
    snapshots_add(after, "long[]", "m", 1, 1, 24);
    snapshots_add(after, "Fresh", "m", 1, 2, 32);
    const char *kinds[2][4] = {{"went", "shrank", "appeared", "grew"}, {"shrank", "appeared", "went", "grew"}};
    for (size_t by_objects = 0; by_objects < 2; by_objects++) {
        struct changes changes = changes_between(before, after, by_objects);
        assert_int_equal(changes.count, 4);
        for (size_t i = 0; i < changes.count; i++)
            assert_string_equal(changes_kind(changes.items[i].before, changes.items[i].after, by_objects),
                                kinds[by_objects][i]);
        changes_free(&changes);
    }
    snapshot_free(before);
    snapshot_free(after);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(moved_code_is_no_change),
        cmocka_unit_test(the_new_line_is_named_even_where_old_code_stood),
        cmocka_unit_test(lines_that_cannot_be_told_apart_are_all_named),
        cmocka_unit_test(changes_come_largest_first_in_either_measure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
