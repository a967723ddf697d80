// Frames lie in a chunk as they did on the stack, except that an interpreted frame's pointers into the stack have
// become distances in words.
#include "agent/jvm/walk/frozen_frames.h"

#include "agent/base/context.h"
#include "agent/jvm/hotspot.h"
#include "agent/jvm/walk/code_blob.h"
#include "agent/jvm/walk/heap_objects.h"
#include "agent/jvm/walk/peek.h"
#include "agent/jvm/walk/vm_layout.h"

#include <stdatomic.h>
#include <string.h>

#define CHUNK "jdk/internal/vm/StackChunk"
#define CONTINUATION "jdk/internal/vm/Continuation"

enum {
    MOST_EMPTY_CHUNKS = 16,
    MOST_MIRROR_READINGS = 4,
};

static struct heap_layout {
    uintptr_t mounted; // in HotSpot's record of the carrier
    uintptr_t continuation, tail, parent, size, sp, bottom, argument_size, header_bytes;
} heap;

static _Atomic bool ready;
static atomic_flag preparing = ATOMIC_FLAG_INIT;

static jclass initialised_class(JNIEnv *jni, const char *name) {
    jclass type = hotspot_find_class(jni, name, NULL);
    jint status = 0;
    if (!jvm_threw(jni) && type)
        (*jvm.jvmti)->GetClassStatus(jvm.jvmti, type, &status);
    if (status & JVMTI_CLASS_STATUS_INITIALIZED)
        return type;
    (*jni)->DeleteLocalRef(jni, type);
    return NULL;
}

static bool read_fields(JNIEnv *jni, jclass thread, jclass continuation, jclass chunk) {
    heap.size = heap_objects_field(jni, chunk, "size", "I");
    heap.sp = heap_objects_field(jni, chunk, "sp", "I");
    heap.bottom = heap_objects_field(jni, chunk, "bottom", "I");
    heap.argument_size = heap.bottom ? 0 : heap_objects_field(jni, chunk, "argsize", "I");
    heap.parent = heap_objects_field(jni, chunk, "parent", "L" CHUNK ";");
    heap.tail = heap_objects_field(jni, continuation, "tail", "L" CHUNK ";");
    heap.continuation = heap_objects_field(jni, thread, "cont", "L" CONTINUATION ";");
    return heap.size && heap.sp && (heap.bottom | heap.argument_size) && heap.parent && heap.tail && heap.continuation;
}

static bool is_chunk_class(uintptr_t klass) {
    char name[sizeof CHUNK - 1];
    uintptr_t symbol = peek_pointer(klass + vm_layout.type.name);
    peek_bytes(name, symbol + vm_layout.symbol.body, sizeof name);
    return peek(symbol + vm_layout.symbol.length, sizeof(uint16_t)) == sizeof name &&
           memcmp(name, CHUNK, sizeof name) == 0;
}

// The frames follow the fields, whose size is in HotSpot's record of the class. This thread may not run Java code to
// ask for that, so it looks behind the handle, and tries again if the collector has just moved the Class object.
static uintptr_t header_bytes(JNIEnv *jni, jclass chunk) {
    const int32_t *klass_at = hotspot_static("java_lang_Class", "_klass_offset");
    int64_t size_at = hotspot_offset("Klass", "_layout_helper");
    for (int i = 0; klass_at && size_at >= 0 && i < MOST_MIRROR_READINGS; i++) {
        jobject handle = (*jni)->NewLocalRef(jni, chunk);
        uintptr_t klass = peek_pointer(peek_pointer((uintptr_t)handle) + (uintptr_t)*klass_at);
        (*jni)->DeleteLocalRef(jni, handle);
        if (is_chunk_class(klass))
            return (uintptr_t)peek_int(klass + (uintptr_t)size_at) & ~(MACHINE_WORD - 1);
    }
    return 0;
}

static bool read_layout(JNIEnv *jni, jclass thread, jclass continuation, jclass chunk) {
    int64_t mounted = hotspot_offset("JavaThread", "_vthread");
    heap = (struct heap_layout){.mounted = (uintptr_t)mounted, .header_bytes = header_bytes(jni, chunk)};
    return mounted >= 0 && heap_objects_prepare(jni) && read_fields(jni, thread, continuation, chunk) &&
           heap.size < heap.header_bytes;
}

void frozen_frames_prepare(JNIEnv *jni) {
    if (vm_layout.release < 21 || atomic_flag_test_and_set(&preparing))
        return;
    jclass chunk = initialised_class(jni, CHUNK);
    jclass continuation = chunk ? initialised_class(jni, CONTINUATION) : NULL;
    jclass thread = continuation ? initialised_class(jni, "java/lang/VirtualThread") : NULL;
    // After a real attempt the flag stays set.
    if (thread)
        ready = read_layout(jni, thread, continuation, chunk);
    else
        atomic_flag_clear(&preparing);
}

bool frozen_frames_are_readable(void) {
    return ready;
}

static uintptr_t follow_distance(uintptr_t from, uintptr_t slot) {
    return from + peek_pointer(slot) * MACHINE_WORD;
}

// `below` is where the callee's frame ends, with the return address and the saved `fp`.
static enum frozen_step move_to(struct frozen_cursor *cursor, uintptr_t below, uintptr_t sp) {
    uintptr_t saved_fp = below - 2 * MACHINE_WORD;
    struct machine_frame frame = {peek_pointer(below - MACHINE_WORD), sp, follow_distance(saved_fp, saved_fp)};
    enum code_kind kind = code_blob_at(frame.pc).kind;
    if (kind == CODE_INTERPRETER)
        frame.sp = below;
    bool is_sound = kind == CODE_INTERPRETER ? frame.fp > below && frame.fp < cursor->end
                                             : kind != CODE_OUTSIDE && sp >= below && sp < cursor->end;
    cursor->frame = frame;
    return is_sound ? FROZEN_AT_FRAME : FROZEN_UNREADABLE;
}

static enum frozen_step enter_chunk(struct frozen_cursor *cursor, uintptr_t chunk) {
    for (size_t i = 0; chunk && i < MOST_EMPTY_CHUNKS; i++, chunk = heap_objects_reference(chunk, heap.parent)) {
        int64_t size = peek_int(chunk + heap.size);
        int64_t top = peek_int(chunk + heap.sp);
        int64_t bottom = heap.bottom ? peek_int(chunk + heap.bottom) : size - peek_int(chunk + heap.argument_size);
        if (top <= 0 || top > size || bottom > size)
            return FROZEN_UNREADABLE;
        if (top >= bottom)
            continue;
        uintptr_t sp = chunk + heap.header_bytes + (uintptr_t)top * MACHINE_WORD;
        cursor->chunk = chunk;
        cursor->end = chunk + heap.header_bytes + (uintptr_t)bottom * MACHINE_WORD;
        return move_to(cursor, sp, sp);
    }
    return chunk ? FROZEN_UNREADABLE : FROZEN_NO_MORE;
}

enum frozen_step frozen_frames_first_in(uintptr_t chunk, struct frozen_cursor *cursor) {
    return ready && chunk ? enter_chunk(cursor, chunk) : FROZEN_UNREADABLE;
}

enum frozen_step frozen_frames_first(uintptr_t vm_thread, struct frozen_cursor *cursor) {
    if (!ready)
        return FROZEN_UNREADABLE;
    uintptr_t thread = heap_objects_in_handle(peek_pointer(vm_thread + heap.mounted));
    uintptr_t chunk = heap_objects_reference(heap_objects_reference(thread, heap.continuation), heap.tail);
    return frozen_frames_first_in(chunk, cursor);
}

enum frozen_step frozen_frames_next(struct frozen_cursor *cursor) {
    struct machine_frame frame = cursor->frame;
    struct code_blob blob = code_blob_at(frame.pc);
    uintptr_t below = frame.sp + blob.frame_size;
    uintptr_t caller_sp = below;
    uintptr_t frame_end = below;
    if (blob.kind == CODE_INTERPRETER) {
        size_t locals_slot = machine_bytecode_slot(vm_layout.release) - 1;
        below = frame.fp + 2 * MACHINE_WORD;
        caller_sp = follow_distance(frame.fp, frame.fp - MACHINE_WORD);
        frame_end = follow_distance(frame.fp, frame.fp - locals_slot * MACHINE_WORD) + MACHINE_WORD;
    }
    if (below <= frame.sp)
        return FROZEN_UNREADABLE;
    if (frame_end >= cursor->end)
        return enter_chunk(cursor, heap_objects_reference(cursor->chunk, heap.parent));
    return move_to(cursor, below, caller_sp);
}
