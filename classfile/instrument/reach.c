#include "classfile/instrument/reach.h"

bool reach_start(struct reach *reach, const struct code *code) {
    *reach = (struct reach){.code = code, .end = code->count};
    reach->reached = arena_zeroed(&code->file->scratch, code->count, sizeof *reach->reached);
    reach->pending = arena_alloc(&code->file->scratch, code->count * sizeof *reach->pending);
    return reach->reached && reach->pending;
}

void reach_clear(struct reach *reach) {
    memset(reach->reached + reach->start, 0, (reach->end - reach->start) * sizeof *reach->reached);
    reach->returns = false;
}

static void add(struct reach *reach, uint32_t index) {
    if (index < reach->start || index >= reach->end) {
        reach->returns |= index < reach->code->count;
    } else if (!reach->reached[index]) {
        reach->reached[index] = true;
        reach->pending[reach->pending_count++] = (uint16_t)index;
    }
}

static void add_successors(struct reach *reach, uint32_t index) {
    const struct code *code = reach->code;
    const struct instruction *instruction = &code->instructions[index];
    uint8_t opcode = instruction->opcode;
    if (opcode_is_return(opcode)) {
        reach->returns = true;
    } else if (opcode_table[opcode].operand == OPERAND_SWITCH) {
        struct code_switch table = code_switch_at(code, instruction->offset);
        for (uint32_t i = 0; i < table.case_count; i++)
            add(reach,
                code->index_at[instruction->offset + bytes_u4(table.operands.data + code_switch_jump(table, i))]);
    } else if (opcode == OP_RET) {
        // It may go anywhere. The first instruction leads to every jsr, and so to every place that one returns to.
        add(reach, 0);
    } else if (opcode != OP_ATHROW) {
        if (opcode_table[opcode].operand == OPERAND_JUMP)
            add(reach, instruction->operand);
        if (opcode != OP_GOTO && opcode != OP_GOTO_W)
            add(reach, index + 1);
    }
}

void reach_after(struct reach *reach, uint16_t instruction) {
    const struct code *code = reach->code;
    // Every handler is taken to cover it. An earlier call has added them if it has added the first.
    if (code->handler_count && !reach->reached[code->handlers[0].target])
        for (size_t i = 0; i < code->handler_count; i++)
            add(reach, code->handlers[i].target);
    add_successors(reach, instruction);
    while (reach->pending_count)
        add_successors(reach, reach->pending[--reach->pending_count]);
}

void reach_nearby(struct reach *reach, uint32_t start, uint32_t most, bool until_calls) {
    const struct code *code = reach->code;
    reach->start = start;
    reach->end = start + most < code->count ? start + most : code->count;
    reach_clear(reach);
    add(reach, start);
    while (reach->pending_count) {
        uint16_t index = reach->pending[--reach->pending_count];
        uint8_t opcode = code->instructions[index].opcode;
        // The jsr that led to a ret has added the instruction after itself.
        if (opcode != OP_RET && !(until_calls && opcode_calls_or_allocates(opcode)))
            add_successors(reach, index);
    }
}
