#include "classfile/instrument/pool_probes.h"

#include "classfile/format/assemble.h"

#include <string.h>

#define BUFFER_CLASS "/buffer/PooledByteBuf"
#define PROBE_CLASS "java/lang/JTallyPools"

// The probes' arguments. `released` takes the first two.
static const struct {
    const char *name, *descriptor;
} arguments[] = {{"memory", "Ljava/lang/Object;"}, {"offset", "I"}, {"maxLength", "I"}};

enum {
    ARGUMENTS = sizeof arguments / sizeof *arguments
};

bool pool_probes_concern(struct bytes class_name) {
    size_t length = strlen(BUFFER_CLASS);
    return class_name.length > length &&
           memcmp(class_name.data + class_name.length - length, BUFFER_CLASS, length) == 0;
}

// The constant by which the class names its own field, or 0.
static uint16_t find_field(const struct class_file *file, const char *name, const char *descriptor) {
    for (uint32_t i = 1; i < file->pool.count; i++) {
        struct member field;
        if (pool_entry(&file->pool, i, POOL_FIELDREF) && pool_member(&file->pool, i, &field) &&
            pool_probes_concern(field.owner) && bytes_equal(field.name, name) &&
            bytes_equal(field.descriptor, descriptor))
            return (uint16_t)i;
    }
    return 0;
}

// Empty on failure.
static struct bytes write_call(struct class_file *file, size_t argument_count, const char *name,
                               const char *descriptor) {
    struct buffer out = {.arena = &file->arena};
    for (size_t i = 0; i < argument_count; i++) {
        uint16_t field = find_field(file, arguments[i].name, arguments[i].descriptor);
        out.failed |= !field;
        buffer_u1(&out, OP_ALOAD_0);
        buffer_u1(&out, OP_GETFIELD);
        buffer_u2(&out, field);
    }
    uint16_t probe = pool_add_methodref(&file->pool, bytes_of(PROBE_CLASS), bytes_of(name), bytes_of(descriptor));
    buffer_u1(&out, OP_INVOKESTATIC);
    buffer_u2(&out, probe);
    return out.failed || !probe ? (struct bytes){0} : (struct bytes){out.data, out.length};
}

static bool patch(struct class_file *file, struct method *method, struct bytes on_entry, struct bytes on_return) {
    struct code code;
    if (code_decode(file, method, &code) != CLASS_OK)
        return false;
    code.prologue = on_entry;
    code.extra_stack = ARGUMENTS;
    for (uint32_t i = 0; i < code.count; i++)
        if (code.instructions[i].opcode == OP_RETURN)
            code.instructions[i].before = on_return;
    return code_assemble(&code, NULL) == CLASS_OK;
}

// A buffer that grows is initialised again, and then gives back what it had.
bool pool_probes_add(struct class_file *file) {
    struct bytes released = write_call(file, 2, "released", "(Ljava/lang/Object;I)V");
    struct bytes taken = write_call(file, ARGUMENTS, "taken", "(Ljava/lang/Object;II)V");
    bool has_init = false, has_deallocate = false, patched = released.data && taken.data;
    for (struct method *method = file->methods; patched && method < file->methods + file->method_count; method++) {
        if (!method->code.data || (method->access & ACCESS_STATIC))
            continue;
        bool is_init = bytes_equal(method->name, "init");
        bool is_deallocate = bytes_equal(method->name, "deallocate");
        if (is_init || is_deallocate || bytes_equal(method->name, "initUnpooled"))
            patched = patch(file, method, released, is_init ? taken : (struct bytes){0});
        has_init |= is_init;
        has_deallocate |= is_deallocate;
    }
    return patched && has_init && has_deallocate;
}
