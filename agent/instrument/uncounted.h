// The list of what a run's counts leave out, for its reports. Any thread may add to it at any time.
#ifndef JTALLY_AGENT_INSTRUMENT_UNCOUNTED_H
#define JTALLY_AGENT_INSTRUMENT_UNCOUNTED_H

#include "runtime/model/snapshot.h"

// Forgets the list of an earlier run.
void uncounted_reset(void);

// `subject` is a class or a method, or NULL for a class with no name.
void uncounted_add(const char *subject, const char *reason);

// False when memory runs out.
bool uncounted_describe(struct snapshot *into);

#endif
