// Fails each allocation in turn of what the agent does at a dump: the result is a refusal or the right text.
#include "runtime/formats/profile.h"
#include "runtime/formats/timeline_json.h"
#include "tests/unit/support/snapshots.h"

#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

// The linker sends the program's calls here; see tests/unit/rules.mk.
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size);
void *__wrap_malloc(size_t size);
void *__wrap_calloc(size_t count, size_t size);
void *__wrap_realloc(void *block, size_t size);

static long until_failure;

static void *refuse(void) {
    errno = ENOMEM;
    return NULL;
}

void *__wrap_malloc(size_t size) {
    return --until_failure ? __real_malloc(size) : refuse();
}

void *__wrap_calloc(size_t count, size_t size) {
    return --until_failure ? __real_calloc(count, size) : refuse();
}

void *__wrap_realloc(void *block, size_t size) {
    return --until_failure ? __real_realloc(block, size) : refuse();
}

static char *dump(const struct snapshot *source) {
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    struct snapshot *total = snapshot_new();
    bool whole = total && snapshot_merge(total, source, "1@host", true);
    struct snapshot *last = whole ? snapshot_subtract(total, source) : NULL;
    whole = last && text_write_report(out, total, last, &TEXT_DEFAULT_STYLE) && profile_write(out, total);
    fclose(out);
    snapshot_free(last);
    snapshot_free(total);
    if (whole)
        return text;
    free(text);
    return NULL;
}

// Returns how many times it refused.
static long fail_each_allocation(char *(*write)(const struct snapshot *), const struct snapshot *source) {
    char *expected = write(source);
    long refusals = 0;
    for (long failing = 1; until_failure <= 0; failing++) {
        until_failure = failing;
        char *text = write(source);
        if (text)
            assert_string_equal(text, expected);
        refusals += !text;
        free(text);
    }
    until_failure = 0;
    free(expected);
    return refusals;
}

static void running_out_of_memory_never_gives_a_wrong_report(void **state) {
    (void)state;
    struct snapshot *source = snapshots_random(5, 15);
    struct measure_table *table = snapshot_declare(source, "made_up", &(struct measure){.name = "count"}, 1);
    struct table_key key = {.frames = &(struct place){"a.B.run", 1}, .depth = 1};
    assert_true(distribution_add(&measure_table_add(table, &key, &(struct figure){5, 1})->distribution, 8, 5));
    assert_true(measure_table_add_fact(table, &(struct measure){.name = "source"}, 0, "a test"));
    assert_true(fail_each_allocation(dump, source) > 100);
    snapshot_free(source);
}

static char *timeline_json(const struct snapshot *source) {
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    bool whole = timeline_write_json(out, source->timeline);
    fclose(out);
    if (whole)
        return text;
    free(text);
    return NULL;
}

static void running_out_of_memory_never_cuts_a_name_in_the_timeline(void **state) {
    (void)state;
    struct snapshot *source = snapshot_new();
    source->timeline = timeline_new(0, 1);
    struct place location = {"a.name.that.is.longer.than.the.first.buffer.of.JsonC.run", 1};
    timeline_add(source->timeline, location, "main", (struct totals){1, 16});
    assert_true(timeline_close_slice(source->timeline, 1, NULL));
    assert_true(fail_each_allocation(timeline_json, source) > 0);
    snapshot_free(source);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(running_out_of_memory_never_gives_a_wrong_report),
        cmocka_unit_test(running_out_of_memory_never_cuts_a_name_in_the_timeline),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
