// Puts probes into a parsed class. They call the static methods of REWRITE_PROBE_CLASS (runtime/probe/JTally.java).
#ifndef CLASSFILE_INSTRUMENT_REWRITE_H
#define CLASSFILE_INSTRUMENT_REWRITE_H

#include "classfile/instrument/policy.h"

struct rewrite_result {
    bool changed;
    bool outgrew_compiler; // probes took a method past the size that HotSpot compiles by default
    uint32_t allocations;  // sites that got a probe
    uint32_t calls;        // calls that record their caller
};

// Afterwards class_write gives the new class. On failure use the original, and see `file->error`.
// A method that already holds probes is left as it is, so rewriting twice never counts twice.
enum class_status rewrite_class(struct class_file *file, const struct rewrite_policy *policy,
                                struct rewrite_result *result);

#endif
