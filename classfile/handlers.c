#include "classfile/handlers.h"

enum {
    NOWHERE = -1,
    MOST_SEARCHED = 64,
    VISITED = 1 << 30
};

// The JIT refuses a method whose handler can throw into itself, or can throw while it holds the monitor that it is
// there to release. `covered_until` is the end of the handler's own range over itself.
static int32_t earliest_place(const struct code *code, uint32_t target, uint32_t covered_until) {
    for (uint32_t i = target; i < code->count && i < target + 3; i++)
        if (code->instructions[i].opcode == OP_MONITOREXIT)
            return NOWHERE;
    if (covered_until <= target)
        return (int32_t)target;
    bool next_is_free = covered_until == target + 1 && target + 1 < code->count;
    return next_is_free && !code->instructions[target + 1].is_target ? (int32_t)target + 1 : NOWHERE;
}

// Code that cleans up and throws again must run even where the stack has no room for one more call. So there the probe
// waits for a call that is made anyway, or is left to the handler that the exception reaches next.
static int32_t best_place(const struct code *code, int32_t earliest, bool is_finally, bool calls_matter) {
    int32_t first_call = NOWHERE;
    for (int32_t i = earliest; i < (int32_t)code->count && i < earliest + MOST_SEARCHED; i++) {
        const struct instruction *instruction = &code->instructions[i];
        uint8_t opcode = instruction->opcode;
        if (opcode_is_return(opcode) ||
            (!is_finally && (opcode == OP_GOTO || (i > earliest && instruction->is_target))))
            return earliest;
        if (opcode == OP_ATHROW || opcode == OP_MONITOREXIT)
            return is_finally || opcode == OP_ATHROW ? first_call : earliest;
        if (calls_matter && first_call == NOWHERE && opcode >= OP_INVOKEVIRTUAL && opcode <= OP_ANEWARRAY)
            first_call = i;
        if (!is_finally && (opcode_is_conditional(opcode) || opcode_table[opcode].operand == OPERAND_SWITCH))
            return earliest;
    }
    return is_finally ? first_call : earliest;
}

bool handlers_visit(const struct code *code, bool calls_matter, void (*visit)(void *context, uint16_t instruction),
                    void *context) {
    if (code->handler_count == 0)
        return true;
    uint32_t *covered_until = arena_zeroed(&code->file->scratch, code->count, sizeof *covered_until);
    if (!covered_until)
        return false;
    const struct handler *end = code->handlers + code->handler_count;
    for (const struct handler *handler = code->handlers; handler < end; handler++)
        if (handler->start <= handler->target && handler->end > covered_until[handler->target])
            covered_until[handler->target] = handler->end;
    for (const struct handler *handler = code->handlers; handler < end; handler++) {
        if (covered_until[handler->target] == VISITED)
            continue;
        int32_t place = earliest_place(code, handler->target, covered_until[handler->target]);
        covered_until[handler->target] = VISITED;
        if (place != NOWHERE)
            place = best_place(code, place, handler->catch_type == 0, calls_matter);
        if (place != NOWHERE)
            visit(context, (uint16_t)place);
    }
    return true;
}
