#include "tools/causal/causal_ranking.h"

#include "runtime/base/tables.h"
#include "tools/base/cli.h"

#include <math.h>
#include <string.h>

#define WIDEST_MARGIN 0.15
#define LEAST_GAIN 0.01      // a smaller one is called none, however sure it is
#define NARROW_MARGIN 0.05   // within this, no gain is a finding and not a lack of data
#define SHOWN_AS_ZERO 0.0005 // and so with no minus sign
#define MOST_CROWDING 0.25

bool causal_ranking_is_same_point(const struct ranked_line *one, const struct ranked_line *other) {
    return one->curve->subject.point == other->curve->subject.point &&
           one->curve->subject.is_latency == other->curve->subject.is_latency;
}

static int compare_lines(const void *left, const void *right) {
    const struct ranked_line *a = left;
    const struct ranked_line *b = right;
    int order = TABLE_ORDER(a->curve->subject.is_latency, b->curve->subject.is_latency);
    order = order ? order : strcmp(a->curve->subject.point, b->curve->subject.point);
    order = order ? order : TABLE_ORDER(b->is_ranked, a->is_ranked);
    order = order || !a->is_ranked ? order : TABLE_ORDER(b->gain.gain, a->gain.gain);
    return order ? order : strcmp(a->curve->subject.line, b->curve->subject.line);
}

// An experiment takes for granted that a thread which may run does run.
static bool is_crowded(const struct causal_results *results) {
    return results->crowding > MOST_CROWDING * (double)results->experiments;
}

struct causal_ranking causal_ranking_of(const struct causal_results *results) {
    struct causal_ranking ranking = {.lines = calloc(HASH_COUNT(results->curves) + 1, sizeof *ranking.lines)};
    cli_need_memory(ranking.lines);
    for (const struct causal_curve *curve = results->curves; curve; curve = curve->hh.next) {
        struct causal_gain gain = causal_gain_at(curve, CAUSAL_HEADLINE_SPEEDUP);
        gain.gain = fabs(gain.gain) < SHOWN_AS_ZERO ? 0 : gain.gain;
        bool is_ranked = gain.known && gain.margin <= WIDEST_MARGIN && !is_crowded(results);
        ranking.lines[ranking.count++] = (struct ranked_line){curve, gain, is_ranked};
        ranking.ranked_count += is_ranked;
    }
    qsort(ranking.lines, ranking.count, sizeof *ranking.lines, compare_lines);
    return ranking;
}

static bool is_pauses(const struct ranked_line *line) {
    return strcmp(line->curve->subject.line, CAUSAL_PAUSES) == 0;
}

const char *causal_ranking_name(const struct ranked_line *line) {
    return is_pauses(line) ? "(collection pauses)" : line->curve->subject.line;
}

struct problem causal_ranking_sentence(const struct ranked_line *line) {
    const char *change = is_pauses(line) ? "Halving the collector's pauses" : "Halving this line's time";
    const char *guess = line->gain.extrapolated ? " This is scaled from other speed-ups." : "";
    double gain = line->gain.gain;
    bool is_sure = fabs(gain) > line->gain.margin && fabs(gain) >= LEAST_GAIN;
    struct problem sentence;
    if (!line->is_ranked)
        problem_set(&sentence, "There is too little data to say.");
    else if (is_sure && gain < 0)
        problem_set(&sentence,
                    "%s would SLOW the program by %.0f%%, perhaps because threads would then contend more.%s", change,
                    -100 * gain, guess);
    else if (is_sure && line->curve->subject.is_latency)
        problem_set(&sentence, "%s would make a call %.0f%% shorter.%s", change, 100 * gain, guess);
    else if (is_sure && gain < 1)
        problem_set(&sentence, "%s would save %.0f%% of the time, for %.0f%% more throughput.%s", change, 100 * gain,
                    100 * gain / (1 - gain), guess);
    else if (line->gain.margin <= NARROW_MARGIN)
        problem_set(&sentence, "%s would gain nothing, or less than %.0f%%.%s", change,
                    ceil(100 * fmax(gain + line->gain.margin, LEAST_GAIN)), guess);
    else
        problem_set(&sentence, "No gain shows so far, but a longer run could find a small one.");
    return sentence;
}

struct problem causal_ranking_warning(const struct causal_results *results) {
    struct problem warning = {""};
    if (is_crowded(results))
        problem_set(&warning,
                    "The processors were crowded: for each second that threads ran, they waited %.1f s for their turn. "
                    "Experiments then predict wrongly, so no gain is given. Use fewer threads or more processors, and "
                    "a new output file.",
                    results->crowding / (double)results->experiments);
    return warning;
}
