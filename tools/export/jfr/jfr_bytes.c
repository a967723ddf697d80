#include "tools/export/jfr/jfr_bytes.h"

#include "runtime/base/array.h"
#include "runtime/base/spelling.h"
#include "tools/base/cli.h"

#include <stdlib.h>
#include <string.h>

enum {
    STRING_NULL = 0,
    STRING_UTF8 = 3,
    LONGEST_NUMBER = 9, // whose last byte holds eight bits, where the others hold seven
};

void jfr_bytes_append(struct jfr_bytes *bytes, const void *data, size_t size) {
    if (!size)
        return;
    cli_need_memory(ARRAY_RESIZE(bytes->data, bytes->size, bytes->size + size));
    memcpy(bytes->data + bytes->size - size, data, size);
}

static size_t encode(uint64_t value, unsigned char encoded[LONGEST_NUMBER]) {
    size_t length = 0;
    for (; value >= 0x80 && length < LONGEST_NUMBER - 1; value >>= 7)
        encoded[length++] = (unsigned char)(value | 0x80);
    encoded[length] = (unsigned char)value;
    return length + 1;
}

void jfr_bytes_number(struct jfr_bytes *bytes, uint64_t value) {
    unsigned char encoded[LONGEST_NUMBER];
    jfr_bytes_append(bytes, encoded, encode(value, encoded));
}

void jfr_bytes_numbers(struct jfr_bytes *bytes, const uint64_t *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        jfr_bytes_number(bytes, values[i]);
}

void jfr_bytes_string(struct jfr_bytes *bytes, const char *text) {
    if (!text) {
        jfr_bytes_number(bytes, STRING_NULL);
        return;
    }
    char *escaped = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&escaped, &size);
    cli_need_memory(stream);
    spell_name(stream, text, "");
    cli_need_memory(fclose(stream) == 0);
    JFR_BYTES_NUMBERS(bytes, STRING_UTF8, size);
    jfr_bytes_append(bytes, escaped, size);
    free(escaped);
}

// A record's size includes the bytes of the size itself.
void jfr_bytes_record(struct jfr_bytes *bytes, struct jfr_bytes *record) {
    unsigned char encoded[LONGEST_NUMBER];
    size_t length = 1;
    while (encode(record->size + length, encoded) != length)
        length++;
    jfr_bytes_append(bytes, encoded, length);
    jfr_bytes_append(bytes, record->data, record->size);
    record->size = 0;
}
