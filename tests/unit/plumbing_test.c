// Arrays, units, patterns, nearest words, spelling and output files.
#include "runtime/base/array.h"
#include "runtime/base/nearest.h"
#include "runtime/base/outfile.h"
#include "runtime/base/pattern.h"
#include "runtime/base/spelling.h"
#include "runtime/base/units.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#define REFUSED 987654321

static uint64_t parsed(bool (*parse)(const char *, uint64_t *), const char *text) {
    uint64_t value;
    return parse(text, &value) ? value : REFUSED;
}

static void reads_units_as_people_type_them(void **state) {
    (void)state;
    assert_int_equal(parsed(units_parse_size, " 512 K "), 524288);
    assert_int_equal(parsed(units_parse_size, "1.5MiB"), 1572864);
    assert_int_equal(parsed(units_parse_count, "1,000,000"), 1000000);
    assert_int_equal(parsed(units_parse_count, "18446744073709551615"), UINT64_MAX);
    assert_int_equal(parsed(units_parse_duration, "10us"), 10000);
    assert_int_equal(parsed(units_parse_duration, "250"), 250000000);
    assert_int_equal(parsed(units_parse_duration, ".5S"), 500000000);
    assert_int_equal(parsed(units_parse_duration, "0.03333333333333333m"), 2000000000);
    const char *bad[] = {
        "", "k", "-1", "1,5k", "0,500k", "1.5", "1.", "1e3", "1 2", "12x", "18446744073709551616", "16777216t"};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        assert_int_equal(parsed(units_parse_size, bad[i]), REFUSED);
    assert_int_equal(parsed(units_parse_count, "1.000"), REFUSED);
}

static void patterns_search_match_and_point_at_faults(void **state) {
    (void)state;
    struct problem problem;
    struct pattern *pattern = pattern_compile("a|ab", &problem);
    assert_true(pattern_search(pattern, "x\xff"
                                        "ax"));
    assert_true(pattern_matches(pattern, "ab"));
    assert_false(pattern_matches(pattern, "abc"));
    pattern_free(pattern);
    assert_null(pattern_compile("\xc3\xa9)x", &problem));
    assert_non_null(strstr(problem.text, "\n  \xc3\xa9)x\n   ^"));
}

static void finds_the_nearest_word(void **state) {
    (void)state;
    struct nearest nearest = {.word = "REPROT"};
    nearest_offer(&nearest, "run");
    nearest_offer(&nearest, "report");
    nearest_offer(&nearest, "export");
    assert_string_equal(nearest.best, "report");
}

static void spells_numbers_and_truncates_shares(void **state) {
    (void)state;
    assert_string_equal(spell_number(999).text, "999");
    assert_string_equal(spell_number(UINT64_MAX).text, "18,446,744,073,709,551,615");
    assert_string_equal(spell_share(2000, 3000).text, "2,000 (66.66%)");
    assert_string_equal(spell_share(0, 3).text, "0");
    assert_string_equal(spell_share(UINT64_MAX, UINT64_MAX).text, "18,446,744,073,709,551,615 (100.00%)");
}

static void replaces_a_file_only_at_commit(void **state) {
    (void)state;
    char folder[] = "/tmp/jtally-test.XXXXXX";
    assert_int_equal(chdir(mkdtemp(folder)), 0);
    assert_int_equal(symlink("real", "link"), 0);
    struct outfile file;
    struct stat status;
    assert_true(outfile_open(&file, "link"));
    fputs("one", file.stream);
    assert_int_equal(stat("real", &status), -1);
    assert_true(outfile_commit(&file));
    assert_int_equal(chmod("real", 0640), 0);

    assert_true(outfile_open(&file, "link"));
    fputs("abandoned", file.stream);
    outfile_discard(&file);
    assert_int_equal(stat("real", &status), 0);
    assert_int_equal(status.st_size, 3);

    assert_true(outfile_open(&file, "link") && outfile_commit(&file));
    assert_int_equal(stat("real", &status), 0);
    assert_int_equal(status.st_size, 0);
    assert_int_equal(status.st_mode & 0777, 0640);

    assert_false(outfile_open(&file, "."));
    assert_int_equal(errno, EISDIR);
    assert_false(outfile_open(&file, "missing/file"));
    assert_int_equal(errno, ENOENT);
    assert_int_equal(mkfifo("pipe", 0600), 0);
    assert_false(outfile_open(&file, "pipe"));
    // Removing the folder fails if a temporary file was left.
    assert_int_equal(unlink("pipe") | unlink("link") | unlink("real") | chdir("/") | rmdir(folder), 0);
}

static void arrays_grow_shrink_and_report_failure(void **state) {
    (void)state;
    uint64_t *items = NULL;
    size_t count = 0;
    for (uint64_t i = 0; i < 5000; i++)
        assert_true(ARRAY_APPEND(items, count, i + 1));
    assert_false(ARRAY_RESIZE(items, count, SIZE_MAX));
    assert_int_equal(count, 5000);
    assert_true(ARRAY_RESIZE(items, count, 97) && ARRAY_RESIZE(items, count, 300));
    for (size_t i = 0; i < 300; i++)
        assert_int_equal(items[i], i < 97 ? i + 1 : 0);
    assert_true(ARRAY_RESIZE(items, count, 0));
    assert_null(items);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_units_as_people_type_them), cmocka_unit_test(patterns_search_match_and_point_at_faults),
        cmocka_unit_test(finds_the_nearest_word),          cmocka_unit_test(spells_numbers_and_truncates_shares),
        cmocka_unit_test(replaces_a_file_only_at_commit),  cmocka_unit_test(arrays_grow_shrink_and_report_failure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
