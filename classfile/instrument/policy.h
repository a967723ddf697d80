// What the rewriter is told about a class, and what it tells in return about the sites that it finds.
#ifndef CLASSFILE_INSTRUMENT_POLICY_H
#define CLASSFILE_INSTRUMENT_POLICY_H

#include "classfile/format/class.h"

#define REWRITE_PROBE_CLASS "java/lang/JTally"

enum site_kind {
    SITE_OBJECT,   // an instance of `type`
    SITE_ARRAY,    // an array of `type`, or one that is itself `type`
    SITE_ANY_TYPE, // the type is known only at run time
    SITE_CLONE,    // the same, made by Object.clone
    SITE_CALL,     // a call that may enter library code
};

// A place that a probe names by number.
struct site {
    const struct method *method;
    struct bytes type; // as a Class constant spells it
    // What a call names. For an allocation, the library method that makes it, if it is counted at the call instead.
    struct member library;
    uint16_t line;
    uint8_t kind;    // a site_kind
    bool of_element; // `type` names the element, not the array
};

struct rewrite_policy {
    bool excluded;      // count nothing here, but still hand over the hidden classes that this class defines
    bool library;       // the class is library code
    bool hidden;        // the class cannot be found by its name
    bool callers;       // charge what library code allocates to its caller
    bool meters;        // instead, meter the calls of library code, which has no probes (metering.h)
    bool reflect;       // count clones, copies and reflection
    bool chains;        // leave StringBuilder chains for C2 to fuse (chains.h)
    bool thread_names;  // report Thread.setName
    bool follows;       // hand new objects over, for +live (follows.h)
    bool carrier_state; // a virtual thread shares its caller with its carrier
    bool old_handlers;  // an exception may be caught by a method that was running before it could get probes
    // Announce every constructor call (announcements.h). This is for a class that a later attach cannot rewrite again.
    bool always_announces;
    // What `is_library` accepts may be a part of the same project, and so take or return the program's types.
    bool libraries_know_program;
    bool excludes_classes; // any of the program's classes may have a subclass with no probes
    bool expects_heirs;    // the class is the JDK's, and may have inheritable methods that jdk.h does not list

    void *context;
    // Returns the first of `count` consecutive numbers for these sites, or 0 if there are none to give. Required.
    uint32_t (*number_sites)(void *context, const struct site *sites, size_t count);
    // Hears of each method whose counts will be incomplete. Required.
    void (*uncounted)(void *context, const struct method *method, const char *reason);
    // Whether a class outside the JDK stores no callers, being library code or excluded. NULL if all do.
    bool (*is_library)(void *context, struct bytes class_name);
    // Whether code with no probes makes objects of this class, or implements an interface's method by entering library
    // code or a constructor. Both are NULL if there is no such code.
    bool (*counts_itself)(void *context, struct bytes class_name);
    bool (*is_unprobed)(void *context, const struct member *method);
    // For calls within the program that a library's subclass could override: whether this one may go without a store,
    // and whether none to this method has. If they are NULL, none stores.
    bool (*may_skip_store)(const struct member *callee);
    bool (*always_stores)(const struct member *method);
    // With `meters`: whether no use of this class can load or initialise it any more. NULL if that is not known of any.
    bool (*is_initialised)(void *context, struct bytes class_name);
    // Whether all that runs below this method is charged to its caller. NULL if no method anywhere is tracked.
    bool (*is_tracked)(void *context, const struct method *method);
};

#endif
