// Where control can pass from the program's code into library code. Either the call stores the caller, or the method
// that it reaches forgets it. Were neither to happen, the call before would be charged.
#ifndef CLASSFILE_INSTRUMENT_ENTRIES_H
#define CLASSFILE_INSTRUMENT_ENTRIES_H

#include "classfile/instrument/policy.h"

bool entries_may_be_library(const struct rewrite_policy *policy, struct bytes class_name);
// NULL unless the call names a method that this very class declares.
const struct method *entries_own_method(const struct class_file *file, const struct member *callee);
// Every switch on an enum makes this call. Of the JDK's classes, only Enum has such a method to inherit.
bool entries_is_ordinal(const struct member *callee);

// Whether the program's call of the method at this pool index must store the caller.
bool entries_call_stores(const struct class_file *file, const struct rewrite_policy *policy, uint16_t index,
                         const struct member *callee);

// Whether a library class extends or implements one of the program's types, as a proxy does.
bool entries_stands_in(const struct class_file *file, const struct rewrite_policy *policy);

// Whether a call that stores nothing can reach this method of such a class.
bool entries_method_forgets(const struct class_file *file, const struct rewrite_policy *policy,
                            const struct method *method);

// jdk.h lists the methods of the JDK's main API, and a call that could reach one stores the caller. The program can
// also inherit from any other module, from an internal package or from a newer JDK, and a call does not show that. So
// each such method asks, as it starts, whether a class of the program has turned out to descend from its class.

enum {
    ENTRIES_CLASS_SLOTS = 1 << 15
};

// Whether a class of the program could descend from this one, and reach it by calls that store nothing.
bool entries_may_have_heirs(const struct class_file *file, const struct rewrite_policy *policy);

// Whether this method of such a class must ask.
bool entries_method_asks_for_heirs(const struct class_file *file, const struct method *method);

// The number by which the class asks. Classes may share one, which only costs time.
uint16_t entries_class_slot(struct bytes class_name);

#endif
