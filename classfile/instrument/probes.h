// The bytecode of each probe.
#ifndef CLASSFILE_INSTRUMENT_PROBES_H
#define CLASSFILE_INSTRUMENT_PROBES_H

#include "classfile/format/code.h"
#include "classfile/instrument/chains.h"

enum probe {
    PROBE_NONE,

    // At an instruction that allocates.
    PROBE_OBJECT,
    PROBE_ARRAY,
    PROBE_BEFORE_COPY,
    PROBE_BEFORE_RANGE_COPY,
    PROBE_ARRAY_TREE,
    PROBE_OWN_CLASS,
    PROBE_CHAIN,

    // At a call whose allocation no probe inside it would always see.
    PROBE_BOX_INT,
    PROBE_BOX_SMALL,
    PROBE_BOX_LONG,
    PROBE_BOX_ALWAYS,
    PROBE_CLONE,
    PROBE_PRIMITIVE_CLONE,
    PROBE_RETURNED_OBJECT,
    PROBE_RETURNED_ARRAY,
    PROBE_COPY,
    PROBE_INTRINSIC_BYTES,
    PROBE_INTRINSIC_OBJECT,
    PROBE_PRODUCT,
    PROBE_BACKTRACE,
    PROBE_BODY_RAN,
    PROBE_MADE_BY_JVM,
    PROBE_MEMBERS,
    PROBE_ELEMENT,
    PROBE_CONTEXT,

    // Around the constructor of an exception that the JVM also makes by itself.
    PROBE_ANNOUNCE,
    PROBE_UNANNOUNCED,
    PROBE_UNANNOUNCED_MESSAGE,

    // Hand a class over to be rewritten, or a thread to be renamed.
    PROBE_DEFINE_ANONYMOUS,
    PROBE_DEFINE_HIDDEN,
    PROBE_RENAMED,

    // Keep the thread's caller right.
    PROBE_CALL,
    PROBE_ENCLOSED_CALL,
    PROBE_CALL_UNLESS_PINNED,
    PROBE_SAVE,
    PROBE_RESTORE,
    PROBE_FORGET,
    PROBE_PIN,
    PROBE_NO_CALLER,
    PROBE_CHAIN_CALLS,
    PROBE_NEXT_CALL,

    PROBE_COUNT,
};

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
    uint16_t arm, caller, own_caller;
    uint16_t replays[CHAINS_REPLAY_METHODS];
};

// Adds what this probe needs to the constant pool. False if it does not fit.
bool probes_link(struct probe_links *links, struct pool *pool, enum probe probe, bool reads_caller);

// Appends a linked probe to the patches of `instruction`, or to the prologue if that is NULL.
// False when memory runs out.
bool probes_insert(const struct probe_links *links, struct code *code, struct instruction *instruction,
                   struct probe_use use);

// Appends a load or store of a local, in its shortest form.
void probes_append_local(struct buffer *out, uint8_t opcode, size_t slot);

#endif
