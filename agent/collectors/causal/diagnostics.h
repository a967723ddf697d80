// Tells the user within seconds why no experiment can run, and what would do instead.
#ifndef JTALLY_AGENT_COLLECTORS_CAUSAL_DIAGNOSTICS_H
#define JTALLY_AGENT_COLLECTORS_CAUSAL_DIAGNOSTICS_H

#include "runtime/options/options.h"

struct diagnostics {
    uint64_t visits, last_visit; // how many there had been when last seen, and when that number last grew
    uint64_t last_candidate;     // when there was last a line to try
    bool told_of_progress, told_of_scope;
};

struct diagnostics diagnostics_begin(void);

// Call it every second or so. False if the run can never succeed.
bool diagnostics_check(struct diagnostics *diagnostics, const struct options *options, bool has_candidate);

#endif
