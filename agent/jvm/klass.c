#include "agent/jvm/klass.h"

#include "agent/base/context.h"
#include "agent/jvm/hotspot.h"
#include "agent/jvm/unsafe.h"

enum {
    WORD = sizeof(void *),
    KLASS_BYTES = 512,
    METHOD_BYTES = 104,
    CONSTANT_BYTES = 20, // its slot, its tag, and its share of the cache of resolved entries
};

static struct {
    int64_t mirror_klass, methods, constants, breakpoints, vtable_length, itable_length, pool_length;
    int64_t const_method, compiled_code, const_method_words, code_size;
} offsets;

static const char *archive_start, *archive_end;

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
    };
    for (size_t i = 0; i < sizeof wanted / sizeof wanted[0]; i++)
        if ((*wanted[i].offset = hotspot_offset(wanted[i].type, wanted[i].field)) < 0)
            return false;
    const char *const *start = (const char *const *)hotspot_static("MetaspaceObj", "_shared_metaspace_base");
    const char *const *end = (const char *const *)hotspot_static("MetaspaceObj", "_shared_metaspace_top");
    archive_start = start ? *start : NULL;
    archive_end = end ? *end : NULL;
    offsets.mirror_klass = mirror_klass ? *mirror_klass : 0;
    return mirror_klass && unsafe_open(jni);
}

static const char *pointer_at(const char *record, int64_t offset) {
    return *(const char *const volatile *)(record + offset);
}

static size_t count_at(const char *record, int64_t offset) {
    return *(const volatile uint32_t *)(record + offset);
}

static void add_method(const char *method, struct klass_facts *facts) {
    const char *constant_part = pointer_at(method, offsets.const_method);
    facts->metadata_bytes += METHOD_BYTES + count_at(constant_part, offsets.const_method_words) * WORD;
    facts->has_code |= *(const uint16_t *)(constant_part + offsets.code_size) != 0;
    facts->compiled_methods += pointer_at(method, offsets.compiled_code) != NULL;
}

struct klass_facts klass_read(JNIEnv *jni, jclass type) {
    const char *klass = (const char *)(intptr_t)unsafe_get_long(jni, type, offsets.mirror_klass);
    if (jvm_threw(jni) || !klass)
        return (struct klass_facts){0};
    const char *methods = pointer_at(klass, offsets.methods);
    struct klass_facts facts = {.version = (uintptr_t)methods,
                                .archived = klass >= archive_start && klass < archive_end};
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
