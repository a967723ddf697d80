// The thread that waits for the program to warm up, runs one experiment after another, and logs their outcomes.
#ifndef JTALLY_AGENT_COLLECTORS_CAUSAL_EXPERIMENTER_H
#define JTALLY_AGENT_COLLECTORS_CAUSAL_EXPERIMENTER_H

#include "runtime/options/options.h"

// Sampling must be on and the log open. When the thread has no more to do, it calls `finish` with the reason, as
// coz_file.h spells it, unless experimenter_stop came first. False if the thread cannot start.
bool experimenter_start(const struct options *options, void (*finish)(const char *reason));

// Returns once the thread has ended. No thread then owes any delay.
void experimenter_stop(void);

#endif
