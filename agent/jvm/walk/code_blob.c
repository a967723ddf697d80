#include "agent/jvm/walk/code_blob.h"

#include "agent/jvm/walk/machine.h"
#include "agent/jvm/walk/packed_numbers.h"

#include <string.h>

enum {
    FREE_SEGMENT = 0xFF,
    MOST_HOPS = 4096,
};

static bool has(uintptr_t field) {
    return field != VM_LAYOUT_ABSENT;
}

// The address that a 32-bit field of the blob gives as a distance from `base`.
static uintptr_t relative(uintptr_t blob, uintptr_t field, uintptr_t base) {
    return base + (uintptr_t)(intptr_t)peek_int(blob + field);
}

// Some JDKs keep an address in the blob, and others its distance from the blob.
static uintptr_t address_in(uintptr_t blob, uintptr_t pointer_field, uintptr_t offset_field) {
    if (has(pointer_field))
        return peek_pointer(blob + pointer_field);
    return has(offset_field) ? relative(blob, offset_field, blob) : 0;
}

// The map has a byte for each segment of the heap, which says how far back to look for the first of its block.
static uintptr_t find_in_heap(const struct vm_code_heap *heap, uintptr_t pc) {
    if (pc >= peek_pointer(heap->used_end))
        return 0;
    uintptr_t segment = (pc - heap->start) >> heap->segment_shift;
    for (size_t hops = 0; hops < MOST_HOPS; hops++) {
        uintptr_t back = peek(heap->segment_map + segment, 1);
        if (back == FREE_SEGMENT || back > segment)
            return 0;
        if (back == 0) {
            uintptr_t block = heap->start + (segment << heap->segment_shift);
            return peek(block + vm_layout.blob.block_used, 1) ? block + vm_layout.blob.block_bytes : 0;
        }
        segment -= back;
    }
    return 0;
}

static uintptr_t find(uintptr_t pc) {
    for (unsigned i = 0; i < vm_layout.heap_count; i++)
        if (pc >= vm_layout.heaps[i].start && pc < vm_layout.heaps[i].end)
            return find_in_heap(&vm_layout.heaps[i], pc);
    return 0;
}

void code_blob_name(const struct code_blob *blob, char *name, size_t size) {
    peek_bytes(name, peek_pointer(blob->address + vm_layout.blob.name), size - 1);
    name[size - 1] = '\0';
}

struct code_blob code_blob_at(uintptr_t pc) {
    if (pc >= vm_layout.interpreter_start && pc < vm_layout.interpreter_end)
        return (struct code_blob){.kind = CODE_INTERPRETER};
    struct code_blob blob = {.address = find(pc)};
    if (!blob.address)
        return blob;
    blob.code = address_in(blob.address, vm_layout.blob.code_begin, vm_layout.blob.code_offset);
    if (pc < blob.code || pc > relative(blob.address, vm_layout.blob.size, blob.address))
        return (struct code_blob){.kind = CODE_OUTSIDE};
    char name[sizeof "native nmethod"];
    code_blob_name(&blob, name, sizeof name);
    blob.kind = strcmp(name, "nmethod") == 0          ? CODE_COMPILED
                : strcmp(name, "native nmethod") == 0 ? CODE_NATIVE_WRAPPER
                                                      : CODE_STUB;
    int32_t words = peek_int(blob.address + vm_layout.blob.frame_size);
    blob.frame_size = words > 0 ? (size_t)words * MACHINE_WORD : 0;
    return blob;
}

uintptr_t code_blob_method(const struct code_blob *blob) {
    return peek_pointer(blob->address + vm_layout.compiled.method);
}

uintptr_t code_blob_entry(const struct code_blob *blob) {
    if (has(vm_layout.compiled.entry_point))
        return peek_pointer(blob->address + vm_layout.compiled.entry_point);
    return blob->code + peek(blob->address + vm_layout.compiled.entry_offset, sizeof(uint16_t));
}

// The field has 16 bits in newer JDKs, and no prologue is long enough to need more.
bool code_blob_has_built_frame(const struct code_blob *blob, uintptr_t pc) {
    int16_t complete = (int16_t)peek(blob->address + vm_layout.blob.frame_complete, sizeof complete);
    return complete < 0 || pc >= blob->code + (uintptr_t)complete;
}

uintptr_t code_blob_original_pc(const struct code_blob *blob, uintptr_t pc, uintptr_t sp) {
    uintptr_t method = blob->address;
    if (pc != address_in(method, vm_layout.compiled.deopt_begin, vm_layout.compiled.deopt_offset) &&
        pc != address_in(method, vm_layout.compiled.handle_deopt_begin, vm_layout.compiled.handle_deopt_offset))
        return pc;
    return peek_pointer(relative(method, vm_layout.compiled.original_pc, sp));
}

// Since JDK 23, the records of inlining lie outside the code cache.
static uintptr_t records_base(uintptr_t blob) {
    return has(vm_layout.compiled.immutable_data) ? peek_pointer(blob + vm_layout.compiled.immutable_data) : blob;
}

static uintptr_t scopes_start(uintptr_t blob) {
    if (has(vm_layout.compiled.scopes_begin))
        return peek_pointer(blob + vm_layout.compiled.scopes_begin);
    return relative(blob, vm_layout.compiled.scopes_offset, records_base(blob));
}

static uintptr_t methods_start(uintptr_t blob) {
    if (has(vm_layout.blob.mutable_data))
        return relative(blob, vm_layout.blob.relocation_size, peek_pointer(blob + vm_layout.blob.mutable_data));
    if (has(vm_layout.compiled.immutable_data))
        return relative(blob, vm_layout.blob.data_offset, blob) +
               peek(blob + vm_layout.compiled.metadata_offset, sizeof(uint16_t));
    return relative(blob, vm_layout.compiled.metadata_offset, blob);
}

// The positions are in order of their address, and each describes the code that leads up to it.
uint32_t code_blob_find_scope(const struct code_blob *blob, uintptr_t pc) {
    uintptr_t first = relative(blob->address, vm_layout.compiled.positions_offset, records_base(blob->address));
    uintptr_t end = has(vm_layout.compiled.immutable_data)
                        ? scopes_start(blob->address)
                        : relative(blob->address, vm_layout.compiled.dependencies_offset, blob->address);
    size_t count = end > first ? (end - first) / vm_layout.position.bytes : 0;
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (peek_int(first + middle * vm_layout.position.bytes + vm_layout.position.pc) < (intptr_t)(pc - blob->code))
            low = middle + 1;
        else
            high = middle;
    }
    return low < count ? (uint32_t)peek_int(first + low * vm_layout.position.bytes + vm_layout.position.scope) : 0;
}

struct code_scope code_blob_scope(const struct code_blob *blob, uint32_t scope) {
    uintptr_t at = scopes_start(blob->address) + scope;
    uint32_t outer = packed_unsigned(&at);
    uint32_t method_number = packed_unsigned(&at);
    // Both numbers are stored one too high. A position of 0 is the method's entry.
    uint32_t position = packed_unsigned(&at);
    return (struct code_scope){
        .method = peek_pointer(methods_start(blob->address) + (method_number - 1) * MACHINE_WORD),
        .bytecode_index = position ? position - 1 : 0,
        .outer = outer < scope ? outer : 0,
    };
}
