#include "agent/jvm/walk/heap_objects.h"

#include "agent/base/context.h"
#include "agent/jvm/hotspot.h"
#include "agent/jvm/walk/machine.h"
#include "agent/jvm/walk/peek.h"
#include "agent/jvm/walk/vm_layout.h"

static struct reference_format {
    bool compressed, coloured;
    uintptr_t base;
    unsigned shift;
    int flag_bits; // in the id of a field
} format;

static _Atomic bool ready;

static bool is_on(const char *flag, bool if_missing) {
    const bool *value = hotspot_flag(flag, false);
    return value ? *value : if_missing;
}

static uintptr_t compressed_setting(const char *name, const char *older_name) {
    void *address = hotspot_static("CompressedOops", name);
    address = address ? address : hotspot_static("CompressedOops", older_name);
    return (uintptr_t)(address ? address : hotspot_static("Universe", older_name));
}

static uintptr_t field_id(JNIEnv *jni, jclass type, const char *name, const char *descriptor) {
    jfieldID id = type ? (*jni)->GetFieldID(jni, type, name, descriptor) : NULL;
    return jvm_threw(jni) ? 0 : (uintptr_t)id;
}

// HotSpot's id of an instance field is its offset, above two bits of flags, or more in a JVM that has value classes.
// Of a HashMap's three ints, some lie side by side, and so their offsets first differ in the bit for 4.
static int count_flag_bits(JNIEnv *jni) {
    jclass map = hotspot_find_class(jni, "java/util/HashMap", NULL);
    if (jvm_threw(jni))
        return -1;
    uintptr_t size = field_id(jni, map, "size", "I"), changes = field_id(jni, map, "modCount", "I");
    uintptr_t threshold = field_id(jni, map, "threshold", "I");
    (*jni)->DeleteLocalRef(jni, map);
    return size && changes && threshold ? __builtin_ctzl((size ^ changes) | (changes ^ threshold)) - 2 : -1;
}

bool heap_objects_prepare(JNIEnv *jni) {
    if (ready)
        return true;
    const bool *compressed = hotspot_flag("UseCompressedOops", false);
    uintptr_t base_at = compressed_setting("_base", "_narrow_oop._base");
    uintptr_t shift_at = compressed_setting("_shift", "_narrow_oop._shift");
    if (!compressed || (*compressed && (!base_at || !shift_at)))
        return false;
    format = (struct reference_format){
        .compressed = *compressed,
        .coloured = is_on("UseZGC", false) && is_on("ZGenerational", vm_layout.release >= 21),
        .base = peek_pointer(base_at),
        .shift = (unsigned)peek_int(shift_at),
        .flag_bits = count_flag_bits(jni),
    };
    ready = format.flag_bits >= 0;
    return ready;
}

uintptr_t heap_objects_field(JNIEnv *jni, jclass type, const char *name, const char *descriptor) {
    return field_id(jni, type, name, descriptor) >> format.flag_bits;
}

uintptr_t heap_objects_in_handle(uintptr_t slot) {
    uintptr_t reference = peek_pointer(slot);
    return format.coloured ? machine_uncolour(reference) : reference;
}

uintptr_t heap_objects_reference(uintptr_t object, uintptr_t field) {
    if (!object)
        return 0;
    if (!format.compressed)
        return heap_objects_in_handle(object + field);
    uintptr_t reference = peek(object + field, sizeof(uint32_t));
    return reference ? format.base + (reference << format.shift) : 0;
}
