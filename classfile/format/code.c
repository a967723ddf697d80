#include "classfile/format/code.h"

enum class_status code_fail(const struct code *code, enum class_status status, size_t offset, const char *reason) {
    return class_fail(code->file, (struct class_error){status, reason, code->method, offset});
}

// The operands are {NULL, 0} if the switch is damaged.
struct code_switch code_switch_at(const struct code *code, size_t offset) {
    struct cursor cursor = {.source = code->bytecode, .position = offset};
    cursor_take(&cursor, 4 - offset % 4);
    struct cursor operands = cursor;
    cursor_u4(&cursor);
    int64_t first = (int32_t)cursor_u4(&cursor);
    bool is_table = code->bytecode.data[offset] == OP_TABLESWITCH;
    int64_t cases = is_table ? (int32_t)cursor_u4(&cursor) - first + 1 : first;
    if (cursor.failed || cases < (is_table ? 1 : 0) || cases > UINT16_MAX)
        return (struct code_switch){0};
    uint32_t stride = is_table ? 4 : 8;
    size_t length = cursor.position - operands.position + (size_t)cases * stride;
    struct bytes taken = cursor_take(&operands, length);
    return (struct code_switch){taken, taken.data ? (uint32_t)cases + 1 : 0, stride};
}

// 0 if the instruction is unknown or damaged.
static size_t variable_length(const struct code *code, size_t offset) {
    const uint8_t *at = code->bytecode.data + offset;
    if (opcode_table[*at].operand == OPERAND_SWITCH) {
        struct bytes operands = code_switch_at(code, offset).operands;
        return operands.data ? (size_t)(operands.data - at) + operands.length : 0;
    }
    if (*at != OP_WIDE || offset + 1 == code->bytecode.length || opcode_table[at[1]].operand != OPERAND_LOCAL)
        return 0;
    return at[1] == OP_IINC ? 6 : 4;
}

// False if the operand does not suit the opcode. Jumps wait until all instructions are known.
static bool read_operand(const struct code *code, const uint8_t *at, struct instruction *instruction) {
    const struct pool *pool = &code->file->pool;
    const struct opcode_info *info = &opcode_table[*at];
    switch (info->operand) {
    case OPERAND_NONE:
    case OPERAND_JUMP:
    case OPERAND_SWITCH:
        return true;
    case OPERAND_IMPLIED_LOCAL:
        instruction->operand = (uint16_t)(*at - (*at < OP_ISTORE_0 ? OP_ILOAD_0 : OP_ISTORE_0)) % 4;
        return instruction->operand < code->max_locals;
    case OPERAND_LOCAL:
        instruction->operand = at[1];
        return instruction->operand < code->max_locals;
    case OPERAND_WIDE:
        instruction->opcode = at[1];
        instruction->operand = bytes_u2(at + 2);
        return instruction->operand < code->max_locals;
    default:
        instruction->operand = info->length == 2 ? at[1] : bytes_u2(at + 1);
    }
    enum pool_tag tag = pool_tag(pool, instruction->operand);
    switch (info->operand) {
    case OPERAND_ARRAY_TYPE:
        return at[1] >= 4 && at[1] <= 11;
    case OPERAND_CLASS:
        instruction->dimensions = *at == OP_MULTIANEWARRAY ? at[3] : 0;
        return pool_class_name(pool, instruction->operand).length > 0 &&
               (*at != OP_MULTIANEWARRAY || instruction->dimensions > 0);
    case OPERAND_CONSTANT:
        return tag != POOL_NONE && instruction->operand < pool->original_count;
    case OPERAND_FIELD:
        return tag == POOL_FIELDREF;
    case OPERAND_METHOD:
        return tag == POOL_METHODREF || tag == POOL_INTERFACE_METHODREF;
    case OPERAND_CALL_SITE:
        return tag == POOL_INVOKE_DYNAMIC;
    default:
        return true;
    }
}

static enum class_status read_instructions(struct code *code) {
    const size_t end = code->bytecode.length;
    uint16_t count = 0;
    for (size_t offset = 0; offset < end; count++) {
        const uint8_t *at = code->bytecode.data + offset;
        size_t length = opcode_table[*at].length ? opcode_table[*at].length : variable_length(code, offset);
        if (length == 0 || length > end - offset)
            return code_fail(code, CLASS_MALFORMED, offset, "an instruction is unknown or cut short");
        code->instructions[count] = (struct instruction){.offset = (uint16_t)offset, .opcode = *at};
        if (!read_operand(code, at, &code->instructions[count]))
            return code_fail(code, CLASS_MALFORMED, offset, "an operand does not suit its instruction");
        // Five stores cover all but the rarest lengths without a branch; the array has room for the excess.
        for (size_t i = 0; i < 5; i++)
            code->index_at[offset + i] = count;
        for (size_t i = 5; i < length; i++)
            code->index_at[offset + i] = count;
        offset += length;
    }
    code->count = count;
    code->index_at[end] = count;
    code->instructions[count] = (struct instruction){.offset = (uint16_t)end};
    return CLASS_OK;
}

static bool mark_target(struct code *code, int64_t offset, uint16_t *index) {
    if (offset < 0 || !code_starts_instruction(code, (size_t)offset))
        return false;
    *index = code->index_at[offset];
    code->instructions[*index].is_target = true;
    return true;
}

static bool mark_jump_targets(struct code *code, struct instruction *instruction) {
    const struct opcode_info *info = &opcode_table[instruction->opcode];
    int64_t from = instruction->offset;
    if (info->operand == OPERAND_JUMP) {
        const uint8_t *at = code->bytecode.data + from + 1;
        int32_t distance = info->length == 3 ? (int16_t)bytes_u2(at) : (int32_t)bytes_u4(at);
        return mark_target(code, from + distance, &instruction->operand);
    }
    if (info->operand == OPERAND_SWITCH) {
        struct code_switch table = code_switch_at(code, instruction->offset);
        uint16_t target;
        for (uint32_t i = 0; i < table.case_count; i++)
            if (!mark_target(code, from + (int32_t)bytes_u4(table.operands.data + code_switch_jump(table, i)), &target))
                return false;
    }
    return true;
}

static enum class_status read_targets(struct code *code, struct bytes handlers) {
    for (uint32_t i = 0; i < code->count; i++)
        if (!mark_jump_targets(code, &code->instructions[i]))
            return code_fail(code, CLASS_MALFORMED, code->instructions[i].offset, "a jump lands on no instruction");
    for (size_t i = 0; i < code->handler_count; i++) {
        const uint8_t *entry = handlers.data + 8 * i;
        uint16_t start = bytes_u2(entry);
        uint16_t end = bytes_u2(entry + 2);
        uint16_t target;
        if (start >= end || !code_starts_instruction(code, start) ||
            (end != code->bytecode.length && !code_starts_instruction(code, end)) ||
            !mark_target(code, bytes_u2(entry + 4), &target))
            return code_fail(code, CLASS_MALFORMED, start, "a handler's range or target is no instruction");
        code->handlers[i] = (struct handler){code->index_at[start], code->index_at[end], target, bytes_u2(entry + 6)};
    }
    return CLASS_OK;
}

// As HotSpot does: the first entry at an instruction's own offset, or else the last of the nearest before it.
static enum class_status read_lines(struct code *code) {
    struct line_entry {
        uint16_t past_offset, line;
        bool named; // by an entry at the instruction's own offset
    } *last = arena_zeroed(&code->file->scratch, code->count, sizeof *last);
    if (!last)
        return class_out_of_memory(code->file);
    struct attribute table;
    for (struct cursor tables = {.source = code->attributes.bytes};
         class_next_attribute(code->file, &tables, &table);) {
        if (!bytes_equal(table.name, "LineNumberTable"))
            continue;
        if (table.body.length < 2 || table.body.length != 2 + 4 * (size_t)bytes_u2(table.body.data))
            return code_fail(code, CLASS_MALFORMED, 0, "the line table has the wrong length");
        for (size_t position = 2; position < table.body.length; position += 4) {
            uint16_t offset = bytes_u2(table.body.data + position);
            uint16_t line = bytes_u2(table.body.data + position + 2);
            if (code->file->source_map)
                line = source_map_line(code->file->source_map, line);
            if (offset >= code->bytecode.length)
                return code_fail(code, CLASS_MALFORMED, offset, "a line starts past the end of the code");
            uint16_t index = code->index_at[offset];
            if (code->instructions[index].offset == offset && !last[index].named) {
                code->instructions[index].line = line;
                last[index].named = true;
            }
            if (offset + 1 >= last[index].past_offset)
                last[index] = (struct line_entry){(uint16_t)(offset + 1), line, last[index].named};
        }
    }
    uint16_t line = 0;
    for (uint32_t i = 0; i < code->count; i++) {
        struct instruction *instruction = &code->instructions[i];
        instruction->line = last[i].named ? instruction->line : line;
        line = last[i].past_offset ? last[i].line : line;
    }
    return CLASS_OK;
}

enum class_status code_decode(struct class_file *file, struct method *method, struct code *code) {
    struct arena *scratch = &file->scratch;
    arena_reset(scratch);
    *code = (struct code){.file = file, .method = method};
    struct cursor cursor = {.source = method->code};
    code->max_stack = cursor_u2(&cursor);
    code->max_locals = cursor_u2(&cursor);
    code->bytecode = cursor_take(&cursor, cursor_u4(&cursor));
    code->handler_count = cursor_u2(&cursor);
    struct bytes handlers = cursor_take(&cursor, 8 * (size_t)code->handler_count);
    code->attributes = class_read_attributes(&cursor);
    size_t length = code->bytecode.length;
    if (!cursor_finished(&cursor) || length == 0 || length > UINT16_MAX)
        return code_fail(code, CLASS_MALFORMED, 0, "the Code attribute has the wrong length");

    code->handlers = arena_alloc(scratch, code->handler_count * sizeof *code->handlers);
    code->index_at = arena_alloc(scratch, (length + 5) * sizeof *code->index_at);
    code->instructions = arena_alloc(scratch, (length + 1) * sizeof *code->instructions);
    if (!code->handlers || !code->index_at || !code->instructions)
        return class_out_of_memory(file);
    if (read_instructions(code) != CLASS_OK || read_targets(code, handlers) != CLASS_OK)
        return file->error.status;
    return read_lines(code);
}

static void *keep(const struct code *code, const void *memory, size_t size) {
    void *kept = arena_alloc(&code->file->arena, size);
    return kept ? memcpy(kept, memory, size) : NULL;
}

bool code_keep(struct code *code) {
    code->handlers = keep(code, code->handlers, code->handler_count * sizeof *code->handlers);
    code->index_at = keep(code, code->index_at, (code->bytecode.length + 1) * sizeof *code->index_at);
    code->instructions = keep(code, code->instructions, (code->count + 1) * sizeof *code->instructions);
    return code->handlers && code->index_at && code->instructions;
}
