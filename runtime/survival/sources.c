#include "runtime/survival/sources.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    LEAST_OBJECTS = 10000,
    LEAST_WORK = 16 << 20, // bytes, over which a batch is weighed
    LEAST_DEATHS = 100,
    DISPLACED_BY = 8,         // times the objects that one specimen stands for
    DEATHS_FACTOR = 8,        // for each time that it was woken
    LARGEST_REMOVED = 536,    // C2 removes no array of more than 64 elements
    SETTLING_COLLECTIONS = 4, // over which the least use of the heap is taken
    LEAST_ALARMING_GROWTH = 8 << 20,
};

#define LEAST_SHARE 0.001
// The part of the allocated bytes that the first batch must have. It doubles with each, up to the second figure.
#define FIRST_BATCH 0.02
#define LATE_BATCH 0.12
#define ALARMING_GROWTH 0.2

struct live_source {
    uint32_t id;
    bool resting;
    bool shared;      // library code allocates here for many callers
    bool unremovable; // so that resting would gain little
    float size;
    float objects;         // since it last woke
    float recent_objects;  // since the last batch was weighed
    float deaths, needed;  // in specimens
    float newest_survivor; // its birth in seconds, or negative for none
};

struct sources {
    struct live_source all[SOURCES_MOST];
    double objects;
    double recent_from; // the work that had been done when the last batch was weighed
    int batches;
    size_t resting;
    double recent[SETTLING_COLLECTIONS]; // unexplained bytes
    size_t reviews;
    double alarm; // the unexplained bytes at which all wake; 0 until the heap has settled
    size_t alarm_set_at;
};

struct sources *sources_new(void) {
    return calloc(1, sizeof(struct sources));
}

void sources_free(struct sources *sources) {
    free(sources);
}

// These go straight into a collection, which is where leaks are.
static bool is_link(const char *type) {
    const char *name = strrchr(type, '$');
    return name && (strstr(name, "Node") || strstr(name, "Entry"));
}

void sources_note_birth(struct sources *sources, uint32_t id, const struct row_key *row, double size, double objects) {
    struct live_source *source = &sources->all[id % SOURCES_MOST];
    sources->objects += objects;
    if (source->id != id) {
        // Of two sources with one place, the busier keeps it.
        if (source->resting || source->objects > DISPLACED_BY * objects)
            return;
        *source = (struct live_source){.id = id,
                                       .shared = row->library,
                                       .unremovable = size > LARGEST_REMOVED || (row->library && is_link(row->type)),
                                       .size = (float)size,
                                       .needed = LEAST_DEATHS};
    }
    source->objects += (float)objects;
    source->recent_objects += (float)objects;
    source->unremovable |= source->size != (float)size; // C2 needs a constant length
}

void sources_begin_look(struct sources *sources) {
    for (struct live_source *source = sources->all; source < sources->all + SOURCES_MOST; source++)
        source->newest_survivor = -1;
}

void sources_note_death(struct sources *sources, uint32_t id) {
    struct live_source *source = &sources->all[id % SOURCES_MOST];
    if (source->id == id)
        source->deaths++;
}

void sources_note_survivor(struct sources *sources, uint32_t id, double born_seconds) {
    struct live_source *source = &sources->all[id % SOURCES_MOST];
    if (source->id == id)
        source->newest_survivor = fmaxf(source->newest_survivor, (float)born_seconds);
}

// Objects that were kept at a shared site show that its next caller could keep some too.
static bool keeps_objects(const struct live_source *source, double seconds) {
    return source->newest_survivor >= (source->shared ? 0 : seconds / 2);
}

static bool may_rest(const struct sources *sources, const struct live_source *source, double seconds) {
    return !source->resting && !source->unremovable && !keeps_objects(source, seconds) &&
           source->deaths >= source->needed && source->objects >= fmax(LEAST_OBJECTS, LEAST_SHARE * sources->objects);
}

static void wake(struct sources *sources, struct live_source *source, struct source_switch control) {
    control.set_resting(control.context, source->id, false);
    source->resting = false;
    source->objects = source->deaths = 0;
    source->needed *= DEATHS_FACTOR;
    sources->resting--;
}

void sources_wake_all(struct sources *sources, struct source_switch control) {
    for (struct live_source *source = sources->all; source < sources->all + SOURCES_MOST; source++)
        if (source->resting)
            wake(sources, source, control);
}

// The least of several readings, because each holds whatever was allocated before it could be taken.
static bool heap_has_grown(struct sources *sources, double unexplained) {
    sources->recent[sources->reviews++ % SETTLING_COLLECTIONS] = unexplained;
    double least = unexplained;
    for (size_t i = 0; i < SETTLING_COLLECTIONS; i++)
        least = fmin(least, sources->recent[i]);
    if (sources->reviews == sources->alarm_set_at)
        sources->alarm = fmax(0, least) + fmax(LEAST_ALARMING_GROWTH, ALARMING_GROWTH * least);
    return sources->alarm > 0 && least > sources->alarm;
}

// Each change discards compiled code. So sources go to rest in a few batches, each of which must be worth that.
static void rest_batch(struct sources *sources, struct sources_outlook outlook, struct source_switch control) {
    double bytes = 0;
    for (const struct live_source *source = sources->all; source < sources->all + SOURCES_MOST; source++)
        bytes += may_rest(sources, source, outlook.seconds) ? source->recent_objects * source->size : 0;
    if (bytes < fmin(LATE_BATCH, ldexp(FIRST_BATCH, sources->batches)) * (outlook.work - sources->recent_from))
        return;
    sources->batches++;
    if (!sources->resting) {
        sources->alarm = 0;
        sources->alarm_set_at = sources->reviews + SETTLING_COLLECTIONS;
    }
    for (struct live_source *source = sources->all; source < sources->all + SOURCES_MOST; source++) {
        if (!may_rest(sources, source, outlook.seconds))
            continue;
        source->resting = control.set_resting(control.context, source->id, true);
        source->unremovable = !source->resting;
        sources->resting += source->resting;
    }
}

void sources_review(struct sources *sources, struct sources_outlook outlook, struct source_switch control) {
    if (heap_has_grown(sources, outlook.unexplained))
        sources_wake_all(sources, control);
    // Some of the last objects that a source offered can turn out to survive.
    for (struct live_source *source = sources->all; source < sources->all + SOURCES_MOST; source++)
        if (source->resting && keeps_objects(source, outlook.seconds))
            wake(sources, source, control);
    if (outlook.work - sources->recent_from >= LEAST_WORK) {
        rest_batch(sources, outlook, control);
        for (struct live_source *source = sources->all; source < sources->all + SOURCES_MOST; source++)
            source->recent_objects = 0;
        sources->recent_from = outlook.work;
    }
}
