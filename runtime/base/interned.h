// A set of valid UTF-8 strings, each stored once, so that names compare and hash as pointers. NULL is the empty set.
#ifndef JTALLY_RUNTIME_BASE_INTERNED_H
#define JTALLY_RUNTIME_BASE_INTERNED_H

#include <stddef.h>

struct interned;

// The stored copy of `text`, with each byte that is not UTF-8 replaced by `?`. NULL when memory runs out.
const char *interned_add(struct interned **names, const char *text);

// The stored copy, or NULL.
const char *interned_find(const struct interned *names, const char *text);

size_t interned_count(const struct interned *names);
void interned_free(struct interned **names);

#endif
