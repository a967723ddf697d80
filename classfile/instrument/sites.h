// Decides which probes each method of a class needs, and where.
#ifndef CLASSFILE_INSTRUMENT_SITES_H
#define CLASSFILE_INSTRUMENT_SITES_H

#include "classfile/instrument/plan.h"

// False when memory runs out.
bool sites_start_plan(struct plan *plan, struct class_file *file, const struct rewrite_policy *policy);

// Appends to the plan. Running out of memory fails one of its buffers.
struct method_plan sites_plan_method(struct plan *plan, const struct code *code);

#endif
