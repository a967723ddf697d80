// The numbers, strings and records of a JFR file. Each function exits when memory runs out.
#ifndef JTALLY_TOOLS_EXPORT_JFR_JFR_BYTES_H
#define JTALLY_TOOLS_EXPORT_JFR_JFR_BYTES_H

#include <stddef.h>
#include <stdint.h>

// All zero is empty. The owner frees `data`.
struct jfr_bytes {
    unsigned char *data;
    size_t size;
};

void jfr_bytes_append(struct jfr_bytes *bytes, const void *data, size_t size);

// Any whole number, a boolean, or the key of a constant, which is 0 for null.
void jfr_bytes_number(struct jfr_bytes *bytes, uint64_t value);

// JFR_BYTES_NUMBERS(&bytes, 1, 2, 3) writes each in turn.
#define JFR_BYTES_NUMBERS(bytes, ...)                         \
    jfr_bytes_numbers(bytes, (const uint64_t[]){__VA_ARGS__}, \
                      sizeof((const uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))
void jfr_bytes_numbers(struct jfr_bytes *bytes, const uint64_t *values, size_t count);

// `text` may be NULL. Control characters are escaped, because `jfr print` shows names as they are.
void jfr_bytes_string(struct jfr_bytes *bytes, const char *text);

// Moves `record` to the end of `bytes`, after its size, and leaves it empty.
void jfr_bytes_record(struct jfr_bytes *bytes, struct jfr_bytes *record);

#endif
