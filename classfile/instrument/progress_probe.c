#include "classfile/instrument/progress_probe.h"

#include "classfile/format/assemble.h"

void progress_probe_offer_line(struct line_neighbours *neighbours, uint16_t line, uint16_t other) {
    if (other < line && other > neighbours->before)
        neighbours->before = other;
    if (other > line && (!neighbours->after || other < neighbours->after))
        neighbours->after = other;
}

static enum class_status add_probe(struct code *code, struct instruction *first) {
    uint16_t probe =
        pool_add_methodref(&code->file->pool, bytes_of(PROGRESS_PROBE_CLASS), bytes_of("reached"), bytes_of("()V"));
    if (!probe)
        return code_fail(code, CLASS_TOO_LARGE, 0, "the constant pool or the agent's memory is full");
    uint8_t call[3] = {OP_INVOKESTATIC};
    bytes_set_u2(call + 1, probe);
    first->before = (struct bytes){call, sizeof call};
    enum class_status status = code_assemble(code, NULL);
    first->before = (struct bytes){0};
    return status;
}

enum class_status progress_probe_add(struct class_file *file, uint16_t line, bool *probed,
                                     struct line_neighbours *neighbours) {
    for (struct method *method = file->methods; method < file->methods + file->method_count; method++) {
        if (!method->code.data || (method->access & ACCESS_BRIDGE))
            continue;
        struct code code;
        enum class_status status = code_decode(file, method, &code);
        struct instruction *first = NULL;
        for (uint32_t i = 0; status == CLASS_OK && i < code.count; i++) {
            progress_probe_offer_line(neighbours, line, code.instructions[i].line);
            if (!first && code.instructions[i].line == line)
                first = &code.instructions[i];
        }
        if (status != CLASS_OK || (first && (status = add_probe(&code, first)) != CLASS_OK))
            return status;
        *probed |= first != NULL;
    }
    return CLASS_OK;
}
