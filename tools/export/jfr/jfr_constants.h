// The threads, classes and stacks that a JFR file's events refer to. Each function gives a constant's key, adds the
// constant if it is new, and exits when memory runs out.
#ifndef JTALLY_TOOLS_EXPORT_JFR_JFR_CONSTANTS_H
#define JTALLY_TOOLS_EXPORT_JFR_JFR_CONSTANTS_H

#include "tools/analysis/call_paths.h"
#include "tools/export/jfr/jfr_types.h"

// Start with the snapshot set and the rest zero.
struct jfr_constants {
    const struct snapshot *snapshot;
    struct jfr_constant *pools[JFR_TYPES];
    struct jfr_method *methods;
    struct jfr_bytes scratch;
};

// For a type whose one field is a string.
uint64_t jfr_constants_text(struct jfr_constants *constants, enum jfr_type type, const char *text);

uint64_t jfr_constants_thread(struct jfr_constants *constants, const struct row_key *key);
uint64_t jfr_constants_class(struct jfr_constants *constants, const char *type);
uint64_t jfr_constants_stack(struct jfr_constants *constants, const struct call_path *path);
uint64_t jfr_constants_old_object(struct jfr_constants *constants, const char *type, const char *description);

// Adds the record that holds them all, and frees them.
void jfr_constants_finish(struct jfr_constants *constants, struct jfr_bytes *chunk);

#endif
