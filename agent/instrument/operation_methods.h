// Finds the methods that `operation=` names as their classes load, and gives them their probes.
#ifndef JTALLY_AGENT_INSTRUMENT_OPERATION_METHODS_H
#define JTALLY_AGENT_INSTRUMENT_OPERATION_METHODS_H

#include "classfile/format/class.h"
#include "runtime/base/problem.h"
#include "runtime/options/options.h"

enum {
    // In the life of a JVM, since probes can outlive a run.
    OPERATION_METHODS_MOST = 1024
};

// The number that the probes of this operation pass, the same in every run. -1 if there is no room for another.
int operation_methods_number(const char *name);

// Whether operation_methods_add_probes has anything to do in the class with this dotted name.
bool operation_methods_concern(const struct options *options, const char *class_name);

// Returns the class with the probes, in the arena, or no data if it gets none.
struct bytes operation_methods_add_probes(const struct options *options, const char *class_name, struct bytes source,
                                          struct arena *arena);

// True, with a whole sentence, if the report must say something about this operation: that no method has the name, say.
bool operation_methods_remark(const char *name, struct problem *remark);

// True if its class has loaded and has no such method.
bool operation_methods_is_missing(const char *name);

// Forgets what an earlier run found.
void operation_methods_reset(void);

#endif
