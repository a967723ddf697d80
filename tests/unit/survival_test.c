// The live set, on made-up programs whose objects have known lives.
#include "runtime/survival/growth.h"
#include "runtime/survival/survival_table.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

enum {
    OBJECTS = 100000,
    SIZE = 64,
    COLLECTIONS = 40,
    SECONDS = 100,
    SEEDS = 20,
};

// When an object dies, by when it was born. Both are parts of the run. One that is never made dies before its birth.
typedef double life(double born);

static struct live_set *live_set;
static struct row row = {.key = {.type = "app.Item", .site = {"app.Main.make", 7}}};
static double deaths[OBJECTS];
static size_t handles, made, alive;

static double leak(double born) {
    (void)born;
    return INFINITY;
}

static double one_in_five(double born) {
    return drand48() < 0.2 ? INFINITY : born;
}

static double late_leak(double born) {
    return born < 0.5 ? born : INFINITY;
}

static double leak_among_sessions(double born) {
    return drand48() < 0.5 ? INFINITY : born + 0.05;
}

static double table(double born) {
    return born < 0.1 ? INFINITY : -1;
}

static double queue(double born) {
    return born + 0.125;
}

static double queue_that_has_just_filled(double born) {
    return born + 0.85;
}

static double backlog(double born) {
    return 2 * born;
}

static double slight_backlog(double born) {
    return born / 0.9;
}

static double late_backlog(double born) {
    return 0.01 + (born < 0.5 ? born : 2 * born - 0.5);
}

static double backlog_in_any_order(double born) {
    return born / (1 - drand48());
}

static double backlog_that_met_its_limit(double born) {
    return fmin(2 * born, born + 0.25);
}

static double random_eviction(double born) {
    return born - log(1 - drand48()) / 3;
}

static double filling_cache(double born) {
    return drand48() < exp(-3 * born) ? INFINITY : -1;
}

static void count_release(void *context, void *handle) {
    (void)context;
    (void)handle;
    handles--;
}

static int set_up(void **state) {
    (void)state;
    handles = made = alive = 0;
    live_set = live_set_new((struct handle_sink){count_release, NULL}, INFINITY);
    return !live_set;
}

static int tear_down(void **state) {
    (void)state;
    live_set_free(live_set);
    assert_int_equal(handles, 0);
    return 0;
}

static struct moment moment_at(double part) {
    return (struct moment){part * SECONDS, part * 1e10};
}

static void offer(const struct row *to, double *death, uint8_t level, double born) {
    handles++;
    struct pending_sample taken = {.size = SIZE, .level = level, .pauses = live_set->collections};
    taken.handle = death;
    live_set_add(live_set, &taken, to, moment_at(born));
}

// Whatever outlives one collection is in the old generation.
static void collect(double now, bool whole) {
    for (struct cohort *cohort = live_set->cohorts; cohort; cohort = cohort->hh.next) {
        for (uint32_t i = 0; i < cohort->count; i++) {
            struct object_sample *sample = &cohort->samples[i];
            bool dead = *(double *)sample->handle < now && (whole || !sample->survived);
            sample->fate = dead ? FATE_DEAD : sample->survived ? FATE_UNMOVED : FATE_MOVED;
        }
    }
    live_set_judge(live_set, &(struct collection){moment_at(now), whole, live_set->collections + 1, true}, 0);
}

// Every so many collections are whole ones; none for 0.
static void run(life *death_of, size_t whole_every) {
    for (size_t i = 0; i < OBJECTS; i++) {
        double born = (double)i / OBJECTS;
        deaths[i] = death_of(born);
        made += deaths[i] >= born;
        alive += deaths[i] >= 1;
        if (deaths[i] >= born && drand48() < 1.0 / 16)
            offer(&row, &deaths[i], 4, born);
        if ((i + 1) % (OBJECTS / COLLECTIONS) == 0)
            collect((double)(i + 1) / OBJECTS, whole_every && (live_set->collections + 1) % whole_every == 0);
    }
}

static void restart(long seed) {
    tear_down(NULL);
    set_up(NULL);
    srand48(seed);
}

static void expect(life *death_of, size_t whole_every, enum growth_kind kind) {
    for (long seed = 0; seed < SEEDS; seed++) {
        restart(seed);
        run(death_of, whole_every);
        assert_int_equal(growth_judge(live_set, live_set->cohorts).kind, kind);
    }
}

static void leaks_are_named_after_one_whole_collection_or_many(void **state) {
    (void)state;
    life *const leaks[] = {leak, one_in_five, late_leak, leak_among_sessions};
    for (size_t i = 0; i < sizeof leaks / sizeof *leaks; i++) {
        expect(leaks[i], COLLECTIONS, GROWTH_LEAK);
        expect(leaks[i], 1, GROWTH_LEAK);
    }
    restart(1);
    run(leak, COLLECTIONS);
    assert_float_equal(growth_judge(live_set, live_set->cohorts).per_second, 1.0 * OBJECTS * SIZE / SECONDS, 4000);
}

static void tables_and_caches_are_no_leaks(void **state) {
    (void)state;
    for (size_t whole_every = 1; whole_every <= COLLECTIONS; whole_every += COLLECTIONS - 1) {
        expect(table, whole_every, GROWTH_NONE);
        expect(queue, whole_every, GROWTH_BOUNDED);
        expect(queue_that_has_just_filled, whole_every, GROWTH_BOUNDED);
        expect(random_eviction, whole_every, GROWTH_BOUNDED);
        expect(filling_cache, whole_every, GROWTH_SLOWING);
    }
}

static void a_backlog_is_a_leak_though_its_oldest_die(void **state) {
    (void)state;
    life *const backlogs[] = {slight_backlog, late_backlog, backlog_in_any_order, backlog};
    for (size_t i = 0; i < sizeof backlogs / sizeof *backlogs; i++) {
        expect(backlogs[i], 1, GROWTH_LEAK);
        expect(backlogs[i], COLLECTIONS / 8, GROWTH_LEAK);
    }
    struct growth growth = growth_judge(live_set, live_set->cohorts);
    assert_in_range(growth.per_second, 0.45 * OBJECTS * SIZE / SECONDS, 0.55 * OBJECTS * SIZE / SECONDS);
    assert_in_range(growth.bytes, 0.45 * OBJECTS * SIZE, 0.55 * OBJECTS * SIZE);
    expect(backlog, COLLECTIONS, GROWTH_UNSETTLED);
    expect(backlog_that_met_its_limit, 1, GROWTH_BOUNDED);
    expect(backlog_that_met_its_limit, COLLECTIONS / 4, GROWTH_BOUNDED);
}

static void young_collections_settle_nothing(void **state) {
    (void)state;
    expect(leak, 0, GROWTH_UNSETTLED);
    expect(queue, 0, GROWTH_UNSETTLED);
}

static struct snapshot *describe(void) {
    struct snapshot *snapshot = snapshot_new();
    assert_true(snapshot_add(snapshot, &row.key, (struct totals){made, made * SIZE}, NULL, 0));
    assert_true(survival_table_fill(live_set, &(struct survival_setting){.origin_us = 1}, snapshot));
    return snapshot;
}

static void margins_hold_the_truth_and_are_not_idle(void **state) {
    (void)state;
    life *const lives[] = {leak, one_in_five, queue, random_eviction, filling_cache};
    size_t runs = 0, within = 0;
    for (size_t i = 0; i < sizeof lives / sizeof *lives; i++) {
        for (long seed = 0; seed < SEEDS; seed++, runs++) {
            restart(seed);
            run(lives[i], COLLECTIONS);
            struct snapshot *snapshot = describe();
            const struct table_row *found = snapshot_table(snapshot, SURVIVAL_TABLE)->rows;
            struct figure live = found->figures[SURVIVAL_LIVE];
            within += fabs((double)live.value - (double)alive * SIZE) <= (double)measure_margin(live);
            assert_in_range(measure_margin(live), 1, live.value / 6);
            if (lives[i] == leak)
                assert_in_range(distribution_percentile(&found->distribution, 50), 47e9, 66e9);
            snapshot_free(snapshot);
        }
    }
    assert_in_range(within, runs * 9 / 10, runs);
}

static void a_leak_keeps_its_name_among_too_many_sites(void **state) {
    (void)state;
    enum {
        SITES = 2 * LIVE_SET_MOST_COHORTS,
        EACH = 8
    };
    static struct row others[SITES];
    static double never = INFINITY;
    for (uint32_t i = 0; i < SITES; i++) {
        others[i].key = (struct row_key){.type = "app.Other", .site = {"app.Main.start", i + 1}};
        for (int j = 0; j < EACH; j++)
            offer(&others[i], &never, 0, 0);
        assert_in_range(live_set->sample_count, 1, LIVE_SET_MOST_SAMPLES);
        assert_in_range(HASH_COUNT(live_set->cohorts), 1, LIVE_SET_MOST_COHORTS);
    }
    srand48(1);
    run(leak, COLLECTIONS);
    struct snapshot *snapshot = describe();
    double live = 0, leaking = 0;
    for (const struct table_row *at = snapshot_table(snapshot, SURVIVAL_TABLE)->rows; at; at = at->hh.next) {
        live += (double)at->figures[SURVIVAL_LIVE].value;
        leaking += at->key.row.site.line == row.key.site.line ? (double)at->figures[SURVIVAL_LEAKING].value : 0;
    }
    assert_float_equal(live / ((OBJECTS + SITES * EACH) * SIZE), 1, 0.05);
    assert_float_equal(leaking / (OBJECTS * SIZE), 1, 0.2);
    assert_int_equal(HASH_COUNT(snapshot->notes), 2);
    snapshot_free(snapshot);
}

static void a_rare_slot_keeps_its_odds_beside_a_busy_one(void **state) {
    (void)state;
    enum {
        BUSY_PER_TURN = 1000000,
        TURNS = 10
    };
    double taken[2] = {0}, estimated[2] = {0};
    srand48(1);
    assert_true(object_sampler_open());
    for (int turn = 0; turn < TURNS; turn++) {
        for (int i = 0; i < BUSY_PER_TURN; i++) {
            uint32_t slot = i % 50000 == 0;
            uint8_t level = object_sampler_levels[slot];
            if (drand48() * (double)(1ULL << level) < 1)
                assert_true(object_sampler_offer(&(struct pending_sample){.slot = slot, .level = level}));
        }
        const struct pending_sample *offers = NULL;
        for (size_t i = object_sampler_fetch(&offers); i-- > 0;) {
            taken[offers[i].slot]++;
            estimated[offers[i].slot] += ldexp(1, offers[i].level);
        }
        object_sampler_adjust(1.0 / TURNS);
    }
    object_sampler_close();
    assert_false(object_sampler_offer(&(struct pending_sample){0}));
    object_sampler_release();
    assert_int_equal(taken[1], TURNS * BUSY_PER_TURN / 50000);
    assert_in_range(taken[0], OBJECT_SAMPLER_PER_SECOND / 8, OBJECT_SAMPLER_PER_SECOND);
    assert_float_equal(estimated[0] / (TURNS * BUSY_PER_TURN), 1, 0.1);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(leaks_are_named_after_one_whole_collection_or_many),
        TEST(tables_and_caches_are_no_leaks),
        TEST(young_collections_settle_nothing),
        TEST(margins_hold_the_truth_and_are_not_idle),
        TEST(a_leak_keeps_its_name_among_too_many_sites),
        TEST(a_rare_slot_keeps_its_odds_beside_a_busy_one),
        TEST(a_backlog_is_a_leak_though_its_oldest_die),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
