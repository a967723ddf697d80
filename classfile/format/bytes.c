#include "classfile/format/bytes.h"

enum {
    REPLACEMENT = 0xFFFD,
    HIGH_SURROGATE = 0xD800,
    LOW_SURROGATE = 0xDC00,
    SURROGATE_MASK = 0xFC00
};

bool buffer_grow(struct buffer *buffer, size_t extra) {
    size_t capacity = 2 * buffer->length + extra + 64;
    uint8_t *data = buffer->failed ? NULL : arena_alloc(buffer->arena, capacity);
    if (!data) {
        buffer->failed = true;
        buffer->capacity = buffer->length;
        return false;
    }
    if (buffer->length)
        memcpy(data, buffer->data, buffer->length);
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

// Modified UTF-8 encodes UTF-16 units, in one to three bytes each.
static uint32_t take_unit(struct cursor *cursor) {
    uint32_t unit = cursor_u1(cursor);
    if (unit < 0x80)
        return unit;
    if (unit < 0xC0 || unit >= 0xF0)
        return REPLACEMENT;
    int following = unit < 0xE0 ? 1 : 2;
    for (unit &= 0x1F; following > 0; following--) {
        struct cursor ahead = *cursor;
        uint8_t next = cursor_u1(&ahead);
        if ((next & 0xC0) != 0x80)
            return REPLACEMENT;
        unit = unit << 6 | (next & 0x3FU);
        *cursor = ahead;
    }
    return unit;
}

static uint32_t take_code_point(struct cursor *cursor) {
    uint32_t unit = take_unit(cursor);
    if ((unit & SURROGATE_MASK) == HIGH_SURROGATE) {
        struct cursor ahead = *cursor;
        uint32_t low = take_unit(&ahead);
        if ((low & SURROGATE_MASK) != LOW_SURROGATE)
            return REPLACEMENT;
        *cursor = ahead;
        return 0x10000 + ((unit - HIGH_SURROGATE) << 10) + (low - LOW_SURROGATE);
    }
    return unit == 0 || (unit & SURROGATE_MASK) == LOW_SURROGATE ? REPLACEMENT : unit;
}

void bytes_copy_as_utf8(char *text, size_t size, struct bytes modified) {
    static const uint8_t lead_bits[] = {0x00, 0xC0, 0xE0, 0xF0};
    char *out = text;
    for (struct cursor cursor = {.source = modified}; cursor.position < modified.length;) {
        uint32_t point = take_code_point(&cursor);
        int following = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
        if ((size_t)(out - text + following) + 1 >= size)
            break;
        *out++ = (char)(lead_bits[following] | point >> 6 * following);
        while (following-- > 0)
            *out++ = (char)(0x80 | (point >> 6 * following & 0x3F));
    }
    *out = '\0';
}

char *bytes_to_utf8(struct arena *arena, struct bytes modified) {
    size_t size = 3 * modified.length + 1;
    char *text = arena_alloc(arena, size);
    if (text)
        bytes_copy_as_utf8(text, size, modified);
    return text;
}
