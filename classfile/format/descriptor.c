#include "classfile/format/descriptor.h"

struct bytes descriptor_take_type(struct cursor *cursor) {
    size_t start = cursor->position;
    uint8_t letter = cursor_u1(cursor);
    while (letter == '[')
        letter = cursor_u1(cursor);
    if (letter == 'L') {
        const uint8_t *name = cursor->source.data + cursor->position;
        const uint8_t *end = memchr(name, ';', cursor->source.length - cursor->position);
        cursor_take(cursor, end ? (size_t)(end - name) + 1 : SIZE_MAX);
    } else if (letter == 0 || !strchr("IZJVBCDFS", letter)) {
        cursor->failed = true;
    }
    return cursor->failed ? (struct bytes){0} : cursor_since(cursor, start);
}

bool descriptor_next_parameter(struct cursor *cursor, struct bytes *type) {
    if (cursor->position == 0 && cursor_u1(cursor) != '(')
        cursor->failed = true;
    struct cursor ahead = *cursor;
    if (cursor_u1(&ahead) == ')') {
        *cursor = ahead;
        return false;
    }
    *type = descriptor_take_type(cursor);
    return !cursor->failed;
}

unsigned descriptor_slots(struct bytes type) {
    if (type.length == 0 || type.data[0] == 'V')
        return 0;
    return type.data[0] == 'J' || type.data[0] == 'D' ? 2 : 1;
}
