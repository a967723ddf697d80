#include "classfile/format/layout.h"

enum {
    // Widening one jump can push another out of reach, a round at a time. To keep the rounds few, one of them widens
    // every jump that could ever be pushed: code grows by at most 8/3 when all its jumps are wide.
    CAUTIOUS_ROUND = 16,
    CAUTIOUS_REACH = 12000,
};

static size_t new_length(const struct instruction *instruction, const struct placement *place) {
    size_t length = (size_t)(instruction[1].offset - instruction->offset);
    if (place->widened)
        return opcode_is_conditional(instruction->opcode) ? LAYOUT_WIDE_CONDITIONAL : LAYOUT_WIDE_JUMP;
    if (opcode_table[instruction->opcode].operand == OPERAND_SWITCH)
        return length + instruction->offset % 4 - place->at % 4;
    return length;
}

static void place_instructions(struct layout *layout) {
    const struct code *code = layout->code;
    size_t offset = code->prologue.length;
    for (uint32_t i = 0; i < code->count; i++) {
        const struct instruction *instruction = &code->instructions[i];
        struct placement *place = &layout->places[i];
        place->start = (uint32_t)offset;
        offset += instruction->before.length;
        place->at = (uint32_t)offset;
        offset += new_length(instruction, place) + instruction->after.length;
    }
    layout->places[code->count].start = layout->places[code->count].at = (uint32_t)offset;
    layout->length = offset + code->on_throw.length;
}

static bool widen_jumps(struct layout *layout, int64_t reach) {
    const struct code *code = layout->code;
    bool changed = false;
    for (uint32_t i = 0; i < code->count; i++) {
        const struct instruction *jump = &code->instructions[i];
        const struct opcode_info *info = &opcode_table[jump->opcode];
        if (info->operand != OPERAND_JUMP || info->length == LAYOUT_WIDE_JUMP || layout->places[i].widened)
            continue;
        int64_t distance = (int64_t)layout->places[jump->operand].start - layout->places[i].at;
        if (distance > reach || distance < -reach - 1) {
            layout->places[i].widened = changed = true;
            layout->widened_conditionals += opcode_is_conditional(jump->opcode);
        }
    }
    return changed;
}

enum class_status layout_code(const struct code *code, struct layout *layout) {
    *layout = (struct layout){.code = code};
    layout->places = arena_zeroed(&code->file->scratch, code->count + 1, sizeof *layout->places);
    if (!layout->places)
        return class_out_of_memory(code->file);
    if (code->widen_every_jump)
        widen_jumps(layout, -1);
    for (int round = 1;; round++) {
        place_instructions(layout);
        if (layout->length > UINT16_MAX)
            return code_fail(code, CLASS_TOO_LARGE, 0, "the code would pass the JVM's limit of 65535 bytes");
        if (layout->length <= INT16_MAX || !widen_jumps(layout, round == CAUTIOUS_ROUND ? CAUTIOUS_REACH : INT16_MAX))
            return CLASS_OK;
    }
}

size_t layout_exact(const struct layout *layout, size_t offset) {
    uint16_t index = layout->code->index_at[offset];
    const struct instruction *instruction = &layout->code->instructions[index];
    const struct placement *place = &layout->places[index];
    size_t inside = offset - instruction->offset;
    // Nothing checks that debugging tables name whole instructions, and a switch can lose padding.
    if (inside > 0 && inside >= new_length(instruction, place))
        inside = new_length(instruction, place) - 1;
    return place->at + inside;
}

size_t layout_boundary(const struct layout *layout, size_t offset) {
    if (offset == 0)
        return 0;
    uint16_t index = layout->code->index_at[offset];
    return layout->code->instructions[index].offset == offset ? layout->places[index].start
                                                              : layout_exact(layout, offset);
}
