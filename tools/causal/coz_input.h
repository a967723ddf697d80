// Reads a .coz file for a command, which ends with a message if the file is damaged.
#ifndef JTALLY_TOOLS_CAUSAL_COZ_INPUT_H
#define JTALLY_TOOLS_CAUSAL_COZ_INPUT_H

#include "runtime/causal/coz_file.h"

// By its name or, for a plain file, by its first record.
bool coz_input_is_coz(const char *path);

// `-` is standard input.
void coz_input_load(const char *path, struct causal_results *results);

// For a file that is still growing: reads the whole lines that have come since the last call.
void coz_input_read_more(FILE *in, const char *path, struct coz_reader *reader);

#endif
