// What the rewriter knows of the JDK's own methods. It goes by names alone, since a load hook can look at no other
// class than the one in hand.
#ifndef CLASSFILE_INSTRUMENT_JDK_H
#define CLASSFILE_INSTRUMENT_JDK_H

#include "classfile/format/class.h"
#include "classfile/instrument/recipes.h"

// A call whose allocation is counted where it is called, because the method is native or C2 may skip its bytecode.
struct counted_call {
    const char *owner, *name, *descriptor;
    enum probe probe;
    bool reflective;  // -reflect leaves it out
    const char *type; // NULL if known only at run time
    // The site to name. NULL for the method that holds the call.
    const char *site_owner, *site_name;
};

enum method_trait {
    TRAIT_COUNTED_AT_CALL = 1 << 0, // its own allocations get no probe
    TRAIT_SIGNALS_BODY = 1 << 1,    // it tells the probe at its call that its bytecode ran, and counted
    TRAIT_NO_LINES = 1 << 2,        // its sites must read the same as the probe at its call, which knows no line
    TRAIT_UPCALL = 1 << 3,          // it is entered with no call that could record a caller
    TRAIT_DEFINES_HIDDEN = 1 << 4,
    TRAIT_RENAMES_THREAD = 1 << 5,
    TRAIT_MOUNTS = 1 << 6,          // runs a virtual thread on this carrier
    TRAIT_YIELDS = 1 << 7,          // may return on another carrier
    TRAIT_STARTS_VIRTUAL = 1 << 8,  // the first frame of a virtual thread
    TRAIT_IN_CHAIN = 1 << 9,        // each return moves a chain's caller on to its next call
    TRAIT_IN_CHAIN_ONCE = 1 << 10,  // only the last does, since the others follow a call that has done so
    TRAIT_JVM_CONSTRUCTS = 1 << 11, // the JVM may call this constructor, for an exception that no probe has counted
    TRAIT_BRIEF_UPCALL = 1 << 12,   // like TRAIT_UPCALL, but it allocates at once and runs only the JDK's code
};

// Whether a class of this name is the JDK's, given whether the boot or platform loader defines it.
bool jdk_owns(struct bytes name, bool jdk_loader);
// Whether a class of this name could be the JDK's.
bool jdk_may_own(struct bytes class_name);

const struct counted_call *jdk_counted_call(const struct member *callee);

// The method_trait bits of a method.
unsigned jdk_method_traits(struct bytes class_name, const struct method *method);

// Whether an instance method like this could be the one through which the JVM asks a loader for a class.
bool jdk_is_load_class(struct bytes name, struct bytes descriptor);

// Whether the method allocates nothing, short of throwing one of the exceptions below or initialising a class.
bool jdk_is_harmless(const struct member *callee);
bool jdk_harmless_methods_throw(struct bytes class_name);

// Whether a program's class could inherit the code of a method like this one from the JDK.
bool jdk_is_inheritable(const struct member *callee);

#endif
