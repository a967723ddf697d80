#include "runtime/survival/survival_table.h"

#include "runtime/base/tables.h"
#include "runtime/base/units.h"
#include "runtime/model/timeline.h"
#include "runtime/survival/growth.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum {
    CHARTED_COHORTS = 48,
    AGE_CLASSES = 120,
    CONTENTS_SAMPLES = 16, // enough for a cohort's verdict to apply to the array that holds it
};

#define AGE_STEP 1.25
#define ESTIMATE(unit_, kind_) .unit = MEASURE_##unit_, .kind = MEASURE_##kind_, .sampled = true

const struct measure survival_measures[SURVIVAL_MEASURES] = {
    [SURVIVAL_LIVE] = {"live", "Live bytes", "inuse_space", ESTIMATE(BYTES, GAUGE)},
    [SURVIVAL_LIVE_OBJECTS] = {"live_objects", "Live objects", "inuse_objects", ESTIMATE(COUNT, GAUGE)},
    [SURVIVAL_SURVIVED] = {"survived", "Bytes that outlived a collection", NULL, ESTIMATE(BYTES, COUNTER)},
    [SURVIVAL_COPIED] = {"copied", "Bytes copied in pauses", NULL, ESTIMATE(BYTES, COUNTER)},
    [SURVIVAL_UNCOLLECTED] = {"uncollected", "Survivors not yet collected", NULL, ESTIMATE(BYTES, GAUGE)},
    [SURVIVAL_LEAKING] = {"leaking", "Leaked bytes", NULL, ESTIMATE(BYTES, GAUGE)},
    [SURVIVAL_UNSETTLED] = {"unsettled", "Bytes that may have leaked", NULL, ESTIMATE(BYTES, GAUGE)},
    [SURVIVAL_GROWTH] = {"growth", "Bytes gained an hour", NULL, ESTIMATE(BYTES, GAUGE)},
    [SURVIVAL_SLOWING] = {"slowing", "Live bytes whose growth slows", NULL, ESTIMATE(BYTES, GAUGE)},
    [SURVIVAL_BOUNDED] = {"bounded", "Live bytes that are being replaced", NULL, ESTIMATE(BYTES, GAUGE)},
    [SURVIVAL_BACKLOG] = {"backlog", "Growing bytes that wait in a queue", NULL, ESTIMATE(BYTES, GAUGE)},
    [SURVIVAL_SOFT] = {"soft", "Growing bytes behind soft references", NULL, ESTIMATE(BYTES, GAUGE)},
};

const struct measure survival_facts[SURVIVAL_FACTS] = {
    [SURVIVAL_COLLECTIONS] = {"collections", "Collections seen", NULL, MEASURE_COUNT, MEASURE_GAUGE, false},
    [SURVIVAL_WHOLE_COLLECTIONS] = {"whole_collections", "Collections of the whole heap", NULL, MEASURE_COUNT,
                                    MEASURE_GAUGE, false},
    [SURVIVAL_LIVE_AT] = {"live_at", "Live bytes were read after", NULL, MEASURE_NANOSECONDS, MEASURE_SETTING, false},
    [SURVIVAL_HEAP_USED] = {"heap_used", "Heap in use then", NULL, ESTIMATE(BYTES, GAUGE)},
    [SURVIVAL_HEAP_LIMIT] = {"heap_limit", "Largest heap", NULL, MEASURE_BYTES, MEASURE_GAUGE, false},
    [SURVIVAL_FOLLOWED] = {"followed", "Objects being followed", NULL, MEASURE_COUNT, MEASURE_GAUGE, false},
};

static const struct measure leak_parts = {"leak_parts", "Growing bytes that other growing objects hold", NULL,
                                          ESTIMATE(BYTES, GAUGE)};
static const struct measure age = {"age", "Age of live objects", NULL, ESTIMATE(NANOSECONDS, GAUGE)};

struct judged_cohort {
    const struct cohort *cohort;
    struct row_key key;
    struct growth growth;
    double counted; // bytes
    double peak;    // of its readings
};

struct filling {
    const struct live_set *live_set;
    const struct survival_setting *setting;
    struct measure_table *table;
    struct judged_cohort *cohorts;
    size_t count;
    struct place frames[STACK_STORE_MOST_DEPTH + 1];
    double counted, uncovered; // bytes
};

static struct figure figure_of(double value, double variance) {
    return (struct figure){(uint64_t)llround(fmin(fmax(0, value), (double)(INT64_MAX / 2))), variance};
}

// A figure with the same relative error as the estimate.
static struct figure in_proportion(struct estimate estimate, double value) {
    return figure_of(value, estimate.bytes > 0 ? estimate.variance * pow(value / estimate.bytes, 2) : 0);
}

// The counts without their threads.
static struct snapshot *sum_over_threads(const struct snapshot *snapshot) {
    struct snapshot *sums = snapshot_new();
    for (const struct row *row = snapshot->rows; sums && row; row = row->hh.next) {
        struct row_key key = row->key;
        key.thread = NULL;
        if (!snapshot_add(sums, &key, row->totals, NULL, 0)) {
            snapshot_free(sums);
            return NULL;
        }
    }
    return sums;
}

static void judge_all(struct filling *filling, const struct snapshot *counts) {
    static const struct row_key small = {.type = SURVIVAL_SMALL, .site = {SURVIVAL_SMALL, 0}};
    filling->uncovered = filling->counted = (double)snapshot_totals(counts).bytes;
    for (const struct cohort *cohort = filling->live_set->cohorts; cohort; cohort = cohort->hh.next) {
        struct judged_cohort judged = {.cohort = cohort, .key = cohort->row ? cohort->row->key : small};
        judged.key.thread = NULL;
        const struct row *row = snapshot_find(counts, &judged.key);
        judged.counted = !cohort->row ? cohort->taken.bytes : row ? (double)row->totals.bytes : 0;
        filling->uncovered -=
            cohort_covers(cohort, judged.counted) ? judged.counted : fmin(judged.counted, cohort->taken.bytes);
        if (cohort->survived.bytes == 0)
            continue;
        judged.growth = growth_judge(filling->live_set, cohort);
        for (size_t i = 0; cohort->history && i < filling->live_set->series.count; i++)
            judged.peak = fmax(judged.peak, cohort->history[i]);
        filling->cohorts[filling->count++] = judged;
    }
}

// A map's table takes the verdict of its entries, which the same line makes and which are better evidence.
static void defer_to_contents(const struct filling *filling, struct judged_cohort *array) {
    struct place location = snapshot_location(&array->key);
    const struct judged_cohort *contents = NULL;
    for (const struct judged_cohort *other = filling->cohorts; other < filling->cohorts + filling->count; other++) {
        struct place place = snapshot_location(&other->key);
        if (place.method == location.method && place.line == location.line && !other->growth.one_array &&
            other->cohort->count >= CONTENTS_SAMPLES && other->cohort->held.bytes > array->growth.bytes / 2 &&
            (!contents || other->growth.kind > contents->growth.kind))
            contents = other;
    }
    if (contents)
        array->growth.kind = contents->growth.kind == GROWTH_LEAK && array->cohort->live.bytes == 0
                                 ? GROWTH_NONE
                                 : contents->growth.kind;
}

static void fill_figures(const struct judged_cohort *judged, struct figure figures[SURVIVAL_MEASURES]) {
    const struct cohort *cohort = judged->cohort;
    struct estimate live = cohort_refine(cohort, cohort->live, judged->counted);
    struct estimate held = cohort_refine(cohort, cohort->held, judged->counted);
    struct estimate survived = cohort_refine(cohort, cohort->survived, judged->counted);
    figures[SURVIVAL_LIVE] = in_proportion(live, live.bytes);
    figures[SURVIVAL_LIVE_OBJECTS] = in_proportion(live, live.objects);
    figures[SURVIVAL_SURVIVED] = in_proportion(survived, survived.bytes);
    figures[SURVIVAL_COPIED] = in_proportion(survived, cohort->copied * survived.bytes / cohort->survived.bytes);
    figures[SURVIVAL_UNCOLLECTED] = in_proportion(held, held.bytes);
    struct growth growth = judged->growth;
    if (growth.kind == GROWTH_SLOWING)
        figures[SURVIVAL_SLOWING] = figures[SURVIVAL_LIVE];
    if (growth.kind == GROWTH_BOUNDED)
        figures[SURVIVAL_BOUNDED] = figures[SURVIVAL_LIVE];
    if (growth.kind != GROWTH_LEAK && growth.kind != GROWTH_UNSETTLED)
        return;
    struct estimate whole = growth.kind == GROWTH_LEAK ? live : held;
    double unrefined = growth.kind == GROWTH_LEAK ? cohort->live.bytes : cohort->held.bytes;
    double factor = unrefined > 0 ? whole.bytes / unrefined : 0;
    struct figure grown = in_proportion(whole, fmin(whole.bytes, factor * growth.bytes));
    if (cohort->soft) {
        figures[SURVIVAL_SOFT] = grown;
        return;
    }
    figures[growth.kind == GROWTH_LEAK ? SURVIVAL_LEAKING : SURVIVAL_UNSETTLED] = grown;
    figures[SURVIVAL_GROWTH] = in_proportion(whole, factor * growth.per_second * SURVIVAL_GROWTH_SECONDS);
    if (growth.backlog)
        figures[SURVIVAL_BACKLOG] = grown;
}

// As of the last reading. Each class of age is a quarter wider than the one before.
static bool add_ages(const struct filling *filling, const struct cohort *cohort, double objects,
                     struct distribution *ages) {
    const struct live_set_reading *reading = live_set_last_reading(filling->live_set);
    double counts[AGE_CLASSES] = {0}, total = 0, passed = 0;
    for (const struct object_sample *sample = cohort->samples; sample && sample < cohort->samples + cohort->count;
         sample++) {
        if (!(reading->whole ? sample->confirmed : sample->survived))
            continue;
        double milliseconds = fmax(1, 1000 * (reading->moment.seconds - sample->born.seconds));
        counts[(size_t)fmin(AGE_CLASSES - 1, ceil(log(milliseconds) / log(AGE_STEP)))] += sample->bytes / sample->size;
        total += sample->bytes / sample->size;
    }
    for (size_t i = 0; total > 0 && i < AGE_CLASSES; i++) {
        double count = round(objects * (passed + counts[i]) / total) - round(objects * passed / total);
        uint64_t limit = (uint64_t)ceil(pow(AGE_STEP, (double)i)) * UNITS_MILLISECOND;
        if (count > 0 && !distribution_add(ages, limit, (uint64_t)count))
            return false;
        passed += counts[i];
    }
    return true;
}

// The stack's frames, within `room`, made to start at the site that its objects are counted under.
// A probe stands after the constructor's call, which may be on a later line than the `new`. What is counted at a call
// has a site that is no longer on the stack.
static const struct place *frames_from_site(const struct stored_stack *stack, struct place site, struct place *room,
                                            size_t *depth) {
    *depth = stored_stack_places(stack, room + 1);
    struct place *first = strcmp(room[1].method, site.method) == 0 ? room + 1 : room;
    *depth += first == room;
    *first = site;
    return first;
}

// A row for each stack of the cohort's survivors. The figures are rounded so that they add up to the cohort's.
static bool add_rows(struct filling *filling, const struct judged_cohort *judged) {
    struct figure whole[SURVIVAL_MEASURES] = {0}, figures[SURVIVAL_MEASURES];
    fill_figures(judged, whole);
    struct stack_share parts[COHORT_MOST_STACKS];
    size_t count = cohort_divide_by_stack(judged->cohort, parts);
    for (const struct stack_share *part = parts; part < parts + count; part++) {
        for (size_t i = 0; i < SURVIVAL_MEASURES; i++)
            figures[i] =
                figure_of(round((double)whole[i].value * part->to) - round((double)whole[i].value * part->from),
                          whole[i].variance * (part->to - part->from));
        struct table_key key = {.row = judged->key};
        if (part->stack)
            key.frames = frames_from_site(part->stack, judged->key.site, filling->frames, &key.depth);
        struct table_row *row = measure_table_add(filling->table, &key, figures);
        if (!row ||
            !add_ages(filling, judged->cohort, (double)figures[SURVIVAL_LIVE_OBJECTS].value, &row->distribution))
            return false;
    }
    return true;
}

static bool add_owners(const struct judged_cohort *judged, struct snapshot *into) {
    if (!judged->cohort->owners[0] || judged->growth.kind < GROWTH_UNSETTLED)
        return true;
    struct figure figures[SURVIVAL_MEASURES] = {0}, grown = {0};
    fill_figures(judged, figures);
    measure_add(&grown, figures[SURVIVAL_LEAKING]);
    measure_add(&grown, figures[SURVIVAL_UNSETTLED]);
    measure_add(&grown, figures[SURVIVAL_SOFT]);
    struct place frames[3] = {judged->key.site, row_key_calling_frame(&judged->key)};
    struct table_key key = {.row = judged->key, .frames = frames, .depth = frames[1].method ? 3 : 2};
    struct measure_table *table = snapshot_declare(into, SURVIVAL_OWNERS_TABLE, &leak_parts, 1);
    for (size_t i = 0; table && i < COHORT_MOST_OWNERS && judged->cohort->owners[i]; i++) {
        frames[key.depth - 1] = snapshot_location(&judged->cohort->owners[i]->key);
        if (!measure_table_add(table, &key, &grown))
            return false;
    }
    return table != NULL;
}

static int by_falling_peak(const void *left, const void *right) {
    const struct judged_cohort *a = left, *b = right;
    bool a_leaks = a->growth.kind == GROWTH_LEAK, b_leaks = b->growth.kind == GROWTH_LEAK;
    return a_leaks != b_leaks ? b_leaks - a_leaks : TABLE_ORDER(b->peak, a->peak);
}

static uint64_t wall_clock_us(const struct filling *filling, size_t reading) {
    return filling->setting->origin_us + (uint64_t)(1e6 * filling->live_set->readings[reading].moment.seconds);
}

static bool add_point(struct filling *filling, const struct table_key *key, double bytes) {
    struct figure figures[SURVIVAL_MEASURES] = {[SURVIVAL_LIVE] = figure_of(bytes, 0)};
    return bytes < 1 || measure_table_add(filling->table, key, figures);
}

static bool add_points(struct filling *filling) {
    static const struct row_key others = {.site = {TIMELINE_OTHER_LOCATIONS, 0}};
    qsort(filling->cohorts, filling->count, sizeof *filling->cohorts, by_falling_peak);
    for (size_t reading = 0; reading < filling->live_set->series.count; reading++) {
        struct table_key key = {.start_us = reading ? wall_clock_us(filling, reading - 1) : filling->setting->origin_us,
                                .end_us = wall_clock_us(filling, reading)};
        double rest = filling->live_set->readings[reading].live;
        for (size_t i = 0; i < filling->count && i < CHARTED_COHORTS; i++) {
            const float *history = filling->cohorts[i].cohort->history;
            key.row = filling->cohorts[i].key;
            if (history && !add_point(filling, &key, history[reading]))
                return false;
            rest -= history ? history[reading] : 0;
        }
        key.row = others;
        if (!add_point(filling, &key, rest))
            return false;
    }
    return true;
}

static bool add_facts(const struct filling *filling) {
    const struct live_set *live_set = filling->live_set;
    const struct live_set_reading *reading = live_set_last_reading(live_set);
    const uint64_t values[SURVIVAL_FACTS] = {
        [SURVIVAL_COLLECTIONS] = live_set->collections,
        [SURVIVAL_WHOLE_COLLECTIONS] = live_set->whole_collections,
        [SURVIVAL_LIVE_AT] = reading ? (uint64_t)(reading->moment.seconds * UNITS_SECOND) : 0,
        [SURVIVAL_HEAP_USED] = reading ? reading->heap_used : 0,
        [SURVIVAL_HEAP_LIMIT] = filling->setting->heap_limit,
        [SURVIVAL_FOLLOWED] = live_set->sample_count,
    };
    for (size_t i = 0; i < SURVIVAL_FACTS; i++)
        if (!measure_table_add_fact(filling->table, &survival_facts[i], values[i], NULL))
            return false;
    return true;
}

static bool add_notes(const struct filling *filling, struct snapshot *into) {
    const struct live_set *live_set = filling->live_set;
    bool added = true;
    if (!live_set->collections)
        added = snapshot_add_note(into, "There has been no collection yet, so +live cannot say what survives.");
    else if (!live_set->whole_collections)
        added = snapshot_add_note(into, "No collection has covered the old generation yet, so live bytes are an upper "
                                        "bound: they include objects that have died there.");
    if (live_set->was_crowded || filling->setting->refused)
        added &= snapshot_add_note(into, "+live reached its limit of memory and followed fewer objects, so its margins "
                                         "of error are wider.");
    if (live_set->has_folded)
        added &= snapshot_add_note(
            into, "+live had no room to name every site and caller, so the smallest stand under " SURVIVAL_SMALL ".");
    if (filling->uncovered < 0.01 * filling->counted)
        return added;
    char note[256];
    (void)snprintf(note, sizeof note,
                   "+live did not sample %.0f%% of the allocated bytes. It cannot follow what native code allocates, "
                   "nor a `new` whose arguments hold a `try` block or a loop.",
                   100 * filling->uncovered / filling->counted);
    return added && snapshot_add_note(into, note);
}

static bool fill(struct filling *filling, const struct snapshot *counts, struct snapshot *into) {
    judge_all(filling, counts);
    for (size_t i = 0; i < filling->count; i++)
        if (filling->cohorts[i].growth.one_array)
            defer_to_contents(filling, &filling->cohorts[i]);
    for (size_t i = 0; i < filling->count; i++)
        if (!add_rows(filling, &filling->cohorts[i]) || !add_owners(&filling->cohorts[i], into))
            return false;
    return add_points(filling) && add_facts(filling) && add_notes(filling, into);
}

bool survival_table_fill(const struct live_set *live_set, const struct survival_setting *setting,
                         struct snapshot *into) {
    struct filling filling = {.live_set = live_set,
                              .setting = setting,
                              .table = snapshot_declare(into, SURVIVAL_TABLE, survival_measures, SURVIVAL_MEASURES),
                              .cohorts = calloc(HASH_COUNT(live_set->cohorts) + 1, sizeof *filling.cohorts)};
    struct snapshot *counts = sum_over_threads(into);
    bool filled = filling.table && filling.cohorts && counts &&
                  measure_table_declare_distribution(filling.table, &age) && fill(&filling, counts, into);
    snapshot_free(counts);
    free(filling.cohorts);
    return filled;
}
