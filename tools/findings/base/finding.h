// One finding, and the list that each kind adds its own to. tools/findings/kinds/kinds.h says how to add a kind.
#ifndef JTALLY_TOOLS_FINDINGS_BASE_FINDING_H
#define JTALLY_TOOLS_FINDINGS_BASE_FINDING_H

#include "runtime/base/spelling.h"
#include "runtime/model/balance_sheet.h"
#include "runtime/model/snapshot.h"
#include "tools/analysis/line_work.h"

#include <stdio.h>

enum {
    FINDING_MOST_OTHER_LINES = 4,
    FINDING_MOST_FIGURES = 4
};

struct finding;
struct findings;

// The first screen shows the findings of each tier before those of the next, and ranks those within one by their stake.
enum finding_tier {
    TIER_GROWTH = -1, // memory that grows, which will end the program however small it is today
    TIER_COST,        // bytes or time that a change to the line would save
    TIER_REMARK,      // worth knowing, with nothing to change
};

struct finding_kind {
    const char *name;  // `kind` in JSON
    const char *title; // for people
    // Writes a few whole sentences, on one line.
    void (*say)(FILE *out, const struct findings *findings, const struct finding *finding);
    // What the heading gives as the finding's size. NULL for its bytes.
    struct spelt (*amount)(const struct finding *finding);
    // What the finding stands for, from 0 to 1, as a share of all that the run spent of the same thing: garbage, memory
    // held, CPU time or its operations' time. NULL for its `share`.
    double (*stake)(const struct findings *findings, const struct finding *finding);
    enum finding_tier tier;
    bool timed;      // it covers a stretch of time, and is given its location's commonest stack
    bool is_cause;   // it is ranked with the others by its bytes (tools/findings/base/cause.h)
    bool says_calls; // `say` names the call and the caller itself
    bool has_pauses; // it is a burst, with a usual rate and the pauses that followed
};

// A further member of the finding in JSON.
struct finding_figure {
    const char *key; // NULL ends the list
    uint64_t value;
};

// Of a leak, or other growth. tools/findings/base/forecast.h fills it in.
struct finding_growth {
    enum memory_part part;
    double bytes_per_second;
    const char *limit; // the one that will be hit first; NULL if there is no forecast
    uint64_t seconds_until_full;
    const char *process; // of growth that is on no line, in a merged profile
};

struct first_limit {
    const struct balance_sheet *sheet; // NULL if there is no forecast
    enum memory_limit limit;
    double seconds;
};

// Its strings and its stack must live as long as the snapshot.
struct finding {
    const struct finding_kind *kind;
    struct place location;
    struct totals totals; // of the location; for a cause, what is at stake
    double share;         // of the whole in the same stretch of time, from 0 to 1
    bool estimated;       // the totals rest on samples or on a share
    bool uncounted;       // some of the location's rows are estimates
    bool has_exact_bytes; // even so: they are the parts of one exact line, and the finding has them all
    const char *via;      // the library method that the line calls; may be NULL
    struct place inside;  // the method, within that call, that does the work; may be none
    struct place caller;  // what mostly calls the line's method; may be none
    struct finding_figure figures[FINDING_MOST_FIGURES];
    const struct place *stack; // leaf first; may be NULL
    size_t depth;
    struct finding_growth growth;
    struct place other_lines[FINDING_MOST_OTHER_LINES]; // of the same leak, the largest first; the rest have no method
    size_t rank;                                        // on the first screen, from 1; 0 if it is left off

    // Waiting
    const char *cause;   // otherwise NULL
    struct place holder; // of the lock; may have no method

    // Timed kinds
    uint64_t run_bytes;              // of a dominant location in the whole profile, if that is more than in its window
    uint64_t start, end;             // on the timeline's clock; both 0 when the profile has no duration
    unsigned score;                  // of a dominant location, from 0 to 100
    double usual_rate;               // around a burst, in bytes a second
    size_t first_pause, pause_count; // in the timeline: those during and just after a burst

    // Causes
    const char *subject; // the type or library method concerned; may be NULL
    uint64_t times;      // how often the subject was made
    const char *fix;     // may be NULL
    bool times_estimated;
    bool located_by_samples;
    bool may_be_copies; // regrowth of an array of objects, which a copy-on-write collection would explain as well
};

struct findings {
    const struct snapshot *snapshot;
    const struct timeline *timeline; // NULL when the profile has none, or an empty one
    struct blame *blame;
    struct line_works works; // of allocation
    struct interned *texts;  // of finding_text
    struct totals all;
    uint64_t removed;                // bytes of the rows that the JIT is known to have removed
    uint64_t unplaced_removed;       // further bytes that were counted, and that the JVM never allocated
    const struct row **rows_by_line; // for tools/findings/base/cause.c
    uint64_t window;
    size_t bursts_left_out;
    struct first_limit first_limit;
    char heading[512];     // what findings about CPU time rest on; empty for those about allocation
    struct finding *items; // in the order of tools/findings/kinds/kinds.h
    size_t count;
    bool timeline_left_out; // the profile has one, but --app cannot recharge it
};

// Ends the command with a message if memory runs out.
void finding_add(struct findings *findings, struct finding finding);

// A formatted text that lasts as long as the findings.
const char *finding_text(struct findings *findings, const char *format, ...) __attribute__((format(printf, 2, 3)));
// `pkg.Class.method:LINE`, which lasts as long.
const char *finding_place_text(struct findings *findings, struct place place);

// Its size, as its heading gives it.
struct spelt finding_amount(const struct finding *finding);

// In bytes a second; 0 for a finding with no time.
double finding_rate(const struct finding *finding);

// What its kind says of it. The caller frees the text.
char *finding_summary(const struct findings *findings, const struct finding *finding);
// The same without the sentences on its call, its caller and its accuracy.
char *finding_brief(const struct findings *findings, const struct finding *finding);

#endif
