// Adds the probes of +live, which hand each new object to runtime/probe/JTallyFollows.java.
#ifndef CLASSFILE_INSTRUMENT_FOLLOWS_H
#define CLASSFILE_INSTRUMENT_FOLLOWS_H

#include "classfile/instrument/planner.h"

// Gives a companion to each mark from `first_mark` on that counts an object which a probe can get hold of.
void follows_plan(struct planner *planner, size_t first_mark);

#endif
