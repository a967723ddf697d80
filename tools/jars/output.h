// Writes the rewritten classes of a spool: all of them, or none.
#ifndef JTALLY_TOOLS_JARS_OUTPUT_H
#define JTALLY_TOOLS_JARS_OUTPUT_H

#include "tools/jars/spool.h"

// `out` is an archive or a class if it is named like one, and otherwise a folder, which must be new or empty.
// Ends the command with a message on failure.
void output_write(const struct spool *spool, const char *out);

#endif
