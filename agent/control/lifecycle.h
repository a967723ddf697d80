// A profiling session, from the JVM's start or an attach to its exit or a stop. There is at most one at a time.
#ifndef JTALLY_AGENT_CONTROL_LIFECYCLE_H
#define JTALLY_AGENT_CONTROL_LIFECYCLE_H

#include "runtime/base/channel.h"
#include "runtime/options/options.h"

#include <jni.h>
#include <stdio.h>

bool lifecycle_is_open(void);
enum channel_status lifecycle_state(void);

// Marks the open session as one that ends with its leases. The mark goes once a stop is under way.
void lifecycle_mark_leased(void);
bool lifecycle_is_leased(void);

// From Agent_OnLoad. Takes over the options. `per_process` puts the process id in the names of its files.
bool lifecycle_load(JavaVM *vm, struct options *options, bool per_process, struct problem *problem);

// Both tell the user what they did on `reply`, which may be NULL for an attach. Only the control thread stops.
bool lifecycle_attach(JavaVM *vm, const char *text, const char *directory, FILE *reply, struct problem *problem);
bool lifecycle_stop(JavaVM *vm, FILE *reply, struct problem *problem);

enum dump_form {
    DUMP_AS_TEXT, // a DUMP section
    DUMP_AS_PROFILE,
    DUMP_AS_BRIEF_PROFILE, // may lack the list of the program's methods, which can be long
};

// The totals so far. Any thread may ask.
bool lifecycle_dump(FILE *reply, enum dump_form form, struct problem *problem);

#endif
