// The timeline of a window holds exactly what came after the earlier dump, wherever that fell and whatever was joined.
#include "runtime/model/timeline.h"
#include "tests/unit/support/stress.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define PERIOD 1000

static struct totals add_gains(struct timeline *timeline, const char *method, uint64_t *random) {
    struct totals sum = {0};
    for (uint32_t gains = stress_random(random) % 4; gains > 0; gains--) {
        struct totals gain = {1 + stress_random(random) % 10, 16 + stress_random(random) % 1000};
        timeline_add(timeline, (struct place){method, stress_random(random) % 20}, "main", gain);
        totals_add(&sum, gain);
    }
    return sum;
}

static struct totals add_readings(struct timeline *timeline, uint32_t count, const char *method, uint64_t *random) {
    struct totals sum = {0};
    for (uint32_t i = 0; i < count; i++) {
        totals_add(&sum, add_gains(timeline, method, random));
        assert_true(timeline_close_slice(timeline, timeline_end(timeline) + PERIOD, NULL));
    }
    return sum;
}

static struct totals sum_of(const struct timeline *timeline, const char *method) {
    struct totals sum = {0};
    for (size_t i = 0; i < timeline_slice_count(timeline); i++) {
        const struct timeline_slice *slice = timeline_slice(timeline, i);
        for (const struct timeline_cell *cell = slice->cells; cell < slice->cells + slice->cell_count; cell++) {
            if (!method || strcmp(cell->location->method, method) == 0)
                totals_add(&sum, cell->totals);
        }
    }
    return sum;
}

// A dump closes a slice of its own copy, in the middle of the slice that the agent still has open.
static void check_window(uint64_t seed, uint32_t readings) {
    uint64_t random = seed * 0x9E3779B97F4A7C15U | 1;
    struct timeline *later = timeline_new(0, PERIOD);
    add_readings(later, readings, "before", &random);
    timeline_add_pause(later, (struct timeline_pause){1, 2, 1, 1, 1});
    add_gains(later, "before", &random);
    struct timeline *earlier = timeline_copy(later);
    assert_true(timeline_close_slice(earlier, timeline_end(later) + PERIOD / 2, NULL));
    uint64_t border = timeline_end(earlier);
    timeline_add_pause(later, (struct timeline_pause){border + 5, border + 6, 1, 1, 1});
    struct totals gained = add_readings(later, readings, "after", &random);

    struct timeline *window = timeline_since(later, earlier);
    assert_int_equal(sum_of(window, NULL).objects, gained.objects);
    assert_int_equal(sum_of(window, NULL).bytes, gained.bytes);
    assert_int_equal(sum_of(window, "before").bytes, 0);
    assert_int_equal(timeline_clock(window)->origin, border);
    assert_int_equal(timeline_end(window), timeline_end(later) - border);
    assert_int_equal(timeline_pause_count(window), 1);
    assert_int_equal(timeline_pause(window, 0)->start, 5);
    timeline_free(window);
    timeline_free(earlier);
    timeline_free(later);
}

static void short_runs(void **state) {
    (void)state;
    for (uint32_t seed = 1; seed <= 100; seed++)
        check_window(seed, 1 + seed % 7);
}

static void runs_whose_slices_have_been_joined(void **state) {
    (void)state;
    for (uint32_t seed = 1; seed <= 3; seed++)
        check_window(seed, 2 * TIMELINE_MAX_SLICES);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(short_runs),
        cmocka_unit_test(runs_whose_slices_have_been_joined),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
