// Plans the probes of count=lines, which charge a call of library code with what the JVM's total for the thread gains
// meanwhile (runtime/counting/line_meter.h).
//
// The thread has one open line, or none. A call opens its own, and afterwards the one from before is open again. The
// program's own `new` is counted at its site, and is in the JVM's total unless the JIT removed it. So a method that has
// one closes the open line for as long as it runs, in case library code has called it. An instruction that may load
// or initialise a class is metered the first time that it runs.
#ifndef CLASSFILE_INSTRUMENT_METERING_H
#define CLASSFILE_INSTRUMENT_METERING_H

#include "classfile/instrument/planner.h"

enum {
    METERING_SLOTS = 1 << 15
};

// A call that names one of the program's types can still reach library code: an inherited method, a proxy, a method
// reference. It is metered once the agent has set the flag with this number. Calls may share one, which only costs
// time.
uint16_t metering_slot(struct bytes class_name, struct bytes method_name);

// Whether what this call makes is counted at the call instead, as a box is.
bool metering_is_counted(const struct planner *planner, const struct instruction *call);

// A StringBuilder chain is metered as one call, so that C2 can fuse it. Returns its last instruction, or 0 if no chain
// starts here.
uint16_t metering_chain_end(const struct planner *planner, uint32_t start);

// For a method whose own allocations have their marks, from `first_mark` on.
void metering_plan(struct planner *planner, size_t first_mark);

#endif
