// Where the running HotSpot keeps what a stack walk reads. It comes from the tables that the JVM exports for debuggers.
#ifndef JTALLY_AGENT_JVM_WALK_VM_LAYOUT_H
#define JTALLY_AGENT_JVM_WALK_VM_LAYOUT_H

#include "runtime/base/problem.h"

#include <stdint.h>

// An offset that this JDK does not have.
#define VM_LAYOUT_ABSENT UINTPTR_MAX

enum {
    VM_LAYOUT_MOST_HEAPS = 8
};

struct vm_code_heap {
    uintptr_t start, end; // of the reserved memory
    uintptr_t used_end;   // the address of the pointer to the end of what is in use
    uintptr_t segment_map;
    unsigned segment_shift;
};

// Members named for a C++ field hold its offset, and those that end in `_bytes` hold the size of a type.
struct vm_layout {
    int release;
    uintptr_t interpreter_start, interpreter_end;
    uintptr_t call_stub_return; // where Java code that C has called returns to
    struct vm_code_heap heaps[VM_LAYOUT_MOST_HEAPS];
    unsigned heap_count;

    struct {
        uintptr_t anchor, state, stack_base, stack_size;
        int32_t in_java; // the state of a thread that runs Java code
    } thread;
    struct {
        uintptr_t sp, pc, fp, in_call_wrapper, in_upcall;
    } anchor;
    struct {
        uintptr_t block_bytes, block_used, name, size, frame_size, frame_complete, upcall_data;
        uintptr_t code_begin, code_offset, data_offset, relocation_size, mutable_data;
    } blob;
    struct {
        uintptr_t method, entry_point, entry_offset, original_pc;
        uintptr_t deopt_begin, deopt_offset, handle_deopt_begin, handle_deopt_offset;
        uintptr_t immutable_data, metadata_offset, scopes_begin, scopes_offset, positions_offset, dependencies_offset;
    } compiled;
    struct {
        uintptr_t bytes, pc, scope;
    } position;
    struct {
        uintptr_t constant_part, constant_part_bytes, pool, code_size, flags, name_index, descriptor_index;
    } method;
    struct {
        uintptr_t bytes, length, tags, tag_data, holder;
    } pool;
    // What a constant pool's calls have been resolved to. `cache` is absent if this JDK does not say.
    struct {
        uintptr_t cache, array, first, entry_bytes, method, final_method;
    } calls;
    struct {
        uintptr_t name, loader_data, loader;
    } type;
    struct {
        uintptr_t length, body;
    } symbol;
};

// Does not change once vm_layout_read has succeeded.
extern struct vm_layout vm_layout;

// The JVM must have started. False if it lacks something.
bool vm_layout_read(int jdk_release, struct problem *problem);

#endif
