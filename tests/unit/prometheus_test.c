#include "runtime/formats/prometheus.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static void add(struct snapshot *snapshot, const char *method, uint64_t bytes) {
    struct row_key key = {.type = snapshot_intern(snapshot, "T"), .site = {snapshot_intern(snapshot, method), 1}};
    assert_true(snapshot_add(snapshot, &key, (struct totals){.objects = 1, .bytes = bytes}, NULL, 0));
}

// Frees the snapshot.
static void assert_shows(struct snapshot *snapshot, struct prometheus_series *series, const char *expected) {
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    assert_true(prometheus_write(out, snapshot, series));
    assert_int_equal(fclose(out), 0);
    assert_non_null(strstr(text, expected));
    free(text);
    snapshot_free(snapshot);
}

static void names_stay_text_and_counters_never_fall(void **state) {
    (void)state;
    struct prometheus_series series = {0};
    assert_shows(snapshot_new(), &series, "\njtally_allocated_bytes_total 0\n");
    for (uint64_t bytes = 48; bytes >= 32; bytes -= 16) {
        struct snapshot *snapshot = snapshot_new();
        add(snapshot, "a\"} 1\nb\\", bytes);
        assert_shows(snapshot, &series, "\njtally_location_bytes_total{location=\"a\\\"} 1\\\\u000ab\\\\\"} 48\n");
    }
    prometheus_forget(&series);
}

static void the_series_are_bounded_and_the_largest_stay(void **state) {
    (void)state;
    struct prometheus_series series = {0};
    for (int count = 1; count <= 300; count++) {
        struct snapshot *snapshot = snapshot_new();
        add(snapshot, "Big.method", 1000000);
        for (int i = 1; i <= count; i++) {
            char method[32];
            snprintf(method, sizeof method, "Small.method%d", i);
            add(snapshot, method, (uint64_t)i);
        }
        assert_shows(snapshot, &series, "{location=\"Big.method\"} 1000000\n");
        assert_int_equal(series.count, count < PROMETHEUS_MOST_LOCATIONS ? count + 1 : PROMETHEUS_MOST_LOCATIONS);
    }
    prometheus_forget(&series);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_stay_text_and_counters_never_fall),
        cmocka_unit_test(the_series_are_bounded_and_the_largest_stay),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
