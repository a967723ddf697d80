#include "classfile/instrument/operation_probes.h"

#include "classfile/format/assemble.h"
#include "classfile/format/emit.h"
#include "classfile/instrument/policy.h"

static bool calls_probe(const struct code *code, const char *name) {
    for (uint32_t i = 0; i < code->count; i++) {
        struct member callee;
        if (code->instructions[i].opcode == OP_INVOKESTATIC &&
            pool_member(&code->file->pool, code->instructions[i].operand, &callee) &&
            bytes_start_with(callee.owner, REWRITE_PROBE_CLASS) && bytes_equal(callee.name, name))
            return true;
    }
    return false;
}

// A full pool fails the buffer too.
static void append_call(struct buffer *out, struct class_file *file, uint8_t opcode, const char *owner,
                        const char *name, const char *descriptor) {
    uint16_t method = pool_add_methodref(&file->pool, bytes_of(owner), bytes_of(name), bytes_of(descriptor));
    out->failed |= method == 0;
    buffer_u1(out, opcode);
    buffer_u2(out, method);
}

static enum class_status no_room(const struct code *code) {
    return code_fail(code, CLASS_TOO_LARGE, 0, "the constant pool or the agent's memory is full");
}

enum class_status operation_probes_enclose(struct class_file *file, struct method *method, uint16_t operation,
                                           const char *probe_class) {
    struct code code;
    enum class_status status = code_decode(file, method, &code);
    if (status != CLASS_OK || calls_probe(&code, "operationEntered"))
        return status;

    struct buffer enter = {.arena = &file->scratch}, leave = {.arena = &file->scratch};
    buffer_u1(&enter, OP_SIPUSH); // operation
    buffer_u2(&enter, operation);
    append_call(&enter, file, OP_INVOKESTATIC, probe_class, "operationEntered", "(I)I"); // ticket
    emit_local_into(&enter, OP_ISTORE, code.max_locals);

    emit_local_into(&leave, OP_ILOAD, code.max_locals); // the result or the exception, ticket
    append_call(&leave, file, OP_INVOKESTATIC, probe_class, "operationLeft", "(I)V");
    buffer_u1(&leave, OP_ATHROW);
    if (enter.failed || leave.failed)
        return no_room(&code);

    code.prologue = buffer_bytes(&enter);
    code.on_throw = buffer_bytes(&leave);
    code.saved_int_local = true;
    code.extra_stack = 2;
    for (uint32_t i = 0; i < code.count; i++)
        if (opcode_is_return(code.instructions[i].opcode))
            code.instructions[i].before = (struct bytes){leave.data, leave.length - 1}; // without the athrow
    return code_assemble(&code, NULL);
}

static enum class_status report_thread(struct class_file *file, struct method *method, const char *probe) {
    struct code code;
    enum class_status status = code_decode(file, method, &code);
    if (status != CLASS_OK || calls_probe(&code, probe))
        return status;
    struct buffer report = {.arena = &file->scratch};
    buffer_u1(&report, OP_ALOAD_0);                                                      // thread
    append_call(&report, file, OP_INVOKEVIRTUAL, "java/lang/Thread", "threadId", "()J"); // id
    append_call(&report, file, OP_INVOKESTATIC, REWRITE_PROBE_CLASS, probe, "(J)V");
    if (report.failed)
        return no_room(&code);
    code.prologue = buffer_bytes(&report);
    code.extra_stack = 2;
    return code_assemble(&code, NULL);
}

// Every way on and off a carrier passes these two, the JVM's own preemption at a monitor included.
enum class_status operation_probes_follow_mounts(struct class_file *file) {
    int found = 0;
    for (struct method *method = file->methods; method < file->methods + file->method_count; method++) {
        bool mounts = bytes_equal(method->name, "mount");
        if ((!mounts && !bytes_equal(method->name, "unmount")) || !method->code.data ||
            (method->access & ACCESS_STATIC))
            continue;
        enum class_status status = report_thread(file, method, mounts ? "mounting" : "unmounting");
        if (status != CLASS_OK)
            return status;
        found++;
    }
    return found == 2 ? CLASS_OK
                      : class_fail(file, (struct class_error){CLASS_MALFORMED, "it is not as jtally expects", NULL, 0});
}
