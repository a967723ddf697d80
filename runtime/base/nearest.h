// Finds the valid word closest to a mistyped one: start with {.word = typo}, offer each candidate, read `best`.
#ifndef JTALLY_RUNTIME_BASE_NEAREST_H
#define JTALLY_RUNTIME_BASE_NEAREST_H

#include <stddef.h>

struct nearest {
    const char *word;
    const char *best; // NULL until a candidate is near: one edit for every three letters, or its start
    size_t distance;  // edits from `word` to `best`, letter case aside
};

void nearest_offer(struct nearest *nearest, const char *candidate);

#endif
