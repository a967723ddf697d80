// Slides a window along the timeline by half its length, and finds the one in which one location weighs most.
//
// The score is the location's share of its window, times that window's bytes over the busiest window's. A location
// that has the busiest window to itself scores 100.
#include "runtime/base/packages.h"
#include "runtime/base/units.h"
#include "runtime/model/timeline.h"
#include "tools/base/cli.h"
#include "tools/findings/base/blame.h"
#include "tools/findings/base/cause.h"
#include "tools/findings/base/words.h"
#include "tools/findings/kinds/kinds.h"

#include <math.h>

#define NOTABLE_RATIO 1.5
#define NOTABLE_GAP 0.2

enum {
    MAX_WINDOWS = 1000000
};

static void say_dominant(FILE *out, const struct findings *findings, const struct finding *finding) {
    const struct timeline *timeline = findings->timeline;
    fprintf(out, "Score %u of 100: %.1f%% of the bytes ", finding->score, 100 * finding->share);
    if (timeline)
        words_say_when(out, timeline, finding);
    else
        fputs("of the whole run", out);
    if (finding->end)
        fprintf(out, ", at %s/s", words_bytes(finding_rate(finding)).text);
    fputc('.', out);
    if (cause_passes_on(findings, finding->location))
        fputs(" The line only passes the call on to a framework, whose work this is.", out);
    if (finding->run_bytes)
        fprintf(out, " These figures are that window's alone: in the whole profile, the line allocated %s.",
                words_bytes((double)finding->run_bytes).text);
}

// The table of lines already gives each one's share of the run. A window is news only where the share is much larger.
static double share_beyond_run(const struct findings *findings, const struct finding *finding) {
    double in_run = fmax((double)finding->run_bytes, (double)finding->totals.bytes) /
                    fmax(1, (double)snapshot_less(findings->all.bytes, findings->removed));
    bool differs = finding->share >= NOTABLE_RATIO * in_run && finding->share >= in_run + NOTABLE_GAP;
    return differs ? (double)finding->totals.bytes / (double)findings->all.bytes : 0;
}

static const struct finding_kind dominant_kind = {.name = "dominant",
                                                  .title = "Dominant location",
                                                  .say = say_dominant,
                                                  .stake = share_beyond_run,
                                                  .tier = TIER_REMARK,
                                                  .timed = true};

// Work with no frame of the application has no line to change.
static bool outweighs(const struct finding *leader, const struct finding *best) {
    bool own = !packages_is_library_label(leader->location.method);
    bool best_own = best->location.method && !packages_is_library_label(best->location.method);
    return own == best_own ? leader->totals.bytes > best->totals.bytes : own;
}

static double slide_window(struct findings *findings, struct finding *best) {
    uint64_t duration = timeline_end(findings->timeline), window = findings->window, step = (window + 1) / 2;
    if (duration / step > MAX_WINDOWS)
        cli_fail("--window is too short: more than a million windows fit in this run of %s",
                 words_duration(duration).text);
    double busiest = 0;
    for (uint64_t end = 0, start = 0; end < duration; start += step) {
        end = start + window < duration ? start + window : duration;
        struct finding leader = {.start = end - window, .end = end};
        blame_tally_stretch(findings->blame, leader.start, leader.end);
        blame_tally_estimates(findings->blame, (double)window / (double)duration);
        busiest = fmax(busiest, blame_take_leader(findings->blame, true, &leader));
        if (leader.location.method && outweighs(&leader, best))
            *best = leader;
    }
    return busiest;
}

static double weigh_whole_run(struct findings *findings, struct finding *best) {
    if (findings->snapshot->facts.duration_ms < TIMELINE_MAX_TIME / UNITS_MILLISECOND)
        best->end = findings->snapshot->facts.duration_ms * UNITS_MILLISECOND;
    blame_tally_rows(findings->blame);
    return blame_take_leader(findings->blame, true, best);
}

// 0 unless the rest of the run adds enough to show.
static uint64_t bytes_in_whole_run(const struct findings *findings, const struct finding *best) {
    blame_tally_rows(findings->blame);
    uint64_t bytes = blame_take_bytes(findings->blame, best->location);
    return bytes > best->totals.bytes + best->totals.bytes / 1000 ? bytes : 0;
}

void dominant_find(struct findings *findings) {
    struct finding best = {0};
    double busiest = findings->timeline ? slide_window(findings, &best) : weigh_whole_run(findings, &best);
    if (best.totals.bytes == 0)
        return;
    best.kind = &dominant_kind;
    best.score = (unsigned)lround(fmin(100, 100 * (double)best.totals.bytes / busiest));
    best.figures[0] = (struct finding_figure){"score", best.score};
    best.via = cause_main_call(findings, best.location);
    best.run_bytes = findings->timeline ? bytes_in_whole_run(findings, &best) : 0;
    best.estimated = findings->timeline && blame_kept_share(findings->blame, best.location) < 1;
    if (best.run_bytes)
        best.figures[1] = (struct finding_figure){"run_bytes", best.run_bytes};
    finding_add(findings, best);
}
