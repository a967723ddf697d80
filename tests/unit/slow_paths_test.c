// A report mentions the slow paths only when they have taken a large share of the CPU time.
#include "runtime/base/clock.h"
#include "runtime/counting/slow_paths.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum {
    MILLISECOND = 1000000
};

static void take_slow_paths(enum slow_path kind, int count, uint64_t ns_each) {
    for (int i = 0; i < count; i++) {
        uint64_t begun = slow_paths_begin(kind);
        // Only the slow_paths that are timed need to take any time.
        while (begun && clock_ns(CLOCK_THREAD_CPUTIME_ID) < begun + ns_each) {
        }
        slow_paths_end(begun);
    }
}

static void brief_slow_paths_go_unmentioned(void **state) {
    (void)state;
    struct snapshot *snapshot = snapshot_new();
    slow_paths_reset();
    take_slow_paths(SLOW_PATH_COUNT, 100, 0);
    assert_true(slow_paths_describe(snapshot));
    assert_null(snapshot->notes);
    snapshot_free(snapshot);
}

static void long_slow_paths_are_noted_with_their_counts(void **state) {
    (void)state;
    struct snapshot *snapshot = snapshot_new();
    slow_paths_reset();
    take_slow_paths(SLOW_PATH_WALK, 1200, MILLISECOND);
    take_slow_paths(SLOW_PATH_RENAME, 3, 0);
    assert_true(slow_paths_describe(snapshot));
    assert_non_null(strstr(snapshot->notes->text, "0 counts in C, 1,200 stack walks, 0 JNI objects, 3 thread renames"));
    snapshot_free(snapshot);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(brief_slow_paths_go_unmentioned),
                                       cmocka_unit_test(long_slow_paths_are_noted_with_their_counts)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
