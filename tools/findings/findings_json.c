// Findings for other programs, the HTML report among them.
#include "runtime/formats/json_writer.h"
#include "runtime/model/estimates.h"
#include "runtime/model/timeline.h"
#include "tools/base/cli.h"
#include "tools/findings/base/blame.h"
#include "tools/findings/findings.h"

#include <stdlib.h>

enum {
    FORMAT_VERSION = 1
};

void findings_json_place(struct json_writer *json, struct place place) {
    json_writer_text(json, "method", place.method);
    json_writer_number(json, "line", place.line);
}

static void put_optional_place(struct json_writer *json, const char *key, struct place place) {
    if (!place.method)
        return;
    json_writer_open(json, key, '{');
    findings_json_place(json, place);
    json_writer_close(json, '}');
}

static void put_pauses(struct json_writer *json, const struct timeline *timeline, const struct finding *burst) {
    json_writer_open(json, "pauses", '[');
    for (size_t i = 0; i < burst->pause_count; i++) {
        const struct timeline_pause *pause = timeline_pause(timeline, burst->first_pause + i);
        json_writer_open(json, NULL, '{');
        json_writer_number(json, "start_ns", pause->start);
        json_writer_number(json, "count", pause->count);
        json_writer_number(json, "paused_ns", pause->paused);
        json_writer_close(json, '}');
    }
    json_writer_close(json, ']');
}

void findings_json_stack(struct json_writer *json, const struct finding *finding) {
    json_writer_open(json, "stack", '[');
    for (size_t i = 0; i < finding->depth; i++) {
        json_writer_open(json, NULL, '{');
        findings_json_place(json, finding->stack[i]);
        json_writer_close(json, '}');
    }
    json_writer_close(json, ']');
}

static void put_finding(struct json_writer *json, const struct findings *findings, const struct finding *finding) {
    json_writer_open(json, NULL, '{');
    json_writer_text(json, "kind", finding->kind->name);
    json_writer_text(json, "title", finding->kind->title);
    findings_json_place(json, finding->location);
    json_writer_number(json, "bytes", finding->totals.bytes);
    json_writer_number(json, "objects", finding->totals.objects);
    json_writer_decimal(json, "share", finding->share, 4);
    json_writer_optional_number(json, "rank", finding->rank);
    char *summary = finding_summary(findings, finding);
    json_writer_text(json, "summary", summary);
    free(summary);
    if (finding->via)
        json_writer_text(json, "via", finding->via);
    if (finding->cause)
        json_writer_text(json, "cause", finding->cause);
    put_optional_place(json, "holder", finding->holder);
    put_optional_place(json, "inside", finding->inside);
    put_optional_place(json, "caller", finding->caller);
    json_writer_optional_flag(json, "estimated", finding->estimated || finding->uncounted);
    if (finding->subject) {
        json_writer_text(json, "subject", finding->subject);
        json_writer_number(json, "times", finding->times);
    }
    if (finding->fix)
        json_writer_text(json, "fix", finding->fix);
    if (finding->kind->timed) {
        json_writer_number(json, "start_ns", finding->start);
        json_writer_number(json, "end_ns", finding->end);
        json_writer_decimal(json, "bytes_per_second", finding_rate(finding), 0);
    }
    for (size_t i = 0; i < FINDING_MOST_FIGURES && finding->figures[i].key; i++)
        json_writer_number(json, finding->figures[i].key, finding->figures[i].value);
    if (finding->growth.limit)
        json_writer_number(json, "seconds_until_full", finding->growth.seconds_until_full);
    if (findings->first_limit.sheet)
        json_writer_optional_text(json, "limit", finding->growth.limit);
    if (finding->kind->has_pauses) {
        json_writer_decimal(json, "usual_bytes_per_second", finding->usual_rate, 0);
        put_pauses(json, findings->timeline, finding);
    }
    if (finding->kind->timed || finding->depth)
        findings_json_stack(json, finding);
    json_writer_close(json, '}');
}

static void put_timeline(struct json_writer *json, const struct findings *findings) {
    const struct timeline *timeline = findings->timeline;
    json_writer_open(json, "timeline", '{');
    json_writer_number(json, "origin_us", timeline_clock(timeline)->origin / 1000);
    json_writer_number(json, "duration_ns", timeline_end(timeline));
    json_writer_number(json, "window_ns", findings->window);
    json_writer_number(json, "period_ns", timeline_clock(timeline)->period);
    json_writer_number(json, "achieved_period_ns", timeline_achieved_period(timeline));
    json_writer_decimal(json, "merged_share", timeline_merged_share(timeline), 6);
    json_writer_number(json, "bursts_left_out", findings->bursts_left_out);
    json_writer_close(json, '}');
}

void findings_write_json(FILE *out, const struct findings *findings) {
    struct json_writer *json = &(struct json_writer){.out = out, .indented = true};
    json_writer_open(json, NULL, '{');
    json_writer_number(json, "version", FORMAT_VERSION);
    json_writer_number(json, "bytes", snapshot_totals(findings->snapshot).bytes);
    json_writer_optional_number(json, "estimated_bytes", estimates_of(findings->snapshot).totals.bytes);
    json_writer_number(json, "unblamed_bytes", blame_unclaimed(findings->blame));
    if (*findings->heading) {
        json_writer_text(json, "by", "cpu");
        json_writer_text(json, "basis", findings->heading);
        json_writer_number(json, "window_ns", findings->window);
    }
    if (findings->removed)
        json_writer_number(json, "removed_bytes", findings->removed);
    char *warning = findings_warning(findings);
    if (warning)
        json_writer_text(json, "warning", warning);
    free(warning);
    if (findings->timeline)
        put_timeline(json, findings);
    json_writer_open(json, "findings", '[');
    for (size_t i = 0; i < findings->count; i++)
        put_finding(json, findings, &findings->items[i]);
    json_writer_close(json, ']');
    json_writer_close(json, '}');
    fputc('\n', out);
    cli_need_memory(json_writer_finish(json) || ferror(out));
}
