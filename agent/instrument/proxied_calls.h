// Lets a library's subclass of one of the program's classes, such as a Spring proxy, trust the stored caller.
//
// A call within the program stores no caller, so such a subclass would have to walk the stack. Once a framework that
// makes them is in sight, every call that could reach one stores. A method then needs the walk only if a class that was
// rewritten earlier calls one of that name without a store. Any thread may call these.
#ifndef JTALLY_AGENT_INSTRUMENT_PROXIED_CALLS_H
#define JTALLY_AGENT_INSTRUMENT_PROXIED_CALLS_H

#include "classfile/format/pool.h"

// For each class that is loaded, as its class file names it.
void proxied_calls_see_class(struct bytes name);

// The two halves of a rewrite_policy.
bool proxied_calls_may_skip_store(const struct member *callee);
bool proxied_calls_always_store(const struct member *method);

#endif
