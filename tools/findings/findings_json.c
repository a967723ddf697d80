// Findings for other programs, the HTML report among them.
#include "runtime/model/timeline.h"
#include "tools/base/cli.h"
#include "tools/findings/base/blame.h"
#include "tools/findings/findings.h"

#include <json-c/json.h>
#include <math.h>
#include <stdlib.h>

enum {
    FORMAT_VERSION = 1
};

// With no key, appends to an array. Returns `value`.
static struct json_object *put(struct json_object *parent, const char *key, struct json_object *value) {
    cli_need_memory(value &&
                    (key ? json_object_object_add(parent, key, value) : json_object_array_add(parent, value)) == 0);
    return value;
}

static void put_number(struct json_object *parent, const char *key, uint64_t value) {
    put(parent, key, json_object_new_uint64(value));
}

static void put_text(struct json_object *parent, const char *key, const char *text) {
    put(parent, key, json_object_new_string(text));
}

static void put_decimal(struct json_object *parent, const char *key, double value, int digits) {
    char text[64];
    snprintf(text, sizeof text, "%.*f", digits, value);
    put(parent, key, json_object_new_double_s(value, text));
}

static void put_place(struct json_object *parent, struct place place) {
    put_text(parent, "method", place.method);
    put_number(parent, "line", place.line);
}

static void put_pauses(struct json_object *pauses, const struct timeline *timeline, const struct finding *burst) {
    for (size_t i = 0; i < burst->pause_count; i++) {
        const struct timeline_pause *pause = timeline_pause(timeline, burst->first_pause + i);
        struct json_object *json = put(pauses, NULL, json_object_new_object());
        put_number(json, "start_ns", pause->start);
        put_number(json, "count", pause->count);
        put_number(json, "paused_ns", pause->paused);
    }
}

static void put_finding(struct json_object *json, const struct findings *findings, const struct finding *finding) {
    put_text(json, "kind", finding->kind->name);
    put_text(json, "title", finding->kind->title);
    put_place(json, finding->location);
    put_number(json, "bytes", finding->totals.bytes);
    put_number(json, "objects", finding->totals.objects);
    put_decimal(json, "share", finding->share, 4);
    char *summary = finding_summary(findings, finding);
    put_text(json, "summary", summary);
    free(summary);
    if (finding->subject) {
        put_text(json, "subject", finding->subject);
        put_number(json, "times", finding->times);
    }
    if (finding->fix)
        put_text(json, "fix", finding->fix);
    if (finding->kind->timed) {
        put_number(json, "start_ns", finding->start);
        put_number(json, "end_ns", finding->end);
        put_decimal(json, "bytes_per_second", finding_rate(finding), 0);
    }
    for (size_t i = 0; i < FINDING_MOST_FIGURES && finding->figures[i].key; i++)
        put_number(json, finding->figures[i].key, finding->figures[i].value);
    if (finding->kind->has_pauses) {
        put_decimal(json, "usual_bytes_per_second", finding->usual_rate, 0);
        put_pauses(put(json, "pauses", json_object_new_array()), findings->timeline, finding);
    }
    if (!finding->kind->timed && !finding->depth)
        return;
    struct json_object *stack = put(json, "stack", json_object_new_array());
    for (size_t i = 0; i < finding->depth; i++)
        put_place(put(stack, NULL, json_object_new_object()), finding->stack[i]);
}

static void put_timeline(struct json_object *json, const struct findings *findings) {
    const struct timeline *timeline = findings->timeline;
    put_number(json, "origin_us", timeline_clock(timeline)->origin / 1000);
    put_number(json, "duration_ns", timeline_end(timeline));
    put_number(json, "window_ns", findings->window);
    put_number(json, "period_ns", timeline_clock(timeline)->period);
    put_number(json, "achieved_period_ns", timeline_achieved_period(timeline));
    put_decimal(json, "merged_share", timeline_merged_share(timeline), 6);
    put_number(json, "bursts_left_out", findings->bursts_left_out);
}

void findings_write_json(FILE *out, const struct findings *findings) {
    struct json_object *json = json_object_new_object();
    cli_need_memory(json);
    put_number(json, "version", FORMAT_VERSION);
    put_number(json, "bytes", snapshot_totals(findings->snapshot).bytes);
    put_number(json, "unblamed_bytes", blame_unclaimed(findings->blame));
    if (findings->timeline)
        put_timeline(put(json, "timeline", json_object_new_object()), findings);
    struct json_object *list = put(json, "findings", json_object_new_array());
    for (size_t i = 0; i < findings->count; i++)
        put_finding(put(list, NULL, json_object_new_object()), findings, &findings->items[i]);

    const char *text = json_object_to_json_string_ext(json, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED |
                                                                JSON_C_TO_STRING_NOSLASHESCAPE);
    cli_need_memory(text);
    fprintf(out, "%s\n", text);
    json_object_put(json);
}
