#include "classfile/instrument/chains.h"

#include "classfile/format/descriptor.h"
#include "classfile/format/emit.h"
#include "classfile/instrument/policy.h"

#define BUILDER "java/lang/StringBuilder"
#define BUFFER "java/lang/StringBuffer"
#define STRING "Ljava/lang/String;"

enum {
    LONGEST_CHAIN = 256, // in instructions
    DEEPEST_STACK = 60,
    NO_LOCAL = -1,
    LAST_CONSTRUCTOR = 2,
    APPEND_TEXT,
    BUILDER_TO_STRING = 6,
    BUFFER_TO_STRING,
    NUMBER_AS_TEXT,
};

// The calls that C2 can fuse. Each method that replays one hands the builder's state to the next, as a long.
static const struct replay {
    const char *name, *parameters;
    uint8_t load; // of the argument, if there is one
    const char *method, *descriptor;
} replays[CHAINS_REPLAY_METHODS] = {
    {"<init>", "()", 0, "chainStart", "()J"},
    {"<init>", "(I)", OP_ILOAD, "chainStart", "(I)J"},
    [LAST_CONSTRUCTOR] = {"<init>", "(" STRING ")", OP_ALOAD, "chainStart", "(" STRING ")J"},
    [APPEND_TEXT] = {"append", "(" STRING ")", OP_ALOAD, "chainText", "(J" STRING ")J"},
    {"append", "(I)", OP_ILOAD, "chainNumber", "(JI)J"},
    {"append", "(C)", OP_ILOAD, "chainLetter", "(JI)J"},
    [BUILDER_TO_STRING] = {"toString", "()", 0, "endBuilder", "(J)V"},
    [BUFFER_TO_STRING] = {"toString", "()", 0, "endBuffer", "(J)V"},
    [NUMBER_AS_TEXT] = {"append", "(" STRING ")", OP_ILOAD, "chainNumberAsText", "(JI)J"},
};

// Follows the builder through straight-line code. Each step is false if that code is no chain.
struct tracer {
    const struct pool *pool;
    struct bytes type;
    struct chain *chain;
    uint64_t holds_builder; // a bit for each stack slot since the `new`, the top one lowest
    unsigned depth;
    int32_t local; // that holds the builder
};

static bool push(struct tracer *tracer, unsigned slots, bool builder) {
    tracer->holds_builder = tracer->holds_builder << slots | builder;
    tracer->depth += slots;
    return tracer->depth <= DEEPEST_STACK;
}

static bool builder_is_on_top(const struct tracer *tracer) {
    return tracer->holds_builder & 1;
}

static bool pop_others(struct tracer *tracer, unsigned slots) {
    if (slots > tracer->depth || (tracer->holds_builder & ((1ULL << slots) - 1)))
        return false;
    tracer->holds_builder >>= slots;
    tracer->depth -= slots;
    return true;
}

static bool pop_any(struct tracer *tracer) {
    tracer->holds_builder &= ~1ULL;
    return pop_others(tracer, 1);
}

static bool trace_builder_call(struct tracer *tracer, const struct member *callee, uint32_t index) {
    struct chain *chain = tracer->chain;
    uint8_t found = 0;
    while (found <= BUILDER_TO_STRING && !(bytes_equal(callee->name, replays[found].name) &&
                                           bytes_start_with(callee->descriptor, replays[found].parameters)))
        found++;
    if (found > BUILDER_TO_STRING || !bytes_same(callee->owner, tracer->type) ||
        (found <= LAST_CONSTRUCTOR) != (chain->call_count == 0) || chain->call_count == CHAINS_MOST_CALLS)
        return false;
    if (found == BUILDER_TO_STRING && bytes_equal(tracer->type, BUFFER))
        found = BUFFER_TO_STRING;
    chain->calls[chain->call_count++] = (struct chain_call){(uint16_t)index, found};
    return found > LAST_CONSTRUCTOR || pop_any(tracer);
}

static bool trace_call(struct tracer *tracer, const struct instruction *instruction, uint32_t index) {
    struct member callee;
    if (!pool_member(tracer->pool, instruction->operand, &callee))
        return false;
    struct cursor descriptor = {.source = callee.descriptor};
    struct bytes type;
    while (descriptor_next_parameter(&descriptor, &type))
        if (!pop_others(tracer, descriptor_slots(type)))
            return false;
    bool has_receiver = instruction->opcode != OP_INVOKESTATIC;
    if (has_receiver && builder_is_on_top(tracer))
        return trace_builder_call(tracer, &callee, index);
    type = descriptor_take_type(&descriptor);
    return type.length && pop_others(tracer, has_receiver) && push(tracer, descriptor_slots(type), false);
}

static bool trace_store(struct tracer *tracer, const struct instruction *instruction) {
    if (tracer->local == NO_LOCAL && builder_is_on_top(tracer)) {
        tracer->local = instruction->operand;
        return pop_any(tracer);
    }
    unsigned slots = opcode_table[instruction->opcode].pops;
    bool overwrites = tracer->local >= instruction->operand && tracer->local < instruction->operand + (int32_t)slots;
    return !overwrites && pop_others(tracer, slots);
}

static bool trace(struct tracer *tracer, const struct instruction *instruction, uint32_t index) {
    uint8_t opcode = instruction->opcode;
    const struct opcode_info *info = &opcode_table[opcode];
    struct member field;
    if (opcode == OP_ALOAD || (opcode >= OP_ALOAD_0 && opcode <= OP_ALOAD_3))
        return push(tracer, 1, instruction->operand == tracer->local);
    if (opcode >= OP_ISTORE && opcode <= OP_ASTORE_3)
        return trace_store(tracer, instruction);
    if (opcode >= OP_INVOKEVIRTUAL && opcode <= OP_INVOKEINTERFACE)
        return trace_call(tracer, instruction, index);
    switch (opcode) {
    case OP_NOP:
    case OP_IINC:
        return true;
    case OP_DUP:
        return tracer->depth && push(tracer, 1, builder_is_on_top(tracer));
    case OP_POP:
        return pop_any(tracer);
    case OP_ACONST_NULL:
    case OP_LDC:
    case OP_LDC_W:
    case OP_LDC2_W:
        return push(tracer, opcode == OP_LDC2_W ? 2 : 1, false);
    case OP_AALOAD:
    case OP_CHECKCAST:
        return pop_others(tracer, opcode == OP_AALOAD ? 2 : 1) && push(tracer, 1, false);
    case OP_GETSTATIC:
    case OP_GETFIELD:
        return pool_member(tracer->pool, instruction->operand, &field) && field.descriptor.length &&
               pop_others(tracer, opcode == OP_GETFIELD) && push(tracer, descriptor_slots(field.descriptor), false);
    default:
        return info->pushes && pop_others(tracer, info->pops) &&
               push(tracer, info->pushes == 'J' || info->pushes == 'D' ? 2 : 1, false);
    }
}

// Such code is cold, and a replay would only push its method towards the JIT's limits.
static bool is_exception_message(const struct code *code, uint32_t end) {
    return end + 2 < code->count && code->instructions[end + 2].opcode == OP_ATHROW;
}

bool chains_find(const struct code *code, uint32_t start, struct chain *chain) {
    const struct pool *pool = &code->file->pool;
    struct tracer tracer = {pool, pool_class_name(pool, code->instructions[start].operand), chain, 1, 1, NO_LOCAL};
    if (!bytes_equal(tracer.type, BUILDER) && !bytes_equal(tracer.type, BUFFER))
        return false;
    chain->call_count = 0;
    for (uint32_t i = start + 1; i < code->count && i < start + LONGEST_CHAIN; i++) {
        if (code->instructions[i].is_target || !trace(&tracer, &code->instructions[i], i))
            return false;
        if (chain->call_count && chain->calls[chain->call_count - 1].replay >= BUILDER_TO_STRING)
            return !is_exception_message(code, i);
    }
    return false;
}

bool chains_link(uint16_t methods[CHAINS_REPLAY_METHODS], struct pool *pool) {
    for (size_t i = 0; i < CHAINS_REPLAY_METHODS; i++) {
        if (!methods[i])
            methods[i] = pool_add_methodref(pool, bytes_of(REWRITE_PROBE_CLASS), bytes_of(replays[i].method),
                                            bytes_of(replays[i].descriptor));
        if (!methods[i])
            return false;
    }
    return true;
}

// C2 fuses append(Integer.toString(n)) too, but only if nothing else uses that string. So the replay takes the number.
static bool spells_number(const struct pool *pool, const struct instruction *instruction) {
    struct member callee;
    if (instruction->opcode != OP_INVOKESTATIC || !pool_member(pool, instruction->operand, &callee) ||
        !bytes_equal(callee.descriptor, "(I)" STRING))
        return false;
    return (bytes_equal(callee.owner, "java/lang/Integer") && bytes_equal(callee.name, "toString")) ||
           (bytes_equal(callee.owner, "java/lang/String") && bytes_equal(callee.name, "valueOf"));
}

bool chains_insert(const uint16_t methods[CHAINS_REPLAY_METHODS], struct code *code, const struct instruction *start) {
    struct chain chain;
    if (!chains_find(code, (uint32_t)(start - code->instructions), &chain))
        return false;
    struct buffer after = {.arena = &code->file->scratch};
    uint16_t copies = 0;
    for (const struct chain_call *call = chain.calls; call < chain.calls + chain.call_count; call++) {
        struct instruction *at = &code->instructions[call->instruction];
        uint8_t replay = call->replay;
        if (replay == APPEND_TEXT && spells_number(&code->file->pool, at - 1)) {
            replay = NUMBER_AS_TEXT;
            at--;
        }
        uint8_t load = replays[replay].load;
        if (load && (at[-1].opcode == OP_LDC || at[-1].opcode == OP_LDC_W)) {
            buffer_append(&after, (struct bytes){code->bytecode.data + at[-1].offset, at->offset - at[-1].offset});
        } else if (load) {
            size_t slot = (size_t)code->max_locals + code->saved_int_local + copies++;
            struct buffer before = {.arena = after.arena};
            buffer_append(&before, at->before);
            buffer_u1(&before, OP_DUP);
            emit_local_into(&before, load == OP_ILOAD ? OP_ISTORE : OP_ASTORE, slot);
            after.failed |= before.failed;
            at->before = (struct bytes){before.data, before.length};
            emit_local_into(&after, load, slot);
        }
        buffer_u1(&after, OP_INVOKESTATIC);
        buffer_u2(&after, methods[replay]);
    }
    code->instructions[chain.calls[chain.call_count - 1].instruction].after = (struct bytes){after.data, after.length};
    if (copies > code->extra_locals)
        code->extra_locals = copies;
    return !after.failed;
}
