#include "runtime/survival/growth.h"

#include "runtime/survival/backlog.h"

#include <math.h>

// The thresholds are empirical. The programs in tests/unit/survival_test.c lie on both sides of most of them.
enum {
    PARTS = 8,              // of equal length, into which the survivors' births are divided
    LEAST_BYTES = 16 << 10, // less is not worth a verdict
    LEAST_SAMPLES = 10,     // fewer show no shape
    LEAST_COLLECTIONS = 4,  // with fewer, a cache has had little chance to be seen evicting
    STARTUP_SECONDS = 1,    // all programs grow for this long
    LEAST_RECORDS = 4,      // sizes of an array: two steps to compare, after a first size that is arbitrary
    LONG_SECONDS = 600,     // growth that has lasted this long counts, however long the run was before it
};

// The shape of the births. A pace is the bytes born in the later parts over those born in the earlier ones.
#define LEAST_SPAN (1.0 / 3)   // of the run, so that a warm-up or one busy phase is not growth
#define LEAST_PACE 0.75        // a cache that is filling falls below this
#define MOST_PACE 1.2          // above this the old are scarce, perhaps because they were evicted
#define MOST_NOISE 0.25        // of sampling error that a pace is allowed, or few samples would make any shape even
#define STOPPED_PACE 0.02      // of the last two parts: only stragglers are still born
#define LEAST_FINAL_PACE 0.55  // of the same, which show a slowdown sooner but with more noise
#define LEAST_EARLY_BYTES 0.05 // of the later ones; with less, the growth has only just begun
#define LEAST_THIRD 0.1        // of the middle's bytes, in each third of it; with less, there was a gap
#define RESUMED_PACE 2         // after a gap, this is a new stretch of growth and not the end of an old one
#define MOST_EDGE 1.25         // times a usual part; the first and last have more from startup and from work in hand
#define MOST_IDLE 2            // times the length of the growth; after so long without a birth it is over
#define NEARLY_EVEN_PACE 0.6   // by work: a steady leak from a timer looks like this while the load rises
#define LEAST_SECONDS 0.001    // to divide by

// Turnover, which tells a full cache from a leak. Bytes are shares of the growth.
#define OLDEST_SPAN (1.0 / 16) // of the births: what counts as their very beginning
#define QUEUE_LOSS 0.03        // if only the oldest die, even this little is a queue that has just filled
#define TURNOVER_LOSS 0.15     // deaths at any age need more, since a leak can share its line with sessions
#define TELLING_BIRTHS 0.25    // since an earlier reading; the gain from fewer is lost in noise
#define LEAST_GAIN 0.6         // of those births: a leak gains them all, and a full cache none
#define FRESH_READING 0.75     // of the run: a whole collection after this point overrules the partial ones since

// An array that is replaced by larger ones.
#define LEAST_ARRAY_SHARE 0.3 // of the cohort's bytes; its dead predecessors may not have been collected
#define LEAST_ARRAY_PACE 0.7  // its last step's bytes for each byte of work, over the step before
#define OVERDUE 1.3           // times the expected wait for its next step, after which it has stopped
#define SETTLED_WAIT 0.5      // of the time that it grew for; a longer wait leaves it open whether it has stopped

enum shape {
    SHAPE_STOPPED,
    SHAPE_RECENT, // the survivors span too little of the run
    SHAPE_SLOWING,
    SHAPE_EVEN,
    SHAPE_RISING,
};

// Which survivors to look at, and on which clock.
struct view {
    const struct live_set *live_set;
    const struct cohort *cohort;
    bool confirmed_only, by_work;
    struct moment end; // the collection that they have outlived
};

struct births {
    enum shape shape;
    struct moment start;
    double pace;
    double bytes, per_second;
    double last_seconds;
};

static double on_clock(const struct view *view, struct moment moment) {
    return view->by_work ? moment.work : moment.seconds;
}

static bool is_in_view(const struct view *view, const struct object_sample *sample) {
    return view->confirmed_only ? sample->confirmed : sample->survived;
}

static double bytes_born_after(const struct view *view, double seconds) {
    double bytes = 0;
    for (uint32_t i = 0; i < view->cohort->count; i++) {
        const struct object_sample *sample = &view->cohort->samples[i];
        bytes += is_in_view(view, sample) && sample->born.seconds > seconds ? sample->bytes : 0;
    }
    return bytes;
}

static struct moment birth_after_bytes(const struct view *view, double skipped) {
    for (uint32_t i = 0; i < view->cohort->count; i++) {
        const struct object_sample *sample = &view->cohort->samples[i];
        if (is_in_view(view, sample) && (skipped -= sample->bytes) < 0)
            return sample->born;
    }
    return view->end;
}

struct part {
    double bytes, squares, count;
    double first_seconds, last_seconds;
};

// The sum of the parts from `first` to `last`, inclusive.
static struct part join(const struct part *parts, size_t first, size_t last) {
    struct part sum = {.first_seconds = INFINITY};
    for (const struct part *part = parts + first; part <= parts + last; part++) {
        sum.bytes += part->bytes;
        sum.squares += part->squares;
        sum.count += part->count;
        sum.first_seconds = fmin(sum.first_seconds, part->count ? part->first_seconds : INFINITY);
        sum.last_seconds = fmax(sum.last_seconds, part->last_seconds);
    }
    return sum;
}

static void divide(const struct view *view, double start, double span, struct part parts[PARTS]) {
    for (uint32_t i = 0; i < view->cohort->count; i++) {
        const struct object_sample *sample = &view->cohort->samples[i];
        double position = PARTS * (on_clock(view, sample->born) - start) / span;
        if (!is_in_view(view, sample) || position < 0)
            continue;
        struct part *part = &parts[(size_t)fmin(position, PARTS - 1)];
        part->first_seconds = part->count++ ? part->first_seconds : sample->born.seconds;
        part->last_seconds = sample->born.seconds;
        part->bytes += sample->bytes;
        part->squares += (double)sample->bytes * sample->bytes;
    }
}

// The pace is judged without the first part, which may hold what was built at the start, and without the last, which
// also holds whatever is merely in use.
static enum shape shape_of(const struct part parts[PARTS], double *pace) {
    _Static_assert(PARTS == 8, "the middle six parts are taken as two halves and as three thirds");
    struct part early = join(parts, 1, 3), late = join(parts, 4, 6), middle = join(parts, 1, 6);
    double latest = join(parts, 6, 7).bytes / 2;
    double thinnest = fmin(join(parts, 1, 2).bytes, fmin(join(parts, 3, 4).bytes, join(parts, 5, 6).bytes));
    if (middle.count < LEAST_SAMPLES || middle.bytes < LEAST_BYTES || latest < STOPPED_PACE * early.bytes / 3)
        return SHAPE_STOPPED;
    if (early.bytes < LEAST_EARLY_BYTES * late.bytes)
        return SHAPE_RECENT;
    if (late.bytes == 0)
        return SHAPE_STOPPED;
    double noise = fmin(MOST_NOISE, sqrt(early.squares / pow(early.bytes, 2) + late.squares / pow(late.bytes, 2)));
    *pace = late.bytes / early.bytes;
    if (*pace < LEAST_PACE - noise / 2 || latest < (LEAST_FINAL_PACE - noise) * early.bytes / 3)
        return SHAPE_SLOWING;
    if (thinnest < LEAST_THIRD * middle.bytes)
        return *pace > RESUMED_PACE ? SHAPE_RECENT : SHAPE_STOPPED;
    return *pace > MOST_PACE + noise ? SHAPE_RISING : SHAPE_EVEN;
}

bool growth_has_lasted(const struct live_set *live_set, struct moment start, struct moment end, bool by_work) {
    struct moment run = live_set->last_collection;
    double seconds = end.seconds - start.seconds;
    return seconds >= LONG_SECONDS ||
           (by_work ? end.work - start.work >= LEAST_SPAN * run.work : seconds >= LEAST_SPAN * run.seconds);
}

static struct births births_since(const struct view *view, struct moment start) {
    struct births births = {.shape = SHAPE_RECENT, .start = start};
    double span = on_clock(view, view->end) - on_clock(view, start);
    if (span <= 0)
        return births;
    struct part parts[PARTS] = {0};
    divide(view, on_clock(view, start), span, parts);
    births.shape = shape_of(parts, &births.pace);
    if (!growth_has_lasted(view->live_set, start, view->end, view->by_work) && births.shape != SHAPE_STOPPED)
        births.shape = SHAPE_RECENT;
    struct part middle = join(parts, 1, 6);
    double usual = middle.bytes / 6;
    births.bytes =
        middle.bytes + fmin(parts[0].bytes, MOST_EDGE * usual) + fmin(parts[PARTS - 1].bytes, MOST_EDGE * usual);
    births.per_second = middle.bytes / fmax(LEAST_SECONDS, middle.last_seconds - middle.first_seconds);
    births.last_seconds = join(parts, 0, PARTS - 1).last_seconds;
    return births;
}

static bool is_growing(struct births births) {
    return births.shape >= SHAPE_EVEN;
}

// A line may have built a table before it began to leak, so this also tries without the oldest survivors.
static struct births births_on_clock(const struct view *view) {
    static const double skipped[] = {0.02, 0.1,
                                     0.25}; // shares of the oldest bytes; the first that shows growth is taken
    double bytes = bytes_born_after(view, -INFINITY);
    struct births all = births_since(view, birth_after_bytes(view, 0));
    for (size_t i = 0; !is_growing(all) && all.shape != SHAPE_SLOWING && i < sizeof skipped / sizeof *skipped; i++) {
        struct births later = births_since(view, birth_after_bytes(view, skipped[i] * bytes));
        if (is_growing(later))
            return later;
    }
    return all;
}

// Judges by bytes allocated, or by time if only that shows growth. Sets `view->by_work` to the clock that it chose.
static struct births births_in(struct view *view) {
    view->by_work = false;
    struct births by_time = births_on_clock(view);
    view->by_work = true;
    struct births by_work = births_on_clock(view);
    // On the clock of work, a table that an idle program built long ago seems to be growing still.
    double active = by_work.last_seconds - by_work.start.seconds;
    if (is_growing(by_work) && view->end.seconds - by_work.last_seconds > MOST_IDLE * active)
        by_work.shape = SHAPE_STOPPED;
    // A timer leaks at its own pace, whatever the load.
    bool inconclusive =
        by_work.shape == SHAPE_RECENT || (by_work.shape == SHAPE_SLOWING && by_work.pace > NEARLY_EVEN_PACE);
    view->by_work = !inconclusive || !is_growing(by_time);
    return view->by_work ? by_work : by_time;
}

enum evidence {
    EVIDENCE_NONE,
    EVIDENCE_FOR,
    EVIDENCE_AGAINST,
};

// In a leak, the objects that were born since an earlier whole collection have added to the live bytes. In a bounded
// cache they have replaced others.
static enum evidence weigh_history(const struct live_set *live_set, const struct view *view, struct births births) {
    const float *history = view->cohort->history;
    for (size_t i = live_set->series.count; history && i-- > 0;) {
        const struct live_set_reading *reading = &live_set->readings[i];
        if (!reading->whole || reading->moment.seconds <= births.start.seconds)
            continue;
        double born = bytes_born_after(view, reading->moment.seconds);
        if (born >= TELLING_BIRTHS * births.bytes) {
            double gained = view->cohort->live.bytes - history[i];
            // What was merely in use at either reading must not count as replaced.
            double expected = fmin(born, births.per_second * (view->end.seconds - reading->moment.seconds));
            return gained >= LEAST_GAIN * expected ? EVIDENCE_FOR : EVIDENCE_AGAINST;
        }
    }
    return EVIDENCE_NONE;
}

// A large bounded cache has evenly spread births too. What tells it from a leak is that its old objects die.
static enum growth_kind judge_turnover(const struct live_set *live_set, const struct view *view, struct births births) {
    const struct cohort *cohort = view->cohort;
    double start = on_clock(view, births.start), end = on_clock(view, view->end);
    double first = on_clock(view, cohort->first_born);
    bool few_collections = live_set->collections < LEAST_COLLECTIONS;
    bool only_oldest_died = on_clock(view, cohort->last_born_dead) <= start + OLDEST_SPAN * (end - start);
    if (only_oldest_died && cohort->lost > QUEUE_LOSS * births.bytes)
        return GROWTH_BOUNDED;
    enum evidence history = weigh_history(live_set, view, births);
    bool polls_over = cohort->lost > TURNOVER_LOSS * births.bytes;
    if (history == EVIDENCE_AGAINST)
        return GROWTH_BOUNDED;
    // A cache that evicts at random looks like this, and it too has grown since a reading from before it was full.
    if (polls_over && births.shape == SHAPE_RISING)
        return history == EVIDENCE_FOR ? GROWTH_UNSETTLED : GROWTH_BOUNDED;
    bool from_the_first = start - first <= OLDEST_SPAN * (end - first);
    if (history == EVIDENCE_FOR || from_the_first || (!polls_over && !few_collections))
        return GROWTH_LEAK;
    return GROWTH_UNSETTLED;
}

static const struct object_sample *find_record(const struct cohort *cohort, const struct size_record *record) {
    for (uint32_t i = cohort->count; i-- > 0;)
        if (cohort->samples[i].size == (float)record->size && cohort->samples[i].survived)
            return &cohort->samples[i];
    return NULL;
}

// A list or a builder that leaks may own no other objects than its array.
static struct growth judge_array(const struct live_set *live_set, const struct cohort *cohort) {
    const struct size_record *older = &cohort->records[0], *previous = older + 1, *latest = older + 2;
    const struct object_sample *array = cohort->record_count >= LEAST_RECORDS ? find_record(cohort, latest) : NULL;
    if (!array || array->size < LEAST_BYTES || array->size < LEAST_ARRAY_SHARE * cohort->held.bytes)
        return (struct growth){0};
    double first_gap = previous->born.work - older->born.work, second_gap = latest->born.work - previous->born.work;
    double since = live_set->last_collection.work - latest->born.work;
    double grown_for = latest->born.work - cohort->first_born.work;
    bool even =
        (latest->size - previous->size) * first_gap >= LEAST_ARRAY_PACE * (previous->size - older->size) * second_gap;
    bool overdue = since > OVERDUE * second_gap * latest->size / previous->size;
    if (!even || overdue || grown_for < LEAST_SPAN * live_set->last_collection.work)
        return (struct growth){0};
    // A structure that reached its bound since the last step would look the same, until the next step is overdue.
    bool settled = array->confirmed && since <= SETTLED_WAIT * grown_for;
    double seconds = fmax(LEAST_SECONDS, latest->born.seconds - cohort->first_born.seconds);
    return (struct growth){settled ? GROWTH_LEAK : GROWTH_UNSETTLED, latest->size, previous->size / seconds,
                           .one_array = true};
}

static struct growth without_growth(const struct cohort *cohort, struct births births) {
    if (births.shape == SHAPE_SLOWING)
        return (struct growth){.kind = GROWTH_SLOWING};
    bool replaced = births.shape != SHAPE_STOPPED && cohort->lost > TURNOVER_LOSS * cohort->held.bytes;
    return (struct growth){.kind = replaced ? GROWTH_BOUNDED : GROWTH_NONE};
}

static struct growth judge_births(const struct live_set *live_set, const struct cohort *cohort) {
    const struct live_set_reading *reading = live_set_last_reading(live_set);
    struct growth array = judge_array(live_set, cohort);
    if (array.kind != GROWTH_NONE)
        return array;
    struct view view = {.live_set = live_set, .cohort = cohort, .end = live_set->last_collection};
    struct births held = births_in(&view);
    if (held.shape == SHAPE_STOPPED || held.shape == SHAPE_SLOWING)
        return without_growth(cohort, held);
    // One collection of a program that has only just started shows nothing but its start.
    if (live_set->collections < LEAST_COLLECTIONS &&
        live_set->last_collection.seconds - held.start.seconds < STARTUP_SECONDS)
        return (struct growth){0};
    if (reading->whole) {
        view.confirmed_only = true;
        view.end = reading->moment;
        struct births live = births_in(&view);
        if (is_growing(live))
            return (struct growth){judge_turnover(live_set, &view, live), live.bytes, .per_second = live.per_second};
        if (reading->moment.work >= FRESH_READING * live_set->last_collection.work)
            return without_growth(cohort, live);
    }
    if (is_growing(held))
        return (struct growth){GROWTH_UNSETTLED, held.bytes, .per_second = held.per_second};
    return without_growth(cohort, held);
}

struct growth growth_judge(const struct live_set *live_set, const struct cohort *cohort) {
    if (!live_set_last_reading(live_set) || !cohort->row || cohort->held.bytes < LEAST_BYTES)
        return (struct growth){0};
    struct growth growth = judge_births(live_set, cohort);
    if (growth.one_array || growth.kind == GROWTH_SLOWING)
        return growth;
    // The births of a backlog give the rate at which objects arrive, and not that at which they pile up.
    struct growth backlog = backlog_judge(live_set, cohort);
    return backlog.kind >= growth.kind && backlog.kind != GROWTH_NONE ? backlog : growth;
}
