// Where control can pass from the program's code into library code. Either the call stores the caller, or the method
// that it reaches forgets it. Were neither to happen, the call before would be charged.
#ifndef CLASSFILE_INSTRUMENT_ENTRIES_H
#define CLASSFILE_INSTRUMENT_ENTRIES_H

#include "classfile/instrument/policy.h"

// Whether the program's call of the method at this pool index must store the caller.
bool entries_call_stores(const struct class_file *file, const struct rewrite_policy *policy, uint16_t index,
                         const struct member *callee);

// Whether a library class extends or implements one of the program's types, as a proxy does.
bool entries_stands_in(const struct class_file *file, const struct rewrite_policy *policy);

// Whether a call that stores nothing can reach this method of such a class.
bool entries_method_forgets(const struct class_file *file, const struct rewrite_policy *policy,
                            const struct method *method);

#endif
