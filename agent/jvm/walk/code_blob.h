// Finds and reads the pieces of machine code that HotSpot has generated: compiled methods and stubs.
//
// Everything here is safe in a signal handler, and with any address.
#ifndef JTALLY_AGENT_JVM_WALK_CODE_BLOB_H
#define JTALLY_AGENT_JVM_WALK_CODE_BLOB_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum code_kind {
    CODE_OUTSIDE, // C code, or no code at all
    CODE_INTERPRETER,
    CODE_COMPILED,
    CODE_NATIVE_WRAPPER, // calls a native method, or stands in for one
    CODE_STUB,
};

struct code_blob {
    enum code_kind kind;
    uintptr_t address; // the rest is not set for C code or the interpreter
    uintptr_t code;
    size_t frame_size; // in bytes, with the return address; 0 if it has none or does not say
};

// One of the methods, inlined or not, that are running at some point of compiled code.
struct code_scope {
    uintptr_t method;
    size_t bytecode_index;
    uint32_t outer; // the scope that it is inlined into, or 0
};

struct code_blob code_blob_at(uintptr_t pc);

// Copies as much of the blob's name as fits.
void code_blob_name(const struct code_blob *blob, char *name, size_t size);

// The rest is for compiled methods and native wrappers.

uintptr_t code_blob_method(const struct code_blob *blob);
uintptr_t code_blob_entry(const struct code_blob *blob);
bool code_blob_has_built_frame(const struct code_blob *blob, uintptr_t pc);

// A frame that is to be deoptimised returns to a handler. This gives the address that it would have returned to.
uintptr_t code_blob_original_pc(const struct code_blob *blob, uintptr_t pc, uintptr_t sp);

// The innermost scope of the instruction that ends at `pc`, or 0 if none is recorded.
uint32_t code_blob_find_scope(const struct code_blob *blob, uintptr_t pc);
struct code_scope code_blob_scope(const struct code_blob *blob, uint32_t scope);

#endif
