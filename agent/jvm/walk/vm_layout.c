#include "agent/jvm/walk/vm_layout.h"

#include "agent/jvm/hotspot.h"
#include "agent/jvm/walk/peek.h"

#include <stddef.h>

struct vm_layout vm_layout;

// The first thing that was needed and not found.
static const char *missing;

static uintptr_t optional(const char *type, const char *field) {
    int64_t offset = hotspot_offset(type, field);
    return offset < 0 ? VM_LAYOUT_ABSENT : (uintptr_t)offset;
}

static uintptr_t either(uintptr_t first, uintptr_t second) {
    return first != VM_LAYOUT_ABSENT ? first : second;
}

static uintptr_t needed(uintptr_t found, const char *name) {
    if (found == VM_LAYOUT_ABSENT && !missing)
        missing = name;
    return found;
}

static uintptr_t required(const char *type, const char *field) {
    return needed(optional(type, field), field);
}

// Fields have moved between a class and its base class over the years.
static uintptr_t inherited(const char *type, const char *base, const char *field) {
    return needed(either(optional(type, field), optional(base, field)), field);
}

static uintptr_t size_of(const char *type) {
    int64_t size = hotspot_size(type);
    return needed(size < 0 ? VM_LAYOUT_ABSENT : (uintptr_t)size, type);
}

static uintptr_t static_pointer(const char *type, const char *field) {
    uintptr_t value = peek_pointer((uintptr_t)hotspot_static(type, field));
    return needed(value ? value : VM_LAYOUT_ABSENT, field);
}

static void read_threads(struct vm_layout *layout) {
    layout->thread.anchor = required("JavaThread", "_anchor");
    layout->thread.state = required("JavaThread", "_thread_state");
    layout->thread.in_java = hotspot_constant("_thread_in_Java");
    needed(layout->thread.in_java < 0 ? VM_LAYOUT_ABSENT : 0, "_thread_in_Java");
    layout->thread.stack_base = inherited("JavaThread", "Thread", "_stack_base");
    layout->thread.stack_size = inherited("JavaThread", "Thread", "_stack_size");
    layout->anchor.sp = required("JavaFrameAnchor", "_last_Java_sp");
    layout->anchor.pc = required("JavaFrameAnchor", "_last_Java_pc");
    layout->anchor.fp = required("JavaFrameAnchor", "_last_Java_fp");
    layout->anchor.in_call_wrapper = required("JavaCallWrapper", "_anchor");
    layout->anchor.in_upcall = optional("UpcallStub::FrameData", "jfa");
}

static void read_blobs(struct vm_layout *layout) {
    layout->blob.block_bytes = size_of("HeapBlock");
    layout->blob.block_used = required("HeapBlock::Header", "_used");
    layout->blob.name = required("CodeBlob", "_name");
    layout->blob.size = required("CodeBlob", "_size");
    layout->blob.frame_size = required("CodeBlob", "_frame_size");
    layout->blob.frame_complete = required("CodeBlob", "_frame_complete_offset");
    layout->blob.upcall_data = optional("UpcallStub", "_frame_data_offset");
    layout->blob.code_begin = optional("CodeBlob", "_code_begin");
    layout->blob.code_offset = optional("CodeBlob", "_code_offset");
    layout->blob.data_offset = required("CodeBlob", "_data_offset");
    layout->blob.mutable_data = optional("CodeBlob", "_mutable_data");
    if (layout->blob.mutable_data != VM_LAYOUT_ABSENT)
        layout->blob.relocation_size = required("CodeBlob", "_relocation_size");
    needed(either(layout->blob.code_begin, layout->blob.code_offset), "_code_offset");
}

static void read_compiled_methods(struct vm_layout *layout) {
    layout->compiled.method = inherited("nmethod", "CompiledMethod", "_method");
    layout->compiled.entry_point = optional("nmethod", "_verified_entry_point");
    layout->compiled.entry_offset = optional("nmethod", "_verified_entry_offset");
    layout->compiled.original_pc = required("nmethod", "_orig_pc_offset");
    layout->compiled.deopt_begin = optional("CompiledMethod", "_deopt_handler_begin");
    layout->compiled.deopt_offset =
        either(optional("nmethod", "_deopt_handler_entry_offset"), // since JDK 26, which has no other handler
               either(optional("nmethod", "_deopt_handler_offset"), optional("nmethod", "_deoptimize_offset")));
    layout->compiled.handle_deopt_begin = optional("CompiledMethod", "_deopt_mh_handler_begin");
    layout->compiled.handle_deopt_offset =
        either(optional("nmethod", "_deopt_mh_handler_offset"), optional("nmethod", "_deoptimize_mh_offset"));
    layout->compiled.immutable_data = optional("nmethod", "_immutable_data");
    layout->compiled.metadata_offset = optional("nmethod", "_metadata_offset");
    layout->compiled.scopes_begin = optional("CompiledMethod", "_scopes_data_begin");
    layout->compiled.scopes_offset = optional("nmethod", "_scopes_data_offset");
    layout->compiled.positions_offset = required("nmethod", "_scopes_pcs_offset");
    layout->compiled.dependencies_offset = optional("nmethod", "_dependencies_offset");
    needed(either(layout->compiled.entry_point, layout->compiled.entry_offset), "_verified_entry_offset");
    needed(either(layout->compiled.deopt_begin, layout->compiled.deopt_offset), "_deopt_handler_offset");
    needed(either(layout->compiled.metadata_offset, layout->blob.mutable_data), "_metadata_offset");
    needed(either(layout->compiled.scopes_begin, layout->compiled.scopes_offset), "_scopes_data_offset");
    needed(either(layout->compiled.immutable_data, layout->compiled.dependencies_offset), "_immutable_data");
    layout->position.bytes = size_of("PcDesc");
    layout->position.pc = required("PcDesc", "_pc_offset");
    layout->position.scope = required("PcDesc", "_scope_decode_offset");
}

static void read_metadata(struct vm_layout *layout) {
    layout->method.constant_part = required("Method", "_constMethod");
    layout->method.constant_part_bytes = size_of("ConstMethod");
    layout->method.pool = required("ConstMethod", "_constants");
    layout->method.code_size = required("ConstMethod", "_code_size");
    layout->method.flags =
        needed(either(optional("ConstMethod", "_flags"), optional("ConstMethod", "_flags._flags")), "_flags");
    layout->method.name_index = required("ConstMethod", "_name_index");
    layout->method.descriptor_index = required("ConstMethod", "_signature_index");
    layout->pool.bytes = size_of("ConstantPool");
    layout->pool.length = required("ConstantPool", "_length");
    layout->pool.tags = required("ConstantPool", "_tags");
    layout->pool.tag_data = required("Array<u1>", "_data");
    layout->pool.holder = required("ConstantPool", "_pool_holder");
    layout->type.name = required("Klass", "_name");
    layout->type.loader_data = inherited("InstanceKlass", "Klass", "_class_loader_data");
    layout->type.loader = required("ClassLoaderData", "_class_loader");
    layout->symbol.length = required("Symbol", "_length");
    layout->symbol.body = required("Symbol", "_body");
}

// Since JDK 22, the entries are an array of their own, and each begins with its method.
static void read_calls(struct vm_layout *layout) {
    layout->calls.array = optional("ConstantPoolCache", "_resolved_method_entries");
    bool is_array = layout->calls.array != VM_LAYOUT_ABSENT;
    int64_t entry_bytes = hotspot_size(is_array ? "ResolvedMethodEntry" : "ConstantPoolCacheEntry");
    int64_t first = is_array ? (int64_t)sizeof(uintptr_t) : hotspot_size("ConstantPoolCache");
    layout->calls.cache = entry_bytes > 0 && first > 0 ? optional("ConstantPool", "_cache") : VM_LAYOUT_ABSENT;
    layout->calls.entry_bytes = (uintptr_t)entry_bytes;
    layout->calls.first = (uintptr_t)first;
    layout->calls.method = is_array ? 0 : optional("ConstantPoolCacheEntry", "_f1");
    layout->calls.final_method = is_array ? 0 : optional("ConstantPoolCacheEntry", "_f2");
}

static void add_heap(struct vm_layout *layout, uintptr_t heap) {
    uintptr_t memory = heap + required("CodeHeap", "_memory");
    uintptr_t low = required("VirtualSpace", "_low_boundary");
    layout->heaps[layout->heap_count++] = (struct vm_code_heap){
        .start = peek_pointer(memory + low),
        .end = peek_pointer(memory + required("VirtualSpace", "_high_boundary")),
        .used_end = memory + required("VirtualSpace", "_high"),
        .segment_map = peek_pointer(heap + required("CodeHeap", "_segmap") + low),
        .segment_shift = (unsigned)peek_int(heap + required("CodeHeap", "_log2_segment_size")),
    };
}

static void read_code_cache(struct vm_layout *layout) {
    uintptr_t queue = static_pointer("AbstractInterpreter", "_code");
    layout->interpreter_start = peek_pointer(queue + required("StubQueue", "_stub_buffer"));
    layout->interpreter_end =
        layout->interpreter_start + (uintptr_t)peek_int(queue + required("StubQueue", "_buffer_limit"));
    layout->call_stub_return = static_pointer("StubRoutines", "_call_stub_return_address");
    if (hotspot_static("CodeCache", "_heap")) {
        add_heap(layout, static_pointer("CodeCache", "_heap"));
        return;
    }
    uintptr_t list = static_pointer("CodeCache", "_heaps");
    uintptr_t heaps = peek_pointer(list + required("GrowableArray<int>", "_data"));
    int32_t count = peek_int(list + inherited("GrowableArrayBase", "GenericGrowableArray", "_len"));
    for (int32_t i = 0; i < count && i < VM_LAYOUT_MOST_HEAPS; i++)
        add_heap(layout, peek_pointer(heaps + (uintptr_t)i * sizeof heaps));
}

bool vm_layout_read(int jdk_release, struct problem *problem) {
    if (vm_layout.release)
        return true;
    struct vm_layout layout = {.release = jdk_release};
    missing = NULL;
    read_threads(&layout);
    read_blobs(&layout);
    read_compiled_methods(&layout);
    read_calls(&layout);
    read_metadata(&layout);
    read_code_cache(&layout);
    if (missing)
        return problem_set(problem, "jtally cannot read this JVM's stacks, as it does not describe %s", missing);
    vm_layout = layout;
    return true;
}
