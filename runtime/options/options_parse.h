// Makes options from what the user typed. It stands above the rules and the parts that read each value, and they use
// only runtime/options/options.h.
#ifndef JTALLY_RUNTIME_OPTIONS_OPTIONS_PARSE_H
#define JTALLY_RUNTIME_OPTIONS_OPTIONS_PARSE_H

#include "runtime/options/options.h"

// Reads the config file, then `text` (which may be NULL), then the files that they name. NULL if anything is wrong.
struct options *options_parse(const char *text, const char *directory, struct problem *problem);
void options_free(struct options *options);

// Every option and its value, for the report's `Arguments` line. The caller frees it. NULL when memory runs out.
char *options_describe(const struct options *options);

#endif
