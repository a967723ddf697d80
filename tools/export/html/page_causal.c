#include "tools/export/html/page_causal.h"

#include "tools/causal/causal_ranking.h"

#include <stdlib.h>

enum {
    DECIMALS = 4
};

// A point for each whole percentage at which the line was tried.
static void put_points(struct json_writer *json, const struct causal_curve *curve) {
    json_writer_open(json, "points", '[');
    for (int percent = 1; percent <= 100; percent++) {
        struct causal_gain measured = causal_gain_measured(curve, percent / 100.0);
        if (!measured.known)
            continue;
        json_writer_open(json, NULL, '[');
        json_writer_decimal(json, NULL, percent / 100.0, DECIMALS);
        json_writer_decimal(json, NULL, measured.gain, DECIMALS);
        json_writer_close(json, ']');
    }
    json_writer_close(json, ']');
}

static void put_curve(struct json_writer *json, const struct ranked_line *line) {
    json_writer_new_line(json);
    json_writer_open(json, NULL, '{');
    json_writer_text(json, "line", causal_ranking_name(line));
    json_writer_text(json, "point", line->curve->subject.point);
    json_writer_flag(json, "latency", line->curve->subject.is_latency);
    json_writer_text(json, "sentence", causal_ranking_sentence(line).text);
    json_writer_number(json, "experiments", line->curve->count);
    json_writer_decimal(json, "gain", line->gain.gain, DECIMALS);
    json_writer_decimal(json, "margin", line->gain.margin, DECIMALS);
    put_points(json, line->curve);
    json_writer_close(json, '}');
}

void page_causal_put(struct page *page, const struct causal_results *results) {
    struct json_writer *json = &page->json;
    struct causal_ranking ranking = causal_ranking_of(results);
    json_writer_open(json, "causal", '{');
    json_writer_number(json, "experiments", results->experiments);
    json_writer_number(json, "unranked", ranking.count - ranking.ranked_count);
    json_writer_text(json, "warning", causal_ranking_warning(results).text);
    json_writer_open(json, "curves", '[');
    for (size_t i = 0; i < ranking.count; i++)
        if (ranking.lines[i].is_ranked)
            put_curve(json, &ranking.lines[i]);
    json_writer_close(json, ']');
    json_writer_close(json, '}');
    free(ranking.lines);
}
