// Views of bytes, a bounds-checked big-endian reader and a growing writer. In both, the first failure sticks, so a
// caller checks once after a run of calls.
#ifndef CLASSFILE_FORMAT_BYTES_H
#define CLASSFILE_FORMAT_BYTES_H

#include "classfile/format/arena.h"

#include <stdbool.h>
#include <string.h>

// Not NUL-terminated. A lookup that finds nothing gives {NULL, 0}.
struct bytes {
    const uint8_t *data;
    size_t length;
};

static inline struct bytes bytes_of(const char *text) {
    return (struct bytes){(const uint8_t *)text, strlen(text)};
}

static inline bool bytes_same(struct bytes left, struct bytes right) {
    return left.length == right.length && (left.length == 0 || memcmp(left.data, right.data, left.length) == 0);
}

static inline bool bytes_equal(struct bytes bytes, const char *text) {
    return bytes_same(bytes, bytes_of(text));
}

static inline bool bytes_start_with(struct bytes bytes, const char *prefix) {
    size_t length = strlen(prefix);
    return bytes.length >= length && bytes_same((struct bytes){bytes.data, length}, bytes_of(prefix));
}

// Modified UTF-8 as NUL-terminated standard UTF-8. NUL, lone surrogates and damaged sequences become U+FFFD.
// Returns NULL when memory runs out.
char *bytes_to_utf8(struct arena *arena, struct bytes modified);
// The same into `size` bytes, at least one. It stops before the first character that does not fit.
void bytes_copy_as_utf8(char *text, size_t size, struct bytes modified);

static inline uint16_t bytes_u2(const uint8_t *at) {
    return (uint16_t)(at[0] << 8 | at[1]);
}

static inline uint32_t bytes_u4(const uint8_t *at) {
    return (uint32_t)bytes_u2(at) << 16 | bytes_u2(at + 2);
}

static inline void bytes_set_u2(uint8_t *at, size_t value) {
    at[0] = (uint8_t)(value >> 8);
    at[1] = (uint8_t)value;
}

static inline void bytes_set_u4(uint8_t *at, size_t value) {
    bytes_set_u2(at, value >> 16);
    bytes_set_u2(at + 2, value);
}

// Reading past the end gives zeros and sets `failed`.
struct cursor {
    struct bytes source;
    size_t position;
    bool failed;
};

static inline struct bytes cursor_take(struct cursor *cursor, size_t length) {
    if (cursor->failed || length > cursor->source.length - cursor->position || !cursor->source.data) {
        cursor->failed = true;
        return (struct bytes){0};
    }
    cursor->position += length;
    return (struct bytes){cursor->source.data + cursor->position - length, length};
}

static inline uint8_t cursor_u1(struct cursor *cursor) {
    const uint8_t *at = cursor_take(cursor, 1).data;
    return at ? *at : 0;
}

static inline uint16_t cursor_u2(struct cursor *cursor) {
    const uint8_t *at = cursor_take(cursor, 2).data;
    return at ? bytes_u2(at) : 0;
}

static inline uint32_t cursor_u4(struct cursor *cursor) {
    const uint8_t *at = cursor_take(cursor, 4).data;
    return at ? bytes_u4(at) : 0;
}

// What has been read since the cursor stood at `start`.
static inline struct bytes cursor_since(const struct cursor *cursor, size_t start) {
    return (struct bytes){cursor->source.data + start, cursor->position - start};
}

// True when everything was read, and no more.
static inline bool cursor_finished(const struct cursor *cursor) {
    return !cursor->failed && cursor->position == cursor->source.length;
}

// Start with {.arena = arena}. Growing moves `data`, but earlier copies stay readable as long as the arena.
struct buffer {
    struct arena *arena;
    uint8_t *data;
    size_t length, capacity;
    bool failed; // memory ran out
};

bool buffer_grow(struct buffer *buffer, size_t extra);

// Appends `length` bytes for the caller to fill, or returns NULL.
static inline uint8_t *buffer_extend(struct buffer *buffer, size_t length) {
    if (length >= buffer->capacity - buffer->length && !buffer_grow(buffer, length))
        return NULL;
    buffer->length += length;
    return buffer->data + buffer->length - length;
}

static inline void buffer_u1(struct buffer *buffer, size_t value) {
    uint8_t *at = buffer_extend(buffer, 1);
    if (at)
        *at = (uint8_t)value;
}

static inline void buffer_u2(struct buffer *buffer, size_t value) {
    uint8_t *at = buffer_extend(buffer, 2);
    if (at)
        bytes_set_u2(at, value);
}

static inline void buffer_u4(struct buffer *buffer, size_t value) {
    uint8_t *at = buffer_extend(buffer, 4);
    if (at)
        bytes_set_u4(at, value);
}

static inline void buffer_append(struct buffer *buffer, struct bytes bytes) {
    uint8_t *at = bytes.length ? buffer_extend(buffer, bytes.length) : NULL;
    if (at)
        memcpy(at, bytes.data, bytes.length);
}

// Fill in a count or length that was appended earlier.
static inline void buffer_set_u2(struct buffer *buffer, size_t position, size_t value) {
    if (!buffer->failed)
        bytes_set_u2(buffer->data + position, value);
}

static inline void buffer_set_u4(struct buffer *buffer, size_t position, size_t value) {
    if (!buffer->failed)
        bytes_set_u4(buffer->data + position, value);
}

static inline struct bytes buffer_bytes(const struct buffer *buffer) {
    return (struct bytes){buffer->data, buffer->length};
}

#endif
