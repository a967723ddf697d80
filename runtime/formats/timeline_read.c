#include "runtime/formats/timeline_json.h"

#include <json-c/json.h>

// The first fault sticks, and later reads give zeros.
struct timeline_reader {
    struct problem *problem;
    bool failed;
    struct json_object *locations, *threads;
    struct totals sum;
};

static void require(struct timeline_reader *reader, bool holds, const char *what) {
    if (!holds && !reader->failed) {
        problem_set(reader->problem, "the timeline has a missing or bad \"%s\"", what);
        reader->failed = true;
    }
}

static struct json_object *member(struct json_object *object, const char *key) {
    return json_object_is_type(object, json_type_object) ? json_object_object_get(object, key) : NULL;
}

static size_t length_of(struct json_object *array) {
    return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

static struct json_object *element(struct json_object *array, uint64_t index) {
    return index < length_of(array) ? json_object_array_get_idx(array, index) : NULL;
}

static uint64_t number(struct timeline_reader *reader, struct json_object *json, uint64_t least, uint64_t most,
                       const char *what) {
    uint64_t value = json_object_get_uint64(json);
    bool whole = json_object_is_type(json, json_type_int) && json_object_get_int64(json) >= 0;
    require(reader, whole && value >= least && value <= most, what);
    return reader->failed ? 0 : value;
}

static uint64_t field(struct timeline_reader *reader, struct json_object *object, const char *key, uint64_t least,
                      uint64_t most) {
    return number(reader, member(object, key), least, most, key);
}

static const char *text(struct timeline_reader *reader, struct json_object *json, const char *what) {
    require(reader, json_object_is_type(json, json_type_string), what);
    return reader->failed ? "" : json_object_get_string(json);
}

static struct json_object *list(struct timeline_reader *reader, struct json_object *object, const char *key,
                                size_t most) {
    struct json_object *array = member(object, key);
    require(reader, json_object_is_type(array, json_type_array) && length_of(array) <= most, key);
    return reader->failed ? NULL : array;
}

static void read_cell(struct timeline_reader *reader, struct timeline *timeline, struct json_object *cell) {
    struct json_object *location = element(reader->locations, number(reader, element(cell, 0), 0, INT32_MAX, "cells"));
    struct json_object *thread = element(reader->threads, number(reader, element(cell, 1), 0, INT32_MAX, "cells"));
    require(reader, location && thread, "cells");
    struct place place = {text(reader, member(location, "method"), "method"),
                          (uint32_t)field(reader, location, "line", 0, UINT32_MAX)};
    struct totals totals = {number(reader, element(cell, 2), 0, UINT64_MAX - reader->sum.objects, "cells"),
                            number(reader, element(cell, 3), 0, UINT64_MAX - reader->sum.bytes, "cells")};
    reader->sum.objects += totals.objects;
    reader->sum.bytes += totals.bytes;
    timeline_add(timeline, place, text(reader, thread, "threads"), totals);
}

static void read_slice(struct timeline_reader *reader, struct timeline *timeline, struct json_object *slice) {
    uint64_t start = field(reader, slice, "start_ns", timeline_end(timeline), timeline_end(timeline));
    uint64_t end = field(reader, slice, "end_ns", start + 1, TIMELINE_MAX_TIME);

    struct totals before = reader->sum;
    struct json_object *cells = list(reader, slice, "cells", TIMELINE_MAX_CELLS);
    for (size_t i = 0; i < length_of(cells); i++)
        read_cell(reader, timeline, element(cells, i));
    require(reader, field(reader, slice, "objects", 0, UINT64_MAX) == reader->sum.objects - before.objects, "objects");
    require(reader, field(reader, slice, "bytes", 0, UINT64_MAX) == reader->sum.bytes - before.bytes, "bytes");

    struct json_object *numbers = member(slice, "peak");
    struct timeline_peak peak = {.start = number(reader, element(numbers, 0), start, end - 1, "peak")};
    peak.end = number(reader, element(numbers, 1), peak.start + 1, TIMELINE_MAX_TIME, "peak");
    peak.bytes = number(reader, element(numbers, 2), 0, UINT64_MAX, "peak");
    if (!reader->failed && !timeline_close_slice(timeline, end, &peak))
        reader->failed = !problem_set(reader->problem, "out of memory");
}

static void read_pause(struct timeline_reader *reader, struct timeline *timeline, struct json_object *json) {
    struct timeline_pause pause = {.start = field(reader, json, "start_ns", 0, TIMELINE_MAX_TIME)};
    pause.end = field(reader, json, "end_ns", pause.start, TIMELINE_MAX_TIME);
    pause.count = field(reader, json, "count", 1, TIMELINE_MAX_TIME);
    pause.paused = field(reader, json, "paused_ns", 0, TIMELINE_MAX_TIME);
    pause.longest = field(reader, json, "longest_ns", 0, pause.paused);
    timeline_add_pause(timeline, pause);
}

struct timeline *timeline_from_json(struct json_object *json, struct problem *problem) {
    struct timeline *timeline = timeline_new(0, 0);
    if (!timeline) {
        problem_set(problem, "out of memory");
        return NULL;
    }
    struct timeline_reader reader = {.problem = problem};
    struct timeline_clock clock = {.origin = field(&reader, json, "origin_us", 0, TIMELINE_MAX_TIME / 1000) * 1000};
    clock.period = field(&reader, json, "period_ns", 1, TIMELINE_MAX_TIME);
    clock.observed = field(&reader, json, "observed_ns", 0, TIMELINE_MAX_TIME);
    clock.readings = field(&reader, json, "readings", 0, TIMELINE_MAX_TIME);
    clock.merged_readings = field(&reader, json, "merged_readings", 0, clock.readings);
    timeline_set_clock(timeline, clock);

    reader.locations = list(&reader, json, "locations", TIMELINE_MAX_NAMES);
    reader.threads = list(&reader, json, "threads", TIMELINE_MAX_NAMES);
    struct json_object *slices = list(&reader, json, "slices", TIMELINE_MAX_SLICES);
    for (size_t i = 0; i < length_of(slices) && !reader.failed; i++)
        read_slice(&reader, timeline, element(slices, i));
    struct json_object *pauses = list(&reader, json, "pauses", TIMELINE_MAX_PAUSES);
    for (size_t i = 0; i < length_of(pauses); i++)
        read_pause(&reader, timeline, element(pauses, i));

    if (reader.failed) {
        timeline_free(timeline);
        return NULL;
    }
    return timeline;
}
