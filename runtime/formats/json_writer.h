// Writes JSON as a stream: as a json-c tree, a million rows would take a gigabyte inside the JVM. Nothing here follows
// the locale. A `key` is plain ASCII, or NULL for an element of a list and for the outermost value.
#ifndef JTALLY_RUNTIME_FORMATS_JSON_WRITER_H
#define JTALLY_RUNTIME_FORMATS_JSON_WRITER_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

// Start with {.out = FILE}. A failure sticks until json_writer_finish, so nothing in between needs a check.
struct json_writer {
    FILE *out;
    bool indented; // every value on a line of its own, for people to read
    bool failed;   // memory ran out
    bool after_value;
    bool line_due;
    unsigned depth;
    struct json_object *scratch;
};

// False if memory ran out or the stream failed.
bool json_writer_finish(struct json_writer *json);

// The bracket is `{` or `[`, and then `}` or `]`.
void json_writer_open(struct json_writer *json, const char *key, char bracket);
void json_writer_close(struct json_writer *json, char bracket);

// Puts the next value or closing bracket on a new line.
void json_writer_new_line(struct json_writer *json);

void json_writer_text(struct json_writer *json, const char *key, const char *text);
void json_writer_number(struct json_writer *json, const char *key, uint64_t value);
void json_writer_decimal(struct json_writer *json, const char *key, double value, int decimals);
void json_writer_flag(struct json_writer *json, const char *key, bool value);

// These leave out a member that is NULL, zero or false.
void json_writer_optional_text(struct json_writer *json, const char *key, const char *text);
void json_writer_optional_number(struct json_writer *json, const char *key, uint64_t value);
void json_writer_optional_flag(struct json_writer *json, const char *key, bool value);

// Starts a value that the caller then writes to the stream itself. This key may hold any text.
void json_writer_key(struct json_writer *json, const char *key);

#endif
