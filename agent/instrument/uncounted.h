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

// The same as uncounted_add, for a subject that leaves no object of the program's uncounted.
void uncounted_add_harmless(const char *subject, const char *reason);

// The same for one that most programs have and few ever allocate through. It matters only if a thread shows a gap.
void uncounted_add_unlikely(const char *subject, const char *reason);

// Whether anything is listed, anything unlikely, and anything that is neither that nor harmless. None takes a lock.
bool uncounted_exist(void);
bool uncounted_has_unlikely(void);
bool uncounted_may_allocate(void);

// Whether this method, named as in reports, is listed, or its class is.
bool uncounted_covers(const char *method);

#endif
