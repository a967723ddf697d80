// How numbers and names from the user's program are spelt in text.
#ifndef JTALLY_RUNTIME_BASE_SPELLING_H
#define JTALLY_RUNTIME_BASE_SPELLING_H

#include <stdint.h>
#include <stdio.h>

// What some editors put at the start of a UTF-8 file.
#define SPELLING_BYTE_ORDER_MARK "\xef\xbb\xbf"

// Returned by value, so that a call can stand among printf's arguments: spell_number(n).text.
struct spelt {
    char text[64];
};

// `1,600,000`
struct spelt spell_number(uint64_t value);

// `1,600,000 (0.53%)`, truncated; no bracket when either number is 0.
struct spelt spell_share(uint64_t value, uint64_t total);

// `20.5 ms`
struct spelt spell_duration(uint64_t nanoseconds);

// `2026-12-25T10:37:56.402+0000`: local time, from milliseconds since 1970.
struct spelt spell_stamp(uint64_t ms);

// Writes a UTF-8 name with control characters, line and direction marks, and each ASCII character of `also`, as \uXXXX.
void spell_name(FILE *out, const char *name, const char *also);

// The same in double quotes, with a backslash before each quote and backslash, as JSON and Prometheus's labels have it.
// What reads the string therefore gets the \uXXXX, and not the character.
void spell_quoted_name(FILE *out, const char *name, const char *also);

#endif
