// A set of valid UTF-8 strings, each stored once, so that names compare and hash as pointers. NULL is the empty set.
#ifndef JTALLY_RUNTIME_BASE_INTERNED_H
#define JTALLY_RUNTIME_BASE_INTERNED_H

#include <stddef.h>

struct names;

// The stored copy of `text`, with each byte that is not UTF-8 replaced by `?`. NULL when memory runs out.
const char *names_intern(struct names **names, const char *text);

// The stored copy, or NULL.
const char *names_find(const struct names *names, const char *text);

size_t names_count(const struct names *names);
void names_free(struct names **names);

#endif
