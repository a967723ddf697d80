#include "classfile/instrument/copies.h"

static bool calls(const struct code *code, const struct instruction *instruction, const char *owner, const char *name) {
    struct member callee;
    return instruction->opcode == OP_INVOKESTATIC && pool_member(&code->file->pool, instruction->operand, &callee) &&
           bytes_equal(callee.owner, owner) && bytes_equal(callee.name, name);
}

// The first parameter is the original. Then comes the new length, or the two ends of a range.
static bool is_copying_method(const struct code *code) {
    struct bytes descriptor = code->method->descriptor;
    if (!bytes_equal(code->file->name, "java/util/Arrays") || !bytes_start_with(code->method->name, "copyOf") ||
        !(code->method->access & ACCESS_STATIC) || !bytes_start_with(descriptor, "([") || descriptor.length < 3)
        return false;
    struct bytes rest = {descriptor.data + 3, descriptor.length - 3};
    return bytes_start_with(rest, bytes_start_with(code->method->name, "copyOfRange") ? "II)" : "I)");
}

uint16_t copies_find(const struct code *code, uint32_t start) {
    const struct instruction *instructions = code->instructions;
    if (instructions[start].opcode != OP_NEWARRAY || !is_copying_method(code))
        return 0;
    for (uint32_t i = start + 1; i + 2 < code->count && !instructions[i].is_target; i++) {
        const struct instruction *at = &instructions[i];
        if (calls(code, at, "java/lang/System", "arraycopy"))
            return at[1].operand == instructions[start + 1].operand && !at[1].is_target && at[2].opcode == OP_ARETURN
                       ? (uint16_t)(i + 1)
                       : 0;
        if (at->opcode >= OP_IFEQ && at->opcode != OP_ARRAYLENGTH && !calls(code, at, "java/lang/Math", "min"))
            break;
    }
    return 0;
}
