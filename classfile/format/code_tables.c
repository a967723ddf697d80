#include "classfile/format/code_tables.h"

enum {
    LOCAL_ENTRY_LENGTH = 10,
    DEEPEST_ANNOTATION = 32,
};

// JVM specification, table 4.7.20-B.
enum annotation_target {
    TARGET_LOCAL = 0x40,
    TARGET_RESOURCE,
    TARGET_CATCH,
    TARGET_FIRST_OFFSET,
    TARGET_FIRST_TYPE_ARGUMENT = 0x47,
    TARGET_LAST = 0x4B,
};

void code_tables_write_handlers(const struct layout *layout, struct buffer *out) {
    const struct code *code = layout->code;
    buffer_u2(out, code->handler_count + (code->on_throw.length ? 1U : 0U));
    for (const struct handler *handler = code->handlers; handler < code->handlers + code->handler_count; handler++) {
        buffer_u2(out, layout->places[handler->start].start);
        buffer_u2(out, layout->places[handler->end].start);
        buffer_u2(out, layout->places[handler->target].start);
        buffer_u2(out, handler->catch_type);
    }
    if (code->on_throw.length) {
        buffer_u2(out, layout->places[code->on_throw_from].start);
        buffer_u2(out, layout->places[code->count].start);
        buffer_u2(out, layout->places[code->count].start);
        buffer_u2(out, 0);
    }
}

static void write_line(struct buffer *out, size_t offset, uint16_t line) {
    buffer_u4(out, offset << 16 | line);
}

// code_decode has checked the table.
void code_tables_write_lines(const struct layout *layout, struct bytes table, struct buffer *out) {
    const struct code *code = layout->code;
    size_t count = bytes_u2(table.data);
    size_t count_position = out->length;
    buffer_u2(out, 0);
    for (size_t position = 2; position < table.length; position += 4) {
        uint16_t offset = bytes_u2(table.data + position);
        uint16_t line = bytes_u2(table.data + position + 2);
        size_t start = layout_boundary(layout, offset);
        write_line(out, start, line);

        // Of several entries at one offset, HotSpot gives the first to that offset and the last to what follows. An
        // instruction behind a patch keeps its line only if they are repeated where it now stands.
        uint16_t index = code->index_at[offset];
        struct placement *place = &layout->places[index];
        if (code->instructions[index].offset != offset || place->at == start)
            continue;
        if (place->has_line && count + 2 <= UINT16_MAX) {
            write_line(out, place->at, code->instructions[index].line);
            write_line(out, place->at, line);
            count += 2;
        }
        place->has_line = true;
    }
    buffer_set_u2(out, count_position, count);
}

// Overwrites the copy of a start and a length at `position`. False if they leave the code.
static bool relocate_range(const struct layout *layout, const uint8_t *range, struct buffer *out, size_t position) {
    size_t start = bytes_u2(range);
    size_t end = start + bytes_u2(range + 2);
    if (end > layout->code->bytecode.length)
        return false;
    start = layout_boundary(layout, start);
    buffer_set_u2(out, position, start);
    buffer_set_u2(out, position + 2, layout_boundary(layout, end) - start);
    return true;
}

enum class_status code_tables_write_locals(const struct layout *layout, struct bytes table, struct buffer *out) {
    if (table.length < 2 || table.length != 2 + LOCAL_ENTRY_LENGTH * (size_t)bytes_u2(table.data))
        return code_fail(layout->code, CLASS_MALFORMED, 0, "a local-variable table has the wrong length");
    size_t copy = out->length;
    buffer_append(out, table);
    for (size_t position = 2; position < table.length; position += LOCAL_ENTRY_LENGTH)
        if (!relocate_range(layout, table.data + position, out, copy + position))
            return code_fail(layout->code, CLASS_MALFORMED, bytes_u2(table.data + position),
                             "a local variable's range leaves the code");
    return CLASS_OK;
}

// Values nest. An explicit stack keeps the C stack small, whatever the input.
static void skip_annotation(struct cursor *cursor) {
    struct {
        uint16_t left;
        bool named;
    } levels[DEEPEST_ANNOTATION];
    int depth = 0;
    for (uint8_t tag = '@'; !cursor->failed; tag = cursor_u1(cursor)) {
        if (tag != '[')
            cursor_take(cursor, tag == 'e' ? 4 : 2);
        if (tag == '@' || tag == '[') {
            if (depth == DEEPEST_ANNOTATION)
                break;
            levels[depth].left = cursor_u2(cursor);
            levels[depth++].named = tag == '@';
        }
        while (depth > 0 && levels[depth - 1].left == 0)
            depth--;
        if (depth == 0)
            return;
        levels[depth - 1].left--;
        if (levels[depth - 1].named)
            cursor_u2(cursor);
    }
    cursor->failed = true;
}

// `copy` is where the table starts in `out`.
static void relocate_target(const struct layout *layout, struct cursor *cursor, struct buffer *out, size_t copy) {
    uint8_t target = cursor_u1(cursor);
    size_t position = copy + cursor->position;
    uint16_t value = cursor_u2(cursor);
    if (target < TARGET_LOCAL || target > TARGET_LAST) {
        cursor->failed = true;
    } else if (target <= TARGET_RESOURCE) {
        for (; value > 0 && !cursor->failed; value--) {
            position = copy + cursor->position;
            const uint8_t *range = cursor_take(cursor, 6).data;
            if (range)
                relocate_range(layout, range, out, position);
        }
    } else if (target >= TARGET_FIRST_OFFSET && !cursor->failed) {
        if (value < layout->code->bytecode.length)
            buffer_set_u2(out, position, layout_exact(layout, value));
        if (target >= TARGET_FIRST_TYPE_ARGUMENT)
            cursor_u1(cursor);
    }
}

bool code_tables_write_annotations(const struct layout *layout, struct bytes table, struct buffer *out) {
    size_t copy = out->length;
    buffer_append(out, table);
    struct cursor cursor = {.source = table};
    for (uint16_t left = cursor_u2(&cursor); left > 0 && !cursor.failed; left--) {
        relocate_target(layout, &cursor, out, copy);
        cursor_take(&cursor, 2 * (size_t)cursor_u1(&cursor)); // the type path
        skip_annotation(&cursor);
    }
    return cursor_finished(&cursor);
}
