#include "runtime/formats/timeline_json.h"

#include "runtime/base/interned.h"
#include "runtime/formats/json_writer.h"

#include <stdlib.h>

// Names are listed in order of first use.
struct listing {
    struct interned *repaired; // JSON must be valid UTF-8
    uint16_t locations, threads;
    uint16_t position[TIMELINE_MAX_NAMES]; // by name number, counted from 1
};

static void write_name(struct json_writer *json, const char *text, uint32_t line, bool is_thread) {
    json_writer_new_line(json);
    if (is_thread) {
        json_writer_text(json, NULL, text);
        return;
    }
    json_writer_open(json, NULL, '{');
    json_writer_text(json, "method", text);
    json_writer_number(json, "line", line);
    json_writer_close(json, '}');
}

static void write_names(struct json_writer *json, const struct timeline *timeline, struct listing *listing,
                        bool threads) {
    uint16_t *listed = threads ? &listing->threads : &listing->locations;
    json_writer_new_line(json);
    json_writer_open(json, threads ? "threads" : "locations", '[');
    for (size_t i = 0; i < timeline_slice_count(timeline); i++) {
        const struct timeline_slice *slice = timeline_slice(timeline, i);
        for (const struct timeline_cell *cell = slice->cells; cell < slice->cells + slice->cell_count; cell++) {
            const struct place *name = threads ? cell->thread : cell->location;
            uint16_t *position = &listing->position[timeline_name_number(name)];
            if (*position)
                continue;
            *listed += 1;
            *position = *listed;
            const char *text = interned_add(&listing->repaired, name->method);
            json->failed |= !text;
            write_name(json, text ? text : "", name->line, threads);
        }
    }
    json_writer_close(json, ']');
}

static void write_numbers(struct json_writer *json, const char *key, const uint64_t *numbers, size_t count) {
    json_writer_open(json, key, '[');
    for (size_t i = 0; i < count; i++)
        json_writer_number(json, NULL, numbers[i]);
    json_writer_close(json, ']');
}

// Leaves the object open.
static void open_span(struct json_writer *json, uint64_t start, uint64_t end) {
    json_writer_new_line(json);
    json_writer_open(json, NULL, '{');
    json_writer_number(json, "start_ns", start);
    json_writer_number(json, "end_ns", end);
}

static void write_slice(struct json_writer *json, const struct timeline_slice *slice, const struct listing *listing) {
    open_span(json, slice->start, slice->end);
    json_writer_number(json, "objects", slice->totals.objects);
    json_writer_number(json, "bytes", slice->totals.bytes);
    write_numbers(json, "peak", (uint64_t[]){slice->peak.start, slice->peak.end, slice->peak.bytes}, 3);
    json_writer_open(json, "cells", '[');
    for (const struct timeline_cell *cell = slice->cells; cell < slice->cells + slice->cell_count; cell++) {
        uint64_t location = listing->position[timeline_name_number(cell->location)];
        uint64_t thread = listing->position[timeline_name_number(cell->thread)];
        write_numbers(json, NULL, (uint64_t[]){location - 1, thread - 1, cell->totals.objects, cell->totals.bytes}, 4);
    }
    json_writer_close(json, ']');
    json_writer_close(json, '}');
}

static void write_pause(struct json_writer *json, const struct timeline_pause *pause) {
    open_span(json, pause->start, pause->end);
    json_writer_number(json, "count", pause->count);
    json_writer_number(json, "paused_ns", pause->paused);
    json_writer_number(json, "longest_ns", pause->longest);
    json_writer_close(json, '}');
}

static void write_clock(struct json_writer *json, const struct timeline *timeline) {
    const struct timeline_clock *clock = timeline_clock(timeline);
    json_writer_number(json, "origin_us", clock->origin / 1000);
    json_writer_number(json, "period_ns", clock->period);
    json_writer_number(json, "achieved_period_ns", timeline_achieved_period(timeline));
    json_writer_number(json, "observed_ns", clock->observed);
    json_writer_number(json, "readings", clock->readings);
    json_writer_number(json, "merged_readings", clock->merged_readings);
}

bool timeline_write_json(FILE *out, const struct timeline *timeline) {
    struct listing *listing = calloc(1, sizeof *listing);
    if (!listing)
        return false;
    struct json_writer json = {.out = out};
    json_writer_open(&json, NULL, '{');
    write_clock(&json, timeline);
    write_names(&json, timeline, listing, false);
    write_names(&json, timeline, listing, true);
    json_writer_new_line(&json);
    json_writer_open(&json, "slices", '[');
    for (size_t i = 0; i < timeline_slice_count(timeline); i++)
        write_slice(&json, timeline_slice(timeline, i), listing);
    json_writer_close(&json, ']');
    json_writer_new_line(&json);
    json_writer_open(&json, "pauses", '[');
    for (size_t i = 0; i < timeline_pause_count(timeline); i++)
        write_pause(&json, timeline_pause(timeline, i));
    json_writer_close(&json, ']');
    json_writer_close(&json, '}');
    interned_free(&listing->repaired);
    free(listing);
    return json_writer_finish(&json);
}
