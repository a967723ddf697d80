// Links probes into a class, and turns their recipes into patches.
#ifndef CLASSFILE_INSTRUMENT_PROBES_H
#define CLASSFILE_INSTRUMENT_PROBES_H

#include "classfile/format/code.h"
#include "classfile/instrument/chains.h"
#include "classfile/instrument/recipes.h"

// What an array's size depends on. The first four are the primitive types, as a shift.
enum probe_element {
    ELEMENT_BYTE,
    ELEMENT_CHAR,
    ELEMENT_INT,
    ELEMENT_LONG,
    ELEMENT_REFERENCE,
    ELEMENT_COUNT,
};

// Of an array of `type`, or else of the array that `type` is.
enum probe_element probes_element(struct bytes type, bool of_element);

struct probe_use {
    enum probe probe;
    bool reads_caller;
    enum probe_element element;
    uint32_t site;
};

// The methods of the probe class that one class has linked to. A zeroed struct has none.
struct probe_links {
    uint16_t methods[PROBE_COUNT][2]; // by probe, and by whether it reads the caller
    uint16_t expect_intrinsic, caller, own_caller, restore_line, after_new;
    uint16_t replays[CHAINS_REPLAY_METHODS];
};

// Adds what this probe needs to the constant pool. False if it does not fit.
bool probes_link(struct probe_links *links, struct pool *pool, enum probe probe, bool reads_caller);

// Appends a linked probe to the patches of `instruction`, or to the prologue if that is NULL.
// False when memory runs out.
bool probes_insert(const struct probe_links *links, struct code *code, struct instruction *instruction,
                   struct probe_use use);

#endif
