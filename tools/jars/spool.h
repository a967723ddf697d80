// Classes before and after rewriting, kept in an unnamed temporary file until all input has been read.
#ifndef JTALLY_TOOLS_JARS_SPOOL_H
#define JTALLY_TOOLS_JARS_SPOOL_H

#include "tools/jars/inputs.h"

#include <stdio.h>

enum spool_side {
    SPOOL_BEFORE,
    SPOOL_AFTER,
};

struct spooled {
    const char *name; // of the class, in modified UTF-8
    const char *path, *relative;
    size_t container;
    size_t offsets[2], lengths[2];
};

// Starts zeroed. Every function ends the command with a message if memory or disk space runs out.
struct spool {
    struct spooled *classes;
    size_t count;
    struct arena names;
    FILE *file;
    size_t length;
    uint8_t *mapped;
};

void spool_add(struct spool *spool, const struct input_class *input, struct bytes name, struct bytes after);
// Ends adding, and allows reading.
void spool_seal(struct spool *spool);
struct bytes spool_bytes(const struct spool *spool, const struct spooled *spooled, enum spool_side side);
void spool_free(struct spool *spool);

#endif
