#include "tests/unit/support/stress.h"

#include "classfile/format/assemble.h"

uint32_t stress_random(uint64_t *state) {
    *state ^= *state << 13;
    *state ^= *state >> 7;
    *state ^= *state << 17;
    return (uint32_t)(*state >> 32);
}

static bool takes_after(uint8_t opcode) {
    bool ends_block = (opcode >= OP_GOTO && opcode <= OP_RETURN) || opcode == OP_ATHROW || opcode >= OP_GOTO_W;
    return !ends_block && !(opcode >= OP_ISTORE && opcode <= OP_ASTORE_3);
}

static struct bytes random_patch(const struct code *code, uint64_t *state) {
    static const uint8_t nops[3] = {OP_NOP};
    uint32_t choice = stress_random(state) % 8;
    if (choice >= 2)
        return (struct bytes){nops, choice < 5 ? choice - 1 : 0};
    // Reading the saved int fails verification unless every frame holds it.
    struct buffer patch = {.arena = &code->file->scratch};
    buffer_u1(&patch, code->saved_int_local ? OP_WIDE : OP_ICONST_0);
    if (code->saved_int_local) {
        buffer_u1(&patch, OP_ILOAD);
        buffer_u2(&patch, code->max_locals);
    }
    buffer_u1(&patch, OP_WIDE);
    buffer_u1(&patch, OP_ISTORE);
    buffer_u2(&patch, (size_t)code->max_locals + code->saved_int_local);
    return patch.failed ? (struct bytes){0} : buffer_bytes(&patch);
}

static enum class_status stress_method(struct class_file *file, struct method *method, uint64_t *state) {
    struct code code;
    if (code_decode(file, method, &code) != CLASS_OK)
        return file->error.status;
    uint8_t prologue[5] = {OP_ICONST_0, OP_WIDE, OP_ISTORE};
    bytes_set_u2(prologue + 3, code.max_locals);
    code.saved_int_local = stress_random(state) % 2;
    code.prologue = (struct bytes){prologue, code.saved_int_local ? sizeof prologue : 0};
    code.widen_every_jump = stress_random(state) % 4 > 0;
    code.extra_stack = code.extra_locals = 1;
    for (uint32_t i = 0; i < code.count; i++) {
        code.instructions[i].before = random_patch(&code, state);
        if (takes_after(code.instructions[i].opcode))
            code.instructions[i].after = random_patch(&code, state);
    }
    return code_assemble(&code, NULL);
}

enum class_status stress_class(struct class_file *file, uint64_t seed) {
    uint64_t state = seed * 0x9E3779B97F4A7C15U | 1;
    for (struct method *method = file->methods; method < file->methods + file->method_count; method++) {
        enum class_status status = method->code.data ? stress_method(file, method, &state) : CLASS_OK;
        if (status != CLASS_OK && status != CLASS_TOO_LARGE)
            return status;
    }
    return CLASS_OK;
}
