// What dominates a profile, when, and which of the usual causes are behind it: docs/findings.md.
#ifndef JTALLY_TOOLS_FINDINGS_FINDINGS_H
#define JTALLY_TOOLS_FINDINGS_FINDINGS_H

#include "runtime/base/pattern.h"
#include "runtime/model/snapshot.h"

#include <stdio.h>

enum finding_kind {
    FINDING_DOMINANT,
    FINDING_BURST,
    FINDING_REGROWTH,
    FINDING_BOXING,
    FINDING_REBUILT,
    FINDING_EXCEPTIONS,
};

struct finding {
    enum finding_kind kind;
    struct place location;
    struct totals totals; // of the location; for a cause, what is at stake
    double share;         // of the bytes in the same stretch of time, from 0 to 1

    // Dominant locations and bursts
    uint64_t start, end;       // on the timeline's clock; both 0 when the profile has no duration
    const struct place *stack; // leaf first
    size_t depth;
    unsigned score;                  // of a dominant location, from 0 to 100
    double usual_rate;               // around a burst, in bytes a second
    size_t first_pause, pause_count; // in the timeline: those during and just after a burst

    // Causes
    const char *subject; // the type or library method concerned
    uint64_t times;      // how often it was regrown, boxed, rebuilt or thrown
    const char *fix;
};

struct findings {
    const struct snapshot *snapshot;
    const struct timeline *timeline; // NULL when the profile has none, or an empty one
    struct blame *blame;
    uint64_t window;
    size_t bursts_left_out;
    struct finding *items; // the dominant location, the causes by size, then the bursts by time
    size_t count;
};

// A `window` of 0 is the default, and `exclude` may be NULL. The result points into the snapshot. All of these end the
// command with a message if memory runs out.
void findings_collect(struct findings *findings, const struct snapshot *snapshot, uint64_t window,
                      const struct pattern *exclude);
void findings_free(struct findings *findings);
void findings_write_text(FILE *out, const struct findings *findings);
void findings_write_json(FILE *out, const struct findings *findings);

// The parts of findings_collect.
void findings_add(struct findings *findings, struct finding finding);
void findings_add_dominant(struct findings *findings);
void findings_add_causes(struct findings *findings);
void findings_add_bursts(struct findings *findings);

#endif
