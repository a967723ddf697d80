// Streams the JSON: a full timeline holds a million numbers, too many to build as objects inside a profiled JVM.
#include "runtime/formats/timeline_json.h"

#include "runtime/base/interned.h"
#include "runtime/formats/json_quote.h"

#include <inttypes.h>
#include <stdlib.h>

// Names are listed in order of first use.
struct listing {
    struct interned *repaired; // JSON must be valid UTF-8
    json_object *string;
    size_t locations, threads;
    uint16_t position[TIMELINE_MAX_NAMES]; // by name number, counted from 1
};

static bool write_names(FILE *out, const struct timeline *timeline, struct listing *listing, bool threads) {
    size_t *listed = threads ? &listing->threads : &listing->locations;
    fprintf(out, ",\n\"%s\":[", threads ? "threads" : "locations");
    for (size_t i = 0; i < timeline_slice_count(timeline); i++) {
        const struct timeline_slice *slice = timeline_slice(timeline, i);
        for (const struct timeline_cell *cell = slice->cells; cell < slice->cells + slice->cell_count; cell++) {
            const struct place *name = threads ? cell->thread : cell->location;
            uint16_t *position = &listing->position[timeline_name_number(name)];
            if (*position)
                continue;
            fprintf(out, "%s\n%s", *listed ? "," : "", threads ? "" : "{\"method\":");
            *position = (uint16_t)++ * listed;
            const char *text = interned_add(&listing->repaired, name->method);
            if (!text || !json_quote(out, listing->string, text))
                return false;
            if (!threads)
                fprintf(out, ",\"line\":%" PRIu32 "}", name->line);
        }
    }
    fputc(']', out);
    return true;
}

static void write_slice(FILE *out, const struct timeline_slice *slice, const struct listing *listing) {
    fprintf(out,
            "\n{\"start_ns\":%" PRIu64 ",\"end_ns\":%" PRIu64 ",\"objects\":%" PRIu64 ",\"bytes\":%" PRIu64
            ",\"peak\":[%" PRIu64 ",%" PRIu64 ",%" PRIu64 "],\"cells\":[",
            slice->start, slice->end, slice->totals.objects, slice->totals.bytes, slice->peak.start, slice->peak.end,
            slice->peak.bytes);
    for (const struct timeline_cell *cell = slice->cells; cell < slice->cells + slice->cell_count; cell++)
        fprintf(out, "%s[%d,%d,%" PRIu64 ",%" PRIu64 "]", cell == slice->cells ? "" : ",",
                listing->position[timeline_name_number(cell->location)] - 1,
                listing->position[timeline_name_number(cell->thread)] - 1, cell->totals.objects, cell->totals.bytes);
    fputs("]}", out);
}

static void write_pause(FILE *out, const struct timeline_pause *pause) {
    fprintf(out,
            "\n{\"start_ns\":%" PRIu64 ",\"end_ns\":%" PRIu64 ",\"count\":%" PRIu64 ",\"paused_ns\":%" PRIu64
            ",\"longest_ns\":%" PRIu64 "}",
            pause->start, pause->end, pause->count, pause->paused, pause->longest);
}

bool timeline_write_json(FILE *out, const struct timeline *timeline) {
    const struct timeline_clock *clock = timeline_clock(timeline);
    fprintf(out,
            "{\"origin_us\":%" PRIu64 ",\"period_ns\":%" PRIu64 ",\"achieved_period_ns\":%" PRIu64
            ",\"observed_ns\":%" PRIu64 ",\"readings\":%" PRIu64 ",\"merged_readings\":%" PRIu64,
            clock->origin / 1000, clock->period, timeline_achieved_period(timeline), clock->observed, clock->readings,
            clock->merged_readings);

    struct listing *listing = calloc(1, sizeof *listing);
    bool named = listing && (listing->string = json_object_new_string("")) &&
                 write_names(out, timeline, listing, false) && write_names(out, timeline, listing, true);
    fputs(",\n\"slices\":[", out);
    for (size_t i = 0; named && i < timeline_slice_count(timeline); i++) {
        fputs(i ? "," : "", out);
        write_slice(out, timeline_slice(timeline, i), listing);
    }
    if (listing) {
        interned_free(&listing->repaired);
        json_object_put(listing->string);
    }
    free(listing);

    fputs("],\n\"pauses\":[", out);
    for (size_t i = 0; i < timeline_pause_count(timeline); i++) {
        fputs(i ? "," : "", out);
        write_pause(out, timeline_pause(timeline, i));
    }
    fputs("]}", out);
    return named;
}
