#include "classfile/instrument/handlers.h"

#include "classfile/instrument/reach.h"

enum {
    NOWHERE = -1,
    MOST_SEARCHED = 256,
    VISITED = 1 << 30
};

// As opposed to an empty `catch` that ends a synchronized block, which the monitor's own handler covers.
static bool releases_monitor(const struct code *code, const struct handler *handler) {
    bool exits = false;
    for (uint32_t i = handler->target; i < code->count && i < handler->target + 5U; i++) {
        exits |= i < handler->target + 3U && code->instructions[i].opcode == OP_MONITOREXIT;
        if (exits && (handler->catch_type == 0 || code->instructions[i].opcode == OP_ATHROW))
            return true;
        if (code->instructions[i].opcode == OP_GOTO || opcode_is_return(code->instructions[i].opcode))
            break;
    }
    return false;
}

// The JIT refuses a method whose handler can throw into itself, or can throw while it holds the monitor that it is
// there to release. `covered_until` is the end of the handler's own range over itself.
static int32_t earliest_place(const struct code *code, const struct handler *handler, uint32_t covered_until) {
    uint32_t target = handler->target;
    if (releases_monitor(code, handler))
        return NOWHERE;
    if (covered_until <= target)
        return (int32_t)target;
    bool next_is_free = covered_until == target + 1 && target + 1 < code->count;
    return next_is_free && !code->instructions[target + 1].is_target ? (int32_t)target + 1 : NOWHERE;
}

// A `catch` with any branch may join code that also runs when nothing was thrown.
static bool runs_straight_to_a_throw(const struct code *code, uint32_t start) {
    for (uint32_t i = start; i < code->count && i < start + MOST_SEARCHED; i++) {
        const struct instruction *instruction = &code->instructions[i];
        uint8_t operand = opcode_table[instruction->opcode].operand;
        if ((i > start && instruction->is_target) || operand == OPERAND_JUMP || operand == OPERAND_SWITCH ||
            opcode_is_return(instruction->opcode))
            return false;
        if (instruction->opcode == OP_ATHROW)
            return true;
    }
    return false;
}

static bool always_throws(struct reach *reach, uint32_t start) {
    reach_nearby(reach, start, MOST_SEARCHED, false);
    bool throws = false;
    for (uint32_t i = reach->start; i < reach->end; i++)
        throws |= reach->reached[i] && reach->code->instructions[i].opcode == OP_ATHROW;
    return throws && !reach->returns;
}

static void visit_first_calls(struct reach *reach, uint32_t start, handlers_visitor *visit, void *context) {
    reach_nearby(reach, start, MOST_SEARCHED, true);
    for (uint32_t i = reach->start; i < reach->end; i++)
        if (reach->reached[i] && opcode_calls_or_allocates(reach->code->instructions[i].opcode))
            visit(context, (uint16_t)i);
}

bool handlers_visit(const struct code *code, bool calls_matter, handlers_visitor *visit, void *context) {
    if (code->handler_count == 0)
        return true;
    uint32_t *covered_until = arena_zeroed(&code->file->scratch, code->count, sizeof *covered_until);
    struct reach reach;
    if (!covered_until || !reach_start(&reach, code))
        return false;
    const struct handler *end = code->handlers + code->handler_count;
    for (const struct handler *handler = code->handlers; handler < end; handler++)
        if (handler->start <= handler->target && handler->end > covered_until[handler->target])
            covered_until[handler->target] = handler->end;
    for (const struct handler *handler = code->handlers; handler < end; handler++) {
        if (covered_until[handler->target] == VISITED)
            continue;
        int32_t place = earliest_place(code, handler, covered_until[handler->target]);
        covered_until[handler->target] = VISITED;
        if (place == NOWHERE)
            continue;
        // Code that cleans up and throws again must run even where the stack has no room for one more call. So there
        // the probe waits for a call that is made anyway, or is left to the handler that the exception reaches next.
        uint32_t start = (uint32_t)place;
        if (!(handler->catch_type ? runs_straight_to_a_throw(code, start) : always_throws(&reach, start)))
            visit(context, (uint16_t)start);
        else if (calls_matter)
            visit_first_calls(&reach, start, visit, context);
    }
    return true;
}
