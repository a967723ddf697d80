#include "classfile/format/assemble.h"

#include "classfile/format/code_tables.h"
#include "classfile/format/stack_maps.h"

enum {
    // Each attribute means nothing to the JVM in a class older than its version.
    GENERICS_VERSION = 49,
    FRAMES_VERSION = 50,
};

static uint8_t opposite_condition(uint8_t opcode) {
    return (uint8_t)(opcode >= OP_IFNULL ? opcode ^ 1 : ((opcode - OP_IFEQ) ^ 1) + OP_IFEQ);
}

static void write_jump(const struct layout *layout, uint32_t index, struct buffer *out) {
    const struct instruction *jump = &layout->code->instructions[index];
    const struct placement *place = &layout->places[index];
    uint32_t distance = layout->places[jump->operand].start - place->at;
    if (place->widened && opcode_is_conditional(jump->opcode)) {
        buffer_u1(out, opposite_condition(jump->opcode));
        buffer_u2(out, LAYOUT_WIDE_CONDITIONAL);
        buffer_u1(out, OP_GOTO_W);
        buffer_u4(out, distance - (LAYOUT_WIDE_CONDITIONAL - LAYOUT_WIDE_JUMP));
    } else if (place->widened || opcode_table[jump->opcode].length == LAYOUT_WIDE_JUMP) {
        buffer_u1(out, jump->opcode == OP_JSR || jump->opcode == OP_JSR_W ? OP_JSR_W : OP_GOTO_W);
        buffer_u4(out, distance);
    } else {
        buffer_u1(out, jump->opcode);
        buffer_u2(out, distance);
    }
}

static void write_switch(const struct layout *layout, uint32_t index, struct buffer *out) {
    const struct code *code = layout->code;
    const struct instruction *instruction = &code->instructions[index];
    uint32_t at = layout->places[index].at;
    buffer_u1(out, instruction->opcode);
    for (uint32_t offset = at + 1; offset % 4 != 0; offset++)
        buffer_u1(out, 0);
    struct code_switch table = code_switch_at(code, instruction->offset);
    size_t operands = out->length;
    buffer_append(out, table.operands);
    for (uint32_t i = 0; i < table.case_count; i++) {
        size_t jump = code_switch_jump(table, i);
        uint32_t target = instruction->offset + bytes_u4(table.operands.data + jump);
        buffer_set_u4(out, operands + jump, layout->places[code->index_at[target]].start - at);
    }
}

static void write_bytecode(const struct layout *layout, struct buffer *out) {
    const struct code *code = layout->code;
    buffer_append(out, code->prologue);
    size_t copied = 0; // runs of untouched instructions are copied in one go
    for (uint32_t i = 0; i < code->count; i++) {
        const struct instruction *instruction = &code->instructions[i];
        uint8_t operand = opcode_table[instruction->opcode].operand;
        if (!instruction->before.length && !instruction->after.length && operand != OPERAND_JUMP &&
            operand != OPERAND_SWITCH)
            continue;
        buffer_append(out, (struct bytes){code->bytecode.data + copied, instruction->offset - copied});
        copied = instruction[1].offset;
        buffer_append(out, instruction->before);
        if (operand == OPERAND_JUMP)
            write_jump(layout, i, out);
        else if (operand == OPERAND_SWITCH)
            write_switch(layout, i, out);
        else
            buffer_append(out, (struct bytes){code->bytecode.data + instruction->offset, copied - instruction->offset});
        buffer_append(out, instruction->after);
    }
    buffer_append(out, (struct bytes){code->bytecode.data + copied, code->bytecode.length - copied});
    buffer_append(out, code->on_throw);
}

// Appends the new body of one attribute, or clears `keep`.
static enum class_status write_attribute(const struct layout *layout, const struct attribute *attribute,
                                         struct buffer *out, bool *keep) {
    struct class_file *file = layout->code->file;
    struct bytes name = attribute->name;
    if (bytes_equal(name, "LocalVariableTable") ||
        (bytes_equal(name, "LocalVariableTypeTable") && file->major_version >= GENERICS_VERSION))
        return code_tables_write_locals(layout, attribute->body, out);
    if (bytes_equal(name, "StackMapTable") && file->major_version >= FRAMES_VERSION) {
        enum class_status status = stack_maps_write(layout, attribute->body, out);
        // In the first version with frames, the JVM falls back on its older verifier when they are wrong or absent.
        *keep = status != CLASS_MALFORMED || file->major_version > FRAMES_VERSION;
        return *keep ? status : CLASS_OK;
    }
    if (bytes_equal(name, "LineNumberTable"))
        code_tables_write_lines(layout, attribute->body, out);
    else if (bytes_equal(name, "RuntimeVisibleTypeAnnotations") || bytes_equal(name, "RuntimeInvisibleTypeAnnotations"))
        *keep = code_tables_write_annotations(layout, attribute->body, out);
    else if (bytes_equal(name, "StackMapTable") || bytes_equal(name, "StackMap") ||
             bytes_equal(name, "LocalVariableTypeTable") || bytes_equal(name, "CharacterRangeTable"))
        *keep = false; // known to hold offsets, and ignored by the JVM: better absent than wrong
    else
        buffer_append(out, attribute->body);
    return CLASS_OK;
}

// Appends a whole attribute and counts it, unless it is dropped.
static enum class_status append_attribute(const struct layout *layout, const struct attribute *attribute,
                                          struct buffer *out, size_t *count) {
    size_t start = out->length;
    buffer_u2(out, attribute->name_index);
    buffer_u4(out, 0);
    bool keep = true;
    enum class_status status = write_attribute(layout, attribute, out, &keep);
    buffer_set_u4(out, start + 2, out->length - start - 6);
    if (keep)
        (*count)++;
    else
        out->length = start;
    return status;
}

// A method with no branch has no table of frames, and `on_throw` needs one.
static enum class_status append_first_frames(const struct layout *layout, struct buffer *out, size_t *count) {
    static const uint8_t no_frames[2] = {0};
    const struct code *code = layout->code;
    if (!code->on_throw.length || code->file->major_version < FRAMES_VERSION ||
        class_find_attribute(code->file, code->attributes, "StackMapTable").data)
        return CLASS_OK;
    struct attribute table = {.name = bytes_of("StackMapTable"), .body = {no_frames, sizeof no_frames}};
    table.name_index = pool_add_utf8(&code->file->pool, table.name);
    return table.name_index ? append_attribute(layout, &table, out, count)
                            : code_fail(code, CLASS_TOO_LARGE, 0, "the constant pool is full");
}

static enum class_status write_attributes(const struct layout *layout, struct buffer *out) {
    const struct code *code = layout->code;
    size_t count_position = out->length;
    size_t count = 0;
    buffer_u2(out, 0);
    enum class_status status = append_first_frames(layout, out, &count);
    struct attribute attribute;
    struct cursor all = {.source = code->attributes.bytes};
    while (status == CLASS_OK && class_next_attribute(code->file, &all, &attribute))
        status = append_attribute(layout, &attribute, out, &count);
    buffer_set_u2(out, count_position, count);
    return status;
}

static enum class_status write_code(const struct layout *layout) {
    const struct code *code = layout->code;
    struct class_file *file = code->file;
    size_t max_stack = (size_t)code->max_stack + code->extra_stack;
    size_t max_locals = (size_t)code->max_locals + code->saved_int_local + code->extra_locals;
    if (max_stack > UINT16_MAX || max_locals > UINT16_MAX)
        return code_fail(code, CLASS_TOO_LARGE, 0, "the stack or locals would pass the JVM's limit of 65535 slots");
    if (code->on_throw.length && code->handler_count == UINT16_MAX)
        return code_fail(code, CLASS_TOO_LARGE, 0, "the handlers would pass the JVM's limit of 65535");

    struct buffer out = {.arena = &file->scratch};
    buffer_grow(&out, 2 * code->method->code.length + layout->length);
    buffer_u2(&out, max_stack);
    buffer_u2(&out, max_locals);
    buffer_u4(&out, layout->length);
    write_bytecode(layout, &out);
    code_tables_write_handlers(layout, &out);
    enum class_status status = write_attributes(layout, &out);
    if (status != CLASS_OK)
        return status;
    uint8_t *kept = out.failed ? NULL : arena_alloc(&file->arena, out.length);
    if (!kept)
        return class_out_of_memory(file);
    code->method->new_code = (struct bytes){memcpy(kept, out.data, out.length), out.length};
    return CLASS_OK;
}

enum class_status code_assemble(struct code *code, size_t *code_length) {
    uint32_t mark = pool_mark(&code->file->pool);
    struct layout layout;
    enum class_status status = layout_code(code, &layout);
    if (code_length)
        *code_length = layout.length;
    if (status == CLASS_OK)
        status = write_code(&layout);
    if (status != CLASS_OK)
        pool_rollback(&code->file->pool, mark);
    return status;
}
