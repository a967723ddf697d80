// Which growing cohorts are parts of one leak, and which are held by soft references alone.
//
// The agent follows the fields of each suspect's samples a short way, and says whose samples it met there.
#ifndef JTALLY_RUNTIME_SURVIVAL_OWNERSHIP_H
#define JTALLY_RUNTIME_SURVIVAL_OWNERSHIP_H

#include "runtime/survival/live_set.h"

enum {
    OWNERSHIP_MOST_GROWING = 32,
    OWNERSHIP_MOST_SUSPECTS = 96, // the rest are soft references that do not grow
};

struct leak_suspect {
    struct cohort *cohort;
    bool soft_references;                 // its objects are SoftReferences
    bool cleared;                         // most of those have lost their referents
    double holds[OWNERSHIP_MOST_GROWING]; // the estimated bytes of each growing suspect
};

// The growing suspects come first.
struct ownership {
    struct leak_suspect suspects[OWNERSHIP_MOST_SUSPECTS];
    size_t count, growing;
};

// Fills a zeroed one with the largest growing cohorts. False if none has grown much since it was last examined.
bool ownership_choose(struct ownership *ownership, const struct live_set *live_set);

// A cohort that may or may not be a suspect already.
void ownership_add_soft_references(struct ownership *ownership, struct cohort *cohort);

// Once `holds` and `cleared` are known. Sets each growing cohort's `owners` and `soft`.
void ownership_settle(const struct ownership *ownership);

#endif
