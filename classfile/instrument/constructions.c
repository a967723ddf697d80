// Follows the height of the operand stack above the two copies of the new object, and gives up on any instruction that
// reaches down to them and on any jump that leaves the expression.
#include "classfile/instrument/constructions.h"

#include "classfile/format/descriptor.h"

enum {
    LONGEST_EXPRESSION = 1024, // in instructions
    UNREACHED = -1,
};

struct expression {
    const struct code *code;
    uint32_t first;                      // the instruction after the `dup`
    uint32_t furthest;                   // that a jump goes to
    uint32_t cleared;                    // how many of `heights` are set
    int32_t heights[LONGEST_EXPRESSION]; // before each instruction
};

struct stack_effect {
    int32_t taken, given; // in slots
};

static int32_t slots_of_next_type(struct cursor *descriptor) {
    return (int32_t)descriptor_slots(descriptor_take_type(descriptor));
}

static struct stack_effect effect_of_member(const struct instruction *instruction, const struct member *member) {
    const struct opcode_info *info = &opcode_table[instruction->opcode];
    struct stack_effect effect = {.taken = info->pops};
    struct cursor descriptor = {.source = member->descriptor};
    if (info->operand != OPERAND_FIELD)
        for (struct bytes type; descriptor_next_parameter(&descriptor, &type);)
            effect.taken += (int32_t)descriptor_slots(type);
    if (instruction->opcode == OP_PUTFIELD || instruction->opcode == OP_PUTSTATIC)
        effect.taken += slots_of_next_type(&descriptor);
    else
        effect.given = slots_of_next_type(&descriptor);
    return effect;
}

static struct stack_effect effect_of_plain(const struct instruction *instruction) {
    uint8_t opcode = instruction->opcode;
    const struct opcode_info *info = &opcode_table[opcode];
    if (info->pushes)
        return (struct stack_effect){info->pops, info->pushes == 'J' || info->pushes == 'D' ? 2 : 1};
    if (opcode >= OP_DUP && opcode <= OP_DUP2_X2) {
        int32_t copied = 1 + (opcode - OP_DUP) / 3, under = (opcode - OP_DUP) % 3;
        return (struct stack_effect){copied + under, 2 * copied + under};
    }
    switch (opcode) {
    case OP_SWAP:
        return (struct stack_effect){2, 2};
    case OP_LDC2_W:
        return (struct stack_effect){0, 2};
    case OP_MULTIANEWARRAY:
        return (struct stack_effect){instruction->dimensions, 1};
    case OP_ACONST_NULL:
    case OP_LDC:
    case OP_LDC_W:
    case OP_ALOAD:
    case OP_AALOAD:
    case OP_NEW:
    case OP_NEWARRAY:
    case OP_ANEWARRAY:
    case OP_CHECKCAST:
        return (struct stack_effect){info->pops, 1};
    default:
        return (struct stack_effect){info->pops, opcode >= OP_ALOAD_0 && opcode <= OP_ALOAD_3};
    }
}

// Says that the code goes on at `target`, which must lie ahead of `from`, with this height.
static bool reach(struct expression *expression, uint32_t from, uint32_t target, int32_t height) {
    if (target <= from || target - expression->first >= LONGEST_EXPRESSION || target >= expression->code->count)
        return false;
    while (expression->cleared <= target - expression->first)
        expression->heights[expression->cleared++] = UNREACHED;
    int32_t *known = &expression->heights[target - expression->first];
    if (*known != UNREACHED && *known != height)
        return false;
    *known = height;
    expression->furthest = target > expression->furthest ? target : expression->furthest;
    return true;
}

static bool reach_cases(struct expression *expression, uint32_t from, int32_t height) {
    const struct code *code = expression->code;
    size_t offset = code->instructions[from].offset;
    struct code_switch table = code_switch_at(code, offset);
    for (uint32_t i = 0; i < table.case_count; i++) {
        int64_t target = (int64_t)offset + (int32_t)bytes_u4(table.operands.data + code_switch_jump(table, i));
        if (target < 0 || !code_starts_instruction(code, (size_t)target) ||
            !reach(expression, from, code->index_at[target], height))
            return false;
    }
    return true;
}

static bool reach_successors(struct expression *expression, uint32_t from, int32_t height) {
    const struct instruction *instruction = &expression->code->instructions[from];
    uint8_t opcode = instruction->opcode;
    if (opcode == OP_TABLESWITCH || opcode == OP_LOOKUPSWITCH)
        return reach_cases(expression, from, height);
    if (opcode == OP_GOTO || opcode == OP_GOTO_W)
        return reach(expression, from, instruction->operand, height);
    if (opcode == OP_ATHROW || opcode_is_return(opcode))
        return true;
    if (opcode == OP_JSR || opcode == OP_JSR_W || opcode == OP_RET ||
        (opcode_is_conditional(opcode) && !reach(expression, from, instruction->operand, height)))
        return false;
    return reach(expression, from, from + 1, height);
}

uint16_t constructions_find(const struct code *code, uint32_t start) {
    struct expression expression;
    expression.code = code;
    expression.first = expression.furthest = start + 2;
    expression.cleared = 0;
    if (start + 2 >= code->count || code->instructions[start + 1].opcode != OP_DUP ||
        code->instructions[start + 1].is_target || !reach(&expression, start, expression.first, 0))
        return 0;
    for (uint32_t i = expression.first; i <= expression.furthest; i++) {
        const struct instruction *instruction = &code->instructions[i];
        uint8_t operand = opcode_table[instruction->opcode].operand;
        bool names_member = operand == OPERAND_FIELD || operand == OPERAND_METHOD || operand == OPERAND_CALL_SITE;
        int32_t height = expression.heights[i - expression.first];
        struct member member = {0};
        if (height == UNREACHED || (names_member && !pool_member(&code->file->pool, instruction->operand, &member)))
            return 0;
        struct stack_effect effect =
            names_member ? effect_of_member(instruction, &member) : effect_of_plain(instruction);
        if (effect.taken > height) {
            bool constructs = instruction->opcode == OP_INVOKESPECIAL && bytes_equal(member.name, "<init>");
            return constructs && effect.taken == height + 1 && i == expression.furthest ? (uint16_t)i : 0;
        }
        if (!reach_successors(&expression, i, height - effect.taken + effect.given))
            return 0;
    }
    return 0;
}

// The one call of a constructor that has no `new` before it, or `code->count`.
static uint32_t find_super_call(const struct code *code) {
    uint32_t found = code->count;
    unsigned unconstructed = 0;
    for (uint32_t i = 0; i < code->count; i++) {
        const struct instruction *instruction = &code->instructions[i];
        struct member callee;
        unconstructed += instruction->opcode == OP_NEW;
        if (instruction->opcode != OP_INVOKESPECIAL || !pool_member(&code->file->pool, instruction->operand, &callee) ||
            !bytes_equal(callee.name, "<init>"))
            continue;
        if (unconstructed)
            unconstructed--;
        else if (found < code->count)
            return code->count;
        else
            found = i;
    }
    return found;
}

uint16_t constructions_after_super(const struct code *code) {
    uint32_t call = find_super_call(code);
    if (call + 1 >= code->count)
        return 0;
    // Nothing may lead past the call.
    for (uint32_t i = 0; i < call; i++) {
        const struct instruction *instruction = &code->instructions[i];
        uint8_t operand = opcode_table[instruction->opcode].operand;
        if (operand == OPERAND_SWITCH || (operand == OPERAND_JUMP && instruction->operand > call))
            return 0;
    }
    for (size_t i = 0; i < code->handler_count; i++)
        if (code->handlers[i].start <= call)
            return 0;
    return (uint16_t)(call + 1);
}
