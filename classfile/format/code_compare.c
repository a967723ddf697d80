#include "classfile/format/code_compare.h"

#include "classfile/format/code.h"

bool code_compare_open(struct class_file *holder, uint16_t count, struct bytes entries) {
    *holder = (struct class_file){0};
    struct buffer pool = {.arena = &holder->arena};
    buffer_u2(&pool, count);
    buffer_append(&pool, entries);
    struct cursor cursor = {.source = buffer_bytes(&pool)};
    return !pool.failed && pool_parse(&holder->pool, &holder->arena, &cursor);
}

// The number or the text that a constant stands for. It has no data for a member.
static struct bytes plain_value(const struct pool *pool, uint16_t index) {
    enum pool_tag tag = pool_tag(pool, index);
    const uint8_t *entry = pool_entry(pool, index, tag);
    if (tag == POOL_INTEGER || tag == POOL_FLOAT)
        return (struct bytes){entry, sizeof(uint32_t)};
    if (tag == POOL_LONG || tag == POOL_DOUBLE)
        return (struct bytes){entry, sizeof(uint64_t)};
    if (tag == POOL_CLASS || tag == POOL_STRING || tag == POOL_METHOD_TYPE)
        return pool_utf8(pool, bytes_u2(entry));
    return (struct bytes){0};
}

static bool is_same_constant(const struct pool *left, uint16_t left_index, const struct pool *right,
                             uint16_t right_index) {
    if (pool_tag(left, left_index) != pool_tag(right, right_index))
        return false;
    struct member members[2];
    if (!pool_member(left, left_index, &members[0]))
        return bytes_same(plain_value(left, left_index), plain_value(right, right_index));
    return pool_member(right, right_index, &members[1]) && bytes_same(members[0].owner, members[1].owner) &&
           bytes_same(members[0].name, members[1].name) && bytes_same(members[0].descriptor, members[1].descriptor);
}

static struct bytes raw_bytes(const struct code *code, const struct instruction *at) {
    return (struct bytes){code->bytecode.data + at->offset, (size_t)(at[1].offset - at->offset)};
}

static uint16_t case_target(const struct code *code, const struct instruction *at, struct code_switch table,
                            uint32_t index) {
    return code->index_at[at->offset + (int32_t)bytes_u4(table.operands.data + code_switch_jump(table, index))];
}

static bool is_same_switch(const struct code *left, const struct instruction *left_at, const struct code *right,
                           const struct instruction *right_at) {
    struct code_switch one = code_switch_at(left, left_at->offset);
    struct code_switch other = code_switch_at(right, right_at->offset);
    bool same = one.case_count == other.case_count;
    for (uint32_t i = 0; same && i < one.case_count; i++) {
        // A lookupswitch has a key before each jump, and a tableswitch has its highest key before the first.
        size_t key_at = code_switch_jump(one, i) - sizeof(uint32_t);
        bool keyed = i == 1 || (i > 1 && left_at->opcode == OP_LOOKUPSWITCH);
        same = case_target(left, left_at, one, i) == case_target(right, right_at, other, i) &&
               (!keyed || bytes_u4(one.operands.data + key_at) == bytes_u4(other.operands.data + key_at));
    }
    return same;
}

// The JVM widens an ldc whose constant has moved to a higher index.
static uint8_t narrow_opcode(const struct instruction *at) {
    return at->opcode == OP_LDC_W ? OP_LDC : at->opcode;
}

static bool is_same_instruction(const struct code *left, const struct code *right, size_t index) {
    const struct instruction *one = &left->instructions[index];
    const struct instruction *other = &right->instructions[index];
    if (narrow_opcode(one) != narrow_opcode(other))
        return false;
    switch (opcode_table[one->opcode].operand) {
    case OPERAND_CONSTANT:
    case OPERAND_CLASS:
    case OPERAND_FIELD:
    case OPERAND_METHOD:
    case OPERAND_CALL_SITE:
        return one->dimensions == other->dimensions &&
               is_same_constant(&left->file->pool, one->operand, &right->file->pool, other->operand);
    case OPERAND_JUMP:
        return one->operand == other->operand;
    case OPERAND_SWITCH:
        return is_same_switch(left, one, right, other);
    default:
        return bytes_same(raw_bytes(left, one), raw_bytes(right, other));
    }
}

bool code_compare_decode(struct class_file *holder, struct bytes bytecode, struct method *method, struct code *code) {
    struct buffer attribute = {.arena = &holder->arena};
    buffer_u2(&attribute, UINT16_MAX); // max_stack
    buffer_u2(&attribute, UINT16_MAX); // max_locals
    buffer_u4(&attribute, bytecode.length);
    buffer_append(&attribute, bytecode);
    buffer_u2(&attribute, 0); // handlers
    buffer_u2(&attribute, 0); // attributes
    method->code = buffer_bytes(&attribute);
    return !attribute.failed && code_decode(holder, method, code) == CLASS_OK;
}

bool code_compare_same(struct class_file *file, struct method *method, struct class_file *holder,
                       struct bytes bytecode) {
    struct code offered;
    if (code_decode(file, method, &offered) != CLASS_OK)
        return false;
    struct method held = {.name = method->name, .descriptor = method->descriptor};
    struct code running;
    bool same = code_compare_decode(holder, bytecode, &held, &running) && running.count == offered.count;
    for (size_t i = 0; same && i < offered.count; i++)
        same = is_same_instruction(&offered, &running, i);
    holder->error = (struct class_error){0}; // it may point at `held`
    return same;
}
