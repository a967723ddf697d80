// Finds the line that is in one of the JVM's routines for copying arrays.
//
// C2 records no position for its calls of those, so the nearest position belongs to other code, often to a method
// further out. This looks for a call of System.arraycopy or the like, first among the positions just before, and then
// in the bytecode of what the nearest method may have inlined. All but array_copies_note_stub is safe in a signal
// handler.
#ifndef JTALLY_AGENT_JVM_WALK_ARRAY_COPIES_H
#define JTALLY_AGENT_JVM_WALK_ARRAY_COPIES_H

#include "agent/jvm/walk/code_blob.h"

enum {
    ARRAY_COPIES_MOST_INLINED = 6
};

// The methods that lead to the copy, innermost first. The last one's `outer` is the recorded scope that comes next.
struct copy_call {
    size_t depth;
    struct code_scope scopes[ARRAY_COPIES_MOST_INLINED];
};

// For each stub that the JVM has generated, on one thread at a time.
void array_copies_note_stub(const char *name, uintptr_t start, size_t size);
bool array_copies_is_stub(uintptr_t pc);

// `pc` is where the copy returns to in a compiled method. False unless just one call fits.
bool array_copies_find_call(const struct code_blob *blob, uintptr_t pc, struct copy_call *call);

#endif
