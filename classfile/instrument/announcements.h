// Counts the objects that a class with no probes makes, such as a method reference that was linked before an attach.
// Each constructor of such an object counts it, unless the code that called the constructor has announced the call.
// A box is made by a constructor too, so a call of `valueOf` is announced in the same way.
#ifndef CLASSFILE_INSTRUMENT_ANNOUNCEMENTS_H
#define CLASSFILE_INSTRUMENT_ANNOUNCEMENTS_H

#include "classfile/instrument/planner.h"

enum {
    ANNOUNCEMENTS_OLDEST_VERSION = 49 // an older class file cannot name a class as a constant
};

// The class whose constructor this call runs for an object that its caller counts, or no data if there is none.
struct bytes announcements_constructed_by(const struct member *callee);

// False for the few classes whose constructors must stay as they are, for the JIT's sake.
bool announcements_can_count(struct bytes class_name);

// Adds the marks, after all the others of the method.
void announcements_plan(struct planner *planner);

#endif
