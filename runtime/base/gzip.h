// Compresses what is written to a stream.
#ifndef JTALLY_RUNTIME_BASE_GZIP_H
#define JTALLY_RUNTIME_BASE_GZIP_H

#include <stdbool.h>
#include <stdio.h>

// Whether the name ends in `.gz`, which asks for a compressed file.
bool gzip_is_wanted(const char *path);

// A stream that writes gzip data to `out`, or NULL when memory runs out. Closing it ends the data, leaves `out` open,
// and fails if any of the data could not be written.
FILE *gzip_open(FILE *out);

#endif
