// One option's value: read from text, written as text, and freed. The thread must be in the C locale.
#ifndef JTALLY_RUNTIME_OPTIONS_VALUES_H
#define JTALLY_RUNTIME_OPTIONS_VALUES_H

#include "runtime/options/table.h"

// `text` is trimmed already.
bool values_set(struct options *options, const struct option *option, const char *text, struct problem *problem);

// Writes `name=value`, `+name` or `-name`.
void values_write(FILE *out, const struct options *options, const struct option *option);

void values_free(struct options *options, const struct option *option);

#endif
