// Answers `jtally holders`: walks the heap once, and says what keeps the followed objects of some locations alive.
#ifndef JTALLY_AGENT_COLLECTORS_LIVE_HOLDERS_H
#define JTALLY_AGENT_COLLECTORS_LIVE_HOLDERS_H

#include "runtime/base/problem.h"

#include <stdio.h>

// `request` is what follows CHANNEL_HOLDERS. For one thread at a time, which must be the only one that can stop the
// run.
bool holders_answer(const char *request, FILE *reply, struct problem *problem);

#endif
