// Lists the few allocations that code which was linked before an attach hides from every probe. Nothing shows whether
// the program makes any, so each kind is listed once, as soon as code that could is known to exist.
#ifndef JTALLY_AGENT_INSTRUMENT_OLD_LINKAGE_H
#define JTALLY_AGENT_INSTRUMENT_OLD_LINKAGE_H

#include "classfile/format/pool.h"

// For each method of a hidden class that has no probes. `of_program` is false for the boot loader's.
void old_linkage_see_method(struct bytes class_name, const struct member *method, bool of_program);

// For each call in such a method of the program's whose object only its constructor counts.
void old_linkage_see_construction(const struct member *callee);

// For each class that the load hook rewrites.
void old_linkage_see_class(struct bytes class_name);

// For the start of a run.
void old_linkage_reset(void);

#endif
