#include "tools/causal/causal_text.h"

#include "runtime/base/spelling.h"
#include "tools/analysis/line_costs.h"
#include "tools/causal/causal_ranking.h"

#include <stdlib.h>
#include <string.h>

enum {
    LEADERS = 3,
    GARBAGE_LINES = 10,
};

static void write_heading(FILE *out, const struct causal_subject *subject) {
    fputs(subject->is_latency ? "\nLatency: " : "\nThroughput: ", out);
    spell_name(out, subject->point, "");
    fprintf(out, "\n%8s %7s %8s %12s  line\n", "gain", "margin", "samples", "experiments");
}

static void write_line(FILE *out, const struct causal_results *results, const struct ranked_line *line) {
    double share = causal_results_share(results, line->curve->subject.line);
    char samples[16] = "";
    if (share >= 0)
        snprintf(samples, sizeof samples, "%.1f%%", 100 * share);
    if (line->is_ranked)
        fprintf(out, "%+7.1f%% %6.1f%%", 100 * line->gain.gain, 100 * line->gain.margin);
    else
        fprintf(out, "%8s %7s", "?", "");
    fprintf(out, " %8s %12zu  ", samples, line->curve->count);
    spell_name(out, causal_ranking_name(line), "");
    fprintf(out, "\n%40s%s\n", "", causal_ranking_sentence(line).text);
}

static int more_gc_time(const struct line_cost *a, const struct line_cost *b) {
    return (a->gc_ns < b->gc_ns) - (a->gc_ns > b->gc_ns);
}

// Without a line's garbage, the pauses would be shorter by that line's share of the garbage collector's work.
static void write_garbage(FILE *out, const struct causal_curve *pauses, const struct snapshot *profile) {
    struct line_costs costs = line_costs_of(profile);
    if (!costs.gc_ns) {
        fputs("\nThere is no estimate for garbage: the profile has no CPU time of the collector. Make one with `jtally "
              "record +live`.\n",
              out);
        line_costs_free(&costs);
        return;
    }
    fprintf(out,
            "\nWhat shorter pauses alone would gain if a line made no garbage, estimated from %s\n%8s %7s %10s  line\n",
            costs.uses_survival ? "its bytes and what survives of them" : "its bytes (record with +live to do better)",
            "gain", "margin", "of pauses");
    HASH_SORT(costs.lines, more_gc_time);
    const struct line_cost *line = costs.lines;
    for (size_t i = 0; line && line->gc_ns && i < GARBAGE_LINES; i++, line = line->hh.next) {
        double share = (double)line->gc_ns / (double)costs.gc_ns;
        struct causal_gain gain = causal_gain_at(pauses, share);
        fprintf(out, "%+7.1f%% %6.1f%% %9.1f%%  ", 100 * gain.gain, 100 * gain.margin, 100 * share);
        spell_name(out, line->location.method, "");
        fprintf(out, line->location.line ? ":%u\n" : "\n", line->location.line);
    }
    line_costs_free(&costs);
}

static void write_ranking(FILE *out, const struct causal_results *results, const struct causal_ranking *ranking,
                          const struct snapshot *profile) {
    fputs("A gain is the estimated share of the program's time that would be saved if a line took half as long.\n"
          "The true gain is within the margin 19 times out of 20.\n",
          out);
    const struct causal_curve *pauses = NULL;
    for (const struct ranked_line *line = ranking->lines; line < ranking->lines + ranking->count; line++) {
        if (line == ranking->lines || !causal_ranking_is_same_point(line, line - 1))
            write_heading(out, &line->curve->subject);
        write_line(out, results, line);
        if (!pauses && line->is_ranked && strcmp(line->curve->subject.line, CAUSAL_PAUSES) == 0)
            pauses = line->curve;
    }
    if (profile && pauses)
        write_garbage(out, pauses, profile);
    else if (profile)
        fputs(
            "\nThere is no estimate for garbage: the collector's pauses were too short to try, or not tried enough.\n",
            out);
}

void causal_text_write(FILE *out, const struct causal_results *results, const struct snapshot *profile) {
    struct causal_ranking ranking = causal_ranking_of(results);
    fprintf(out, "Causal profile of %s experiment%s.\n", spell_number(results->experiments).text,
            results->experiments == 1 ? "" : "s");
    struct problem warning = causal_ranking_warning(results);
    if (ranking.ranked_count)
        write_ranking(out, results, &ranking, profile);
    else if (!*warning.text)
        fputs("There is too little data to rank any line. Run for longer; runs with the same output file add up.\n",
              out);
    if (*warning.text)
        fprintf(out, "\n%s\n", warning.text);
    free(ranking.lines);
}

void causal_text_write_standing(FILE *out, const struct causal_results *results) {
    struct causal_ranking ranking = causal_ranking_of(results);
    fprintf(out, "%s experiment%s so far", spell_number(results->experiments).text,
            results->experiments == 1 ? "" : "s");
    const struct ranked_line *line = ranking.lines;
    for (size_t i = 0; i < LEADERS && line->is_ranked && causal_ranking_is_same_point(line, ranking.lines);
         i++, line++) {
        fputs(i ? ", " : ": ", out);
        spell_name(out, causal_ranking_name(line), "");
        fprintf(out, " %+.0f%% (±%.0f)", 100 * line->gain.gain, 100 * line->gain.margin);
    }
    fputc('\n', out);
    free(ranking.lines);
}
