#include "runtime/options/output_paths.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

// In `expected`, P stands for the process id.
static void assert_path(bool per_process, const char *pattern, uint64_t number, const char *expected) {
    struct output_paths paths = {
        .options = &(struct options){.directory = "/#%p"}, .start = 86400 + 61, .per_process = per_process};
    char wanted[128];
    int before = (int)strcspn(expected, "P");
    if (expected[before])
        snprintf(wanted, sizeof wanted, "%.*s%d%s", before, expected, getpid(), expected + before + 1);
    char *path = output_paths_expand_report(&paths, pattern, number);
    assert_string_equal(path, expected[before] ? wanted : expected);
    free(path);
}

static void numbers_the_last_run_of_hashes(void **state) {
    (void)state;
    assert_path(false, "/#/r###.txt", 7, "/#/r007.txt");
    assert_path(false, "/##", 1234, "/34");
    assert_path(false, "r.txt", 1, "/#%p/r.txt");
}

static void fills_in_process_and_time(void **state) {
    (void)state;
    assert_path(false, "/%p-%t", 1, "/P-1970-01-02_00-01-01");
    assert_path(false, "/%%p%x%", 1, "/%p%x%");
}

static void keeps_later_jvms_apart(void **state) {
    (void)state;
    assert_path(true, "/a.b/r#.txt", 1, "/a.b/r1-P.txt");
    assert_path(true, "/a.b/.r", 1, "/a.b/.r-P");
    assert_path(true, "/%p/r.txt", 1, "/P/r.txt");
    assert_path(true, "/dev/null", 1, "/dev/null");
    assert_path(true, "/dev/shm/r", 1, "/dev/shm/r-P");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_the_last_run_of_hashes),
        cmocka_unit_test(fills_in_process_and_time),
        cmocka_unit_test(keeps_later_jvms_apart),
    };
    setenv("TZ", "UTC", 1);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
