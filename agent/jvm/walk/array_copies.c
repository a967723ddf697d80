#include "agent/jvm/walk/array_copies.h"

#include "agent/jvm/walk/peek.h"
#include "agent/jvm/walk/vm_layout.h"
#include "agent/jvm/walk/vm_method.h"
#include "classfile/format/opcodes.h"

#include <string.h>

enum {
    // The checks of a copy's arguments have its position, and stand within this many bytes before the call.
    CHECKS_REACH = 128,
    SHORTEST_INSTRUCTION = 4,
    LARGEST_INLINED = 512, // bytes of bytecode: more than FreqInlineSize, even as jtally raises it
    MOST_BYTECODE_READ = 4096,
};

static _Atomic uintptr_t first_stub = UINTPTR_MAX, end_of_stubs;

// The JVM generates them one after another.
void array_copies_note_stub(const char *name, uintptr_t start, size_t size) {
    if (!strstr(name, "arraycopy") || strstr(name, "slow") || strstr(name, "nofail"))
        return;
    first_stub = start < first_stub ? start : first_stub;
    end_of_stubs = start + size > end_of_stubs ? start + size : end_of_stubs;
}

bool array_copies_is_stub(uintptr_t pc) {
    return pc >= first_stub && pc < end_of_stubs;
}

// The method that a call is bound to: a static, private or final one. 0 for any other instruction.
static uintptr_t find_callee(const struct vm_method *caller, size_t index, struct vm_method *callee) {
    uint64_t opcode = peek(caller->code + index, 1);
    if (opcode < OP_INVOKEVIRTUAL || opcode > OP_INVOKESTATIC || vm_layout.calls.cache == VM_LAYOUT_ABSENT)
        return 0;
    uintptr_t entries = peek_pointer(caller->pool + vm_layout.calls.cache);
    if (vm_layout.calls.array != VM_LAYOUT_ABSENT)
        entries = peek_pointer(entries + vm_layout.calls.array);
    // The JVM has replaced the operand with the number of an entry.
    uintptr_t entry = entries + vm_layout.calls.first + peek(caller->code + index + 1, 2) * vm_layout.calls.entry_bytes;
    uintptr_t address =
        peek_pointer(entry + (opcode == OP_INVOKEVIRTUAL ? vm_layout.calls.final_method : vm_layout.calls.method));
    return vm_method_open(address, callee) ? address : 0;
}

static bool is_copy(const struct vm_method *method) {
    return vm_method_is_named(method, "arraycopy") || vm_method_is_named(method, "copyOf") ||
           vm_method_is_named(method, "copyOfRange");
}

struct call_search {
    struct code_scope path[ARRAY_COPIES_MOST_INLINED]; // outermost first
    size_t found, bytecode_read;
    struct copy_call *call;
};

// It tries every byte as an instruction. An operand that looks like a call leads to no method, or hardly ever.
static void search_method(struct call_search *search, uintptr_t address, size_t depth) {
    struct vm_method method;
    if (!vm_method_open(address, &method) || (depth && method.code_size > LARGEST_INLINED))
        return;
    search->bytecode_read += method.code_size;
    for (size_t index = 0; index < method.code_size && search->found < 2; index++) {
        if (search->bytecode_read > MOST_BYTECODE_READ)
            return;
        struct vm_method callee;
        uintptr_t callee_address = find_callee(&method, index, &callee);
        search->path[depth] = (struct code_scope){.method = address, .bytecode_index = index};
        if (callee_address && vm_method_is_named(&callee, "arraycopy")) {
            search->found++;
            search->call->depth = depth + 1;
            for (size_t i = 0; i <= depth; i++)
                search->call->scopes[i] = search->path[depth - i];
        } else if (callee_address && depth + 1 < ARRAY_COPIES_MOST_INLINED) {
            search_method(search, callee_address, depth + 1);
        }
    }
}

static bool find_recorded(const struct code_blob *blob, uintptr_t pc, struct copy_call *call) {
    uint32_t tried = 0;
    for (uintptr_t at = pc; at > blob->code && pc - at <= CHECKS_REACH; at -= SHORTEST_INSTRUCTION) {
        uint32_t number = code_blob_find_scope(blob, at);
        if (!number || number == tried)
            continue;
        tried = number;
        *call = (struct copy_call){1, {code_blob_scope(blob, number)}};
        struct vm_method method, callee;
        if (vm_method_open(call->scopes->method, &method) &&
            find_callee(&method, call->scopes->bytecode_index, &callee) && is_copy(&callee))
            return true;
    }
    return false;
}

bool array_copies_find_call(const struct code_blob *blob, uintptr_t pc, struct copy_call *call) {
    if (find_recorded(blob, pc, call))
        return true;
    struct call_search search = {.call = call};
    for (uint32_t next = code_blob_find_scope(blob, pc); next && !search.found;) {
        struct code_scope scope = code_blob_scope(blob, next);
        search_method(&search, scope.method, 0);
        next = scope.outer;
        if (search.found)
            call->scopes[call->depth - 1].outer = next;
    }
    return search.found == 1 && search.bytecode_read <= MOST_BYTECODE_READ;
}
