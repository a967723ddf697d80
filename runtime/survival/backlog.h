// Recognises a queue that is filled faster than it is emptied.
//
// Its objects all die in the end, as those of a bounded cache do. But they wait ever longer, and the live bytes rise at
// an even pace from one collection of the whole heap to the next.
#ifndef JTALLY_RUNTIME_SURVIVAL_BACKLOG_H
#define JTALLY_RUNTIME_SURVIVAL_BACKLOG_H

#include "runtime/survival/growth.h"

// A leak, unsettled, or GROWTH_NONE for anything that is no backlog. The live set must have a reading.
struct growth backlog_judge(const struct live_set *live_set, const struct cohort *cohort);

#endif
