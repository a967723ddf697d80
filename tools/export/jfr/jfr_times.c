#include "tools/export/jfr/jfr_times.h"

#include "runtime/base/array.h"
#include "runtime/base/interned.h"
#include "runtime/model/timeline.h"
#include "tools/base/entries.h"

struct time_span {
    uint64_t start_us, end_us;
    double sum; // of this span and those before it
};

// The spans need not be in order of time: a share only has to fall into each in proportion to its amount.
struct location_times {
    struct place location; // with no method, the whole
    struct time_span *spans;
    size_t count;
    UT_hash_handle hh;
};

struct jfr_times {
    size_t index;           // of the measure
    struct interned *names; // a timeline has its own copy of each name
    struct location_times *locations;
};

static struct location_times *find(const struct jfr_times *times, struct place location) {
    struct location_times *found = NULL;
    if (!location.method || (location.method = interned_find(times->names, location.method)))
        HASH_FIND(hh, times->locations, &location, SNAPSHOT_PLACE_BYTES, found);
    return found;
}

static void add_span(struct jfr_times *times, struct place location, const struct table_row *point) {
    cli_need_memory(!location.method || (location.method = interned_add(&times->names, location.method)));
    struct location_times *own = ENTRY_FOR(times->locations, location, location, SNAPSHOT_PLACE_BYTES);
    double sum = (own->count ? own->spans[own->count - 1].sum : 0) + (double)point->figures[times->index].value;
    cli_need_memory(
        ARRAY_APPEND(own->spans, own->count, (struct time_span){point->key.start_us, point->key.end_us, sum}));
}

static void add_point(const struct table_row *point, void *context) {
    struct jfr_times *times = context;
    if (!point->figures[times->index].value)
        return;
    add_span(times, snapshot_location(&point->key.row), point);
    add_span(times, (struct place){0}, point);
}

struct jfr_times *jfr_times_new(const struct snapshot *snapshot, struct measured measured) {
    struct jfr_times *times = calloc(1, sizeof *times);
    cli_need_memory(times);
    times->index = measured.index;
    measured_walk_timeline(snapshot, measured.table, add_point, times);
    if (times->locations)
        return times;
    free(times);
    return NULL;
}

void jfr_times_free(struct jfr_times *times) {
    if (!times)
        return;
    for (struct location_times *own = times->locations; own; own = own->hh.next)
        free(own->spans);
    TABLE_FREE(times->locations);
    interned_free(&times->names);
    free(times);
}

uint64_t jfr_times_at(const struct jfr_times *times, struct place location, double share) {
    const struct location_times *own = find(times, location);
    own = own ? own : find(times, (struct place){TIMELINE_OTHER_LOCATIONS, 0});
    own = own ? own : find(times, (struct place){0});
    double wanted = share * own->spans[own->count - 1].sum;
    size_t low = 0, high = own->count - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (own->spans[middle].sum <= wanted)
            low = middle + 1;
        else
            high = middle;
    }
    const struct time_span *span = &own->spans[low];
    double before = low ? span[-1].sum : 0;
    double within = span->sum > before ? (wanted - before) / (span->sum - before) : 0;
    return span->start_us + (uint64_t)(within * (double)(span->end_us - span->start_us));
}
