#include "agent/jvm/klass.h"

#include "agent/base/context.h"
#include "agent/jvm/hotspot.h"
#include "agent/jvm/unsafe.h"

#include <string.h>

enum {
    WORD = sizeof(void *),
    KLASS_BYTES = 512,
    METHOD_BYTES = 104,
    CONSTANT_BYTES = 20, // its slot, its tag, and its share of the cache of resolved entries
};

static struct {
    int64_t mirror_klass, methods, constants, breakpoints, vtable_length, itable_length, pool_length;
    int64_t const_method, compiled_code, const_method_words, code_size;
    int64_t intrinsic_id, name_index, descriptor_index, symbol_length, symbol_body;
} offsets;

static uintptr_t archive_start, archive_end;

static const char *const *archive_bound(const char *name, const char *older_name) {
    void *address = hotspot_static("MetaspaceObj", name);
    return (const char *const *)(address ? address : hotspot_static("MetaspaceObj", older_name));
}

// An archived class needs more room for its probes. Where the JVM does not tell, every class is taken for one.
static void find_archive(void) {
    const char *const *start = archive_bound("_aot_metaspace_base", "_shared_metaspace_base");
    const char *const *end = archive_bound("_aot_metaspace_top", "_shared_metaspace_top");
    archive_start = start && end ? (uintptr_t)*start : 0;
    archive_end = start && end ? (uintptr_t)*end : UINTPTR_MAX;
}

bool klass_open(JNIEnv *jni) {
    const int32_t *mirror_klass = hotspot_static("java_lang_Class", "_klass_offset");
    const struct {
        int64_t *offset;
        const char *type, *field;
    } wanted[] = {
        {&offsets.methods, "InstanceKlass", "_methods"},
        {&offsets.constants, "InstanceKlass", "_constants"},
        {&offsets.breakpoints, "InstanceKlass", "_breakpoints"},
        {&offsets.vtable_length, jvm.release > 8 ? "Klass" : "InstanceKlass", "_vtable_len"},
        {&offsets.itable_length, "InstanceKlass", "_itable_len"},
        {&offsets.pool_length, "ConstantPool", "_length"},
        {&offsets.const_method, "Method", "_constMethod"},
        {&offsets.compiled_code, "Method", "_code"},
        {&offsets.const_method_words, "ConstMethod", "_constMethod_size"},
        {&offsets.code_size, "ConstMethod", "_code_size"},
        {&offsets.intrinsic_id, "Method", "_intrinsic_id"},
        {&offsets.name_index, "ConstMethod", "_name_index"},
        {&offsets.descriptor_index, "ConstMethod", "_signature_index"},
        {&offsets.symbol_length, "Symbol", "_length"},
        {&offsets.symbol_body, "Symbol", "_body"},
    };
    for (size_t i = 0; i < sizeof wanted / sizeof wanted[0]; i++)
        if ((*wanted[i].offset = hotspot_offset(wanted[i].type, wanted[i].field)) < 0)
            return false;
    find_archive();
    offsets.mirror_klass = mirror_klass ? *mirror_klass : 0;
    return mirror_klass && unsafe_open(jni);
}

static const char *pointer_at(const char *record, int64_t offset) {
    return *(const char *const volatile *)(record + offset);
}

static size_t count_at(const char *record, int64_t offset) {
    return *(const volatile uint32_t *)(record + offset);
}

static uint16_t short_at(const char *record, int64_t offset) {
    return *(const uint16_t *)(record + offset);
}

// NULL if the thread's stack is too full to ask.
static const char *klass_of(JNIEnv *jni, jclass type) {
    const char *klass = (const char *)(intptr_t)unsafe_get_long(jni, type, offsets.mirror_klass);
    return jvm_threw(jni) ? NULL : klass;
}

static void add_method(const char *method, struct klass_facts *facts) {
    const char *constant_part = pointer_at(method, offsets.const_method);
    facts->metadata_bytes += METHOD_BYTES + count_at(constant_part, offsets.const_method_words) * WORD;
    facts->has_code |= short_at(constant_part, offsets.code_size) != 0;
    facts->compiled_methods += pointer_at(method, offsets.compiled_code) != NULL;
}

struct klass_facts klass_read(JNIEnv *jni, jclass type) {
    const char *klass = klass_of(jni, type);
    if (!klass)
        return (struct klass_facts){0};
    const char *methods = pointer_at(klass, offsets.methods);
    struct klass_facts facts = {.version = (uintptr_t)methods,
                                .archived = (uintptr_t)klass >= archive_start && (uintptr_t)klass < archive_end};
    // The tables leave this field out. It follows the breakpoints and the previous versions, and starts with a length.
    const char *kept = pointer_at(klass, offsets.breakpoints + 2L * WORD);
    facts.kept_bytes = kept ? (const unsigned char *)kept + sizeof(jint) : NULL;
    facts.class_space_bytes =
        KLASS_BYTES + (count_at(klass, offsets.vtable_length) + count_at(klass, offsets.itable_length)) * WORD;
    facts.metadata_bytes =
        facts.class_space_bytes + count_at(pointer_at(klass, offsets.constants), offsets.pool_length) * CONSTANT_BYTES;
    // An array has its length in its first word. Should another agent replace the methods, stop before they are freed.
    for (size_t i = 1, count = count_at(methods, 0); i <= count && pointer_at(klass, offsets.methods) == methods; i++)
        add_method(pointer_at(methods, (int64_t)(i * WORD)), &facts);
    return facts;
}

// The entries of a constant pool follow its header.
static bool constant_is(const char *pool, uint16_t index, const char *text) {
    const char *symbol = pointer_at(pool, hotspot_size("ConstantPool") + (int64_t)index * WORD);
    return short_at(symbol, offsets.symbol_length) == strlen(text) &&
           memcmp(symbol + offsets.symbol_body, text, strlen(text)) == 0;
}

bool klass_has_intrinsic(JNIEnv *jni, jclass type, const char *name, const char *descriptor) {
    const char *klass = hotspot_size("ConstantPool") > 0 ? klass_of(jni, type) : NULL;
    if (!klass)
        return false;
    const char *methods = pointer_at(klass, offsets.methods);
    const char *pool = pointer_at(klass, offsets.constants);
    for (size_t i = 1, count = count_at(methods, 0); i <= count && pointer_at(klass, offsets.methods) == methods; i++) {
        const char *method = pointer_at(methods, (int64_t)(i * WORD));
        const char *constant_part = pointer_at(method, offsets.const_method);
        if (short_at(method, offsets.intrinsic_id) &&
            constant_is(pool, short_at(constant_part, offsets.name_index), name) &&
            constant_is(pool, short_at(constant_part, offsets.descriptor_index), descriptor))
            return true;
    }
    return false;
}
