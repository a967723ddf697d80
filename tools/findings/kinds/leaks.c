// Leaks, what may be leaks, and what only looks like one. The agent has judged each row (runtime/survival/growth.h).
#include "runtime/base/tables.h"
#include "tools/findings/base/forecast.h"
#include "tools/findings/base/leak_parts.h"
#include "tools/findings/base/words.h"
#include "tools/findings/kinds/kinds.h"

#include <inttypes.h>
#include <math.h>

enum {
    LEAST_LEAK = 64 << 10,
    LEAST_RETAINED = 1 << 20,
    MOST_LEAKS = 20,
    MOST_UNSETTLED = 5,
    MOST_RETAINED = 5,
    MOST_SOFT = 5,
};

// The places of a finding's figures, after its margin.
enum {
    BYTES_PER_HOUR = 1,
    BACKLOG_BYTES,
    SLOWING_BYTES = 1,
    BOUNDED_BYTES,
    WHOLE_HEAP,
};

#define LEAST_RETAINED_SHARE 0.05

static void say_growth(FILE *out, const struct finding *finding) {
    double per_second = (double)finding->figures[BYTES_PER_HOUR].value / SURVIVAL_GROWTH_SECONDS;
    if (per_second >= 1024)
        fprintf(out, "%s/s", words_bytes(per_second).text);
    else
        fprintf(out, "%s an hour", words_bytes(per_second * SURVIVAL_GROWTH_SECONDS).text);
}

static void say_type(FILE *out, const struct finding *finding) {
    survivors_say_size(out, finding);
    if (finding->subject)
        fprintf(out, ", chiefly %s,", finding->subject);
}

static void say_other_lines(FILE *out, const struct finding *finding) {
    for (size_t i = 0; i < FINDING_MOST_OTHER_LINES && finding->other_lines[i].method; i++) {
        struct place line = finding->other_lines[i];
        fprintf(out, "%s%s", i ? ", " : " That includes the objects that are kept with these, from ", line.method);
        if (line.line)
            fprintf(out, ":%" PRIu32, line.line);
    }
    fputs(finding->other_lines[0].method ? "." : "", out);
}

static bool is_backlog(const struct finding *finding) {
    return finding->figures[BACKLOG_BYTES].value > finding->totals.bytes / 2;
}

static void say_leak(FILE *out, const struct findings *findings, const struct finding *finding) {
    say_type(out, finding);
    fputs(" was still reachable after the whole heap was collected. It grows steadily, by ", out);
    say_growth(out, finding);
    fputc('.', out);
    forecast_say(out, findings, finding);
    fputs(is_backlog(finding)
              ? " Old objects do die, but new ones come faster, as in a queue whose consumer falls behind."
              : " A cache that is far from its limit grows in the same way.",
          out);
    say_other_lines(out, finding);
}

static void say_unsettled(FILE *out, const struct findings *findings, const struct finding *finding) {
    say_type(out, finding);
    fputs(" has outlived collections, and grows by ", out);
    say_growth(out, finding);
    fputs(survivors_fact(findings, SURVIVAL_WHOLE_COLLECTIONS)
              ? ". That is too little evidence of a leak: the whole heap has not been collected often or lately enough "
                "to show whether new objects replace old ones."
              : ". That is too little evidence of a leak: the old generation has not been collected, and until it is, "
                "the dead objects in it look alive.",
          out);
    say_other_lines(out, finding);
}

static void say_soft(FILE *out, const struct findings *findings, const struct finding *finding) {
    (void)findings;
    say_type(out, finding);
    fputs(" has built up behind soft references. The collector clears those before the heap runs out, so it is no "
          "leak unless something else holds the objects too, which `jtally holders` would show.",
          out);
    say_other_lines(out, finding);
}

static void say_retained(FILE *out, const struct findings *findings, const struct finding *finding) {
    (void)findings;
    say_type(out, finding);
    fputs(finding->figures[WHOLE_HEAP].value ? " is live. " : " has not been collected. ", out);
    uint64_t half = finding->totals.bytes / 2;
    if (finding->figures[SLOWING_BYTES].value > half)
        fputs("It grows ever more slowly, as a cache does while it fills.", out);
    else if (finding->figures[BOUNDED_BYTES].value > half)
        fputs("New objects replace the old ones, as in a bounded cache or queue.", out);
    else
        fputs("It was made in one stretch of the run, as a table is that is built at the start.", out);
}

static const struct finding_kind leak_kind = {.name = "leak", .title = "Leak", .say = say_leak, .tier = TIER_GROWTH};
static const struct finding_kind unsettled_kind = {
    .name = "unsettled", .title = "Too early to tell", .say = say_unsettled, .tier = TIER_GROWTH};
static const struct finding_kind soft_kind = {
    .name = "soft-cache", .title = "Soft cache", .say = say_soft, .tier = TIER_REMARK};
static const struct finding_kind retained_kind = {
    .name = "retained", .title = "Kept, with no steady growth", .say = say_retained, .tier = TIER_REMARK};

// The entries of a soft cache grow with it, and are judged by themselves only once it stops.
static bool is_soft_cache(const struct survivors *survivors) {
    const struct figure *figures = survivors->figures;
    return figures[SURVIVAL_SOFT].value >= LEAST_LEAK &&
           figures[SURVIVAL_SOFT].value > figures[SURVIVAL_LEAKING].value + figures[SURVIVAL_UNSETTLED].value;
}

// The leaking and the unsettled bytes share one figure of growth.
static struct finding growing(const struct survivors *ranked, const struct survivors *survivors,
                              enum survival_measure measure) {
    const struct figure *figures = survivors->figures;
    bool leaks = measure == SURVIVAL_LEAKING;
    struct finding finding = survivors_finding(survivors, leaks ? &leak_kind : &unsettled_kind, figures[measure],
                                               survivors_total(ranked, leaks ? SURVIVAL_LIVE : SURVIVAL_UNCOLLECTED));
    double part = (double)figures[measure].value /
                  ((double)figures[SURVIVAL_LEAKING].value + (double)figures[SURVIVAL_UNSETTLED].value);
    double per_hour = fmin(part * (double)figures[SURVIVAL_GROWTH].value, (double)(UINT64_MAX / 2));
    finding.figures[BYTES_PER_HOUR] = (struct finding_figure){"bytes_per_hour", (uint64_t)per_hour};
    finding.figures[BACKLOG_BYTES] = (struct finding_figure){"backlog_bytes", figures[SURVIVAL_BACKLOG].value};
    return finding;
}

static void find_leaks(struct findings *findings) {
    struct survivors *ranked = leak_parts_rank(findings, SURVIVAL_LEAKING);
    size_t count = 0;
    for (const struct survivors *at = ranked; at && count < MOST_LEAKS; at = at->hh.next) {
        if (at->figures[SURVIVAL_LEAKING].value < LEAST_LEAK || is_soft_cache(at))
            continue;
        struct finding leak = growing(ranked, at, SURVIVAL_LEAKING);
        double per_second = (double)leak.figures[BYTES_PER_HOUR].value / SURVIVAL_GROWTH_SECONDS;
        forecast_mark(&leak, PART_HEAP, per_second);
        leak.fix = is_backlog(&leak)
                       ? "Find the queue with `jtally holders PID --location REGEX`. Then give it a limit, so that it "
                         "refuses or holds back new work, or make its consumer faster."
                       : "Find what keeps these objects with `jtally holders PID --location REGEX`. Then take them out "
                         "of it when they are no longer needed, or give it a limit.";
        finding_add(findings, leak);
        count++;
    }
    TABLE_FREE(ranked);
}

static void find_unsettled(struct findings *findings) {
    struct survivors *ranked = leak_parts_rank(findings, SURVIVAL_UNSETTLED);
    size_t count = 0;
    for (const struct survivors *at = ranked; at && count < MOST_UNSETTLED; at = at->hh.next) {
        if (at->figures[SURVIVAL_UNSETTLED].value < LEAST_LEAK || at->figures[SURVIVAL_LEAKING].value >= LEAST_LEAK ||
            is_soft_cache(at))
            continue;
        struct finding unsettled = growing(ranked, at, SURVIVAL_UNSETTLED);
        unsettled.fix = "To settle it, let the program run on until its old generation has been collected again, or "
                        "ask for that with `jcmd PID GC.run`, which pauses it. Then take a new profile.";
        finding_add(findings, unsettled);
        count++;
    }
    TABLE_FREE(ranked);
}

static void find_soft_caches(struct findings *findings) {
    struct survivors *ranked = leak_parts_rank(findings, SURVIVAL_SOFT);
    double total = survivors_total(ranked, SURVIVAL_UNCOLLECTED);
    size_t count = 0;
    for (const struct survivors *at = ranked; at && count < MOST_SOFT; at = at->hh.next) {
        if (!is_soft_cache(at))
            continue;
        finding_add(findings, survivors_finding(at, &soft_kind, at->figures[SURVIVAL_SOFT], total));
        count++;
    }
    TABLE_FREE(ranked);
}

static void find_retained(struct findings *findings) {
    struct survivors *ranked = leak_parts_rank(findings, SURVIVAL_LIVE);
    double total = survivors_total(ranked, SURVIVAL_LIVE);
    size_t count = 0;
    for (const struct survivors *at = ranked; at && count < MOST_RETAINED; at = at->hh.next) {
        const struct figure *figures = at->figures;
        if ((double)figures[SURVIVAL_LIVE].value < fmax(LEAST_RETAINED, LEAST_RETAINED_SHARE * total) ||
            figures[SURVIVAL_LEAKING].value >= LEAST_LEAK || figures[SURVIVAL_UNSETTLED].value >= LEAST_LEAK ||
            is_soft_cache(at))
            continue;
        struct finding retained = survivors_finding(at, &retained_kind, figures[SURVIVAL_LIVE], total);
        retained.figures[SLOWING_BYTES] = (struct finding_figure){"slowing_bytes", figures[SURVIVAL_SLOWING].value};
        retained.figures[BOUNDED_BYTES] = (struct finding_figure){"bounded_bytes", figures[SURVIVAL_BOUNDED].value};
        retained.figures[WHOLE_HEAP] =
            (struct finding_figure){"whole_collections", survivors_fact(findings, SURVIVAL_WHOLE_COLLECTIONS)};
        finding_add(findings, retained);
        count++;
    }
    TABLE_FREE(ranked);
}

void leaks_find(struct findings *findings) {
    find_leaks(findings);
    find_unsettled(findings);
    find_soft_caches(findings);
    find_retained(findings);
}

// A collection's array is charged to the line that adds to it, and its elements often to a line nearby.
static const char *advice_beside(const struct finding *growth, const struct finding *cause) {
    bool regrows = strcmp(cause->kind->name, "regrowth") == 0, boxes = strcmp(cause->kind->name, "boxing") == 0;
    if (!(regrows || boxes) || growth->location.method != cause->location.method)
        return NULL;
    bool same_line = growth->location.line == cause->location.line;
    if (growth->kind == &leak_kind && same_line)
        return "This line leaks: what it adds is never taken out. Mend the leak first, since a collection that only "
               "grows outgrows any size and any layout.";
    if (regrows && (growth->kind == &leak_kind || (growth->kind == &unsettled_kind && same_line)))
        return "This collection may be growing because it leaks: see the finding above for this method. Rule that out "
               "before you give it a size.";
    return NULL;
}

void leaks_amend_advice(struct findings *findings) {
    for (struct finding *cause = findings->items; cause < findings->items + findings->count; cause++) {
        // The leak on the cause's own line has the last word.
        for (int own_line = 0; own_line < 2; own_line++) {
            for (const struct finding *growth = findings->items; growth < cause; growth++) {
                const char *advice = advice_beside(growth, cause);
                if (advice && (growth->location.line == cause->location.line) == own_line)
                    cause->fix = advice;
            }
        }
    }
}
