// The lines where the work waits most.
#include "runtime/base/units.h"
#include "tools/analysis/wait_lines.h"
#include "tools/findings/kinds/kinds.h"

#include <math.h>

#define LEAST_SHARE 0.1
#define MOST_FINDINGS 2
#define LEAST_TIME_NS (200 * UNITS_MILLISECOND)

// The places of a finding's figures.
enum {
    WAITED,
    HOLDER_PERCENT,
};

static const char *const fixes[WAIT_CAUSES] = {
    [CAUSE_MONITOR] = "Do the slow work outside the synchronized block, or give each key or thread a lock of its own.",
    [CAUSE_LOCK] = "Do the slow work without the lock, or give each key or thread a lock of its own.",
    [CAUSE_CONDITION] =
        "Another thread has what this line needs. Speed that work up, or enlarge the pool that runs dry.",
    [CAUSE_SOCKET] = "The other end is slow. Call it less often, cache its answers, or make the calls side by side.",
    [CAUSE_FILE] = "Read, write or sync less often and in larger pieces, or leave that to another thread.",
    [CAUSE_SLEEP] = "Shorten the sleep, or wait for the event itself.",
    [CAUSE_NATIVE] = "The native method blocks. Call it less often, or leave it to another thread.",
};

static void say_waiting(FILE *out, const struct findings *findings, const struct finding *finding) {
    (void)findings;
    fprintf(out, "Threads waited here %s for about %s, which is %.0f%% of their time at work.",
            wait_cause_words[wait_cause_named(finding->cause)].phrase,
            spell_duration(finding->figures[WAITED].value).text, 100 * finding->share);
    if (!finding->holder.method)
        return;
    fprintf(out, " For %d%% of that, the holder was at %s", (int)finding->figures[HOLDER_PERCENT].value,
            finding->holder.method);
    fprintf(out, finding->holder.line ? ":%u." : ".", finding->holder.line);
}

static struct spelt time_waited(const struct finding *finding) {
    return spell_duration(finding->figures[WAITED].value);
}

// Where the work mostly waits, no saving of garbage matters as much.
static double stake_above_costs(const struct findings *findings, const struct finding *finding) {
    (void)findings;
    return 1 + finding->share;
}

#define WAITING_KIND .name = "waiting", .title = "Waiting", .say = say_waiting, .amount = time_waited

static const struct finding_kind waiting_kind = {WAITING_KIND};
static const struct finding_kind leading_kind = {WAITING_KIND, .stake = stake_above_costs};

void waits_find(struct findings *findings) {
    struct wait_lines waits = wait_lines_of(findings->snapshot);
    for (const struct wait_line *line = waits.lines;
         line < waits.lines + waits.count && line < waits.lines + MOST_FINDINGS; line++) {
        double share = (double)line->time / waits.work.time;
        if (share < LEAST_SHARE || line->time < LEAST_TIME_NS)
            break;
        finding_add(findings, (struct finding){
                                  .kind = wait_lines_mostly_wait(&waits) ? &leading_kind : &waiting_kind,
                                  .location = line->place,
                                  .share = share,
                                  .estimated = true,
                                  .via = line->commonest->key.row.via,
                                  .figures = {{"waiting_ns", line->time},
                                              {line->holder.method ? "holder_percent" : NULL,
                                               (uint64_t)lround(100 * line->holder_share)}},
                                  .stack = line->commonest->key.frames,
                                  .depth = line->commonest->key.depth,
                                  .cause = wait_cause_words[line->cause].type,
                                  .holder = line->holder,
                                  .fix = fixes[line->cause],
                              });
    }
}
