// Totals by type, site, caller and thread: the one model behind every report, file and command.
#ifndef JTALLY_RUNTIME_SNAPSHOT_H
#define JTALLY_RUNTIME_SNAPSHOT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct place {
    const char *method; // `pkg.Class.method` in UTF-8, or a special name in angle brackets; NULL for none
    uint32_t line;      // 0 when not known
};

struct row_key {
    const char *type;    // `java.util.HashMap$Node[]`
    struct place site;   // the method and line that allocates
    const char *via;     // the library method as the caller's call names it; NULL with no caller
    struct place caller; // the nearest frame outside library code; none when the site is itself outside it
    const char *thread;  // NULL without +threads
    const char *process; // set by merge only
    bool cloned;         // a non-array object made by Object.clone
    bool library;        // the site is in library code
};

struct totals {
    uint64_t objects;
    uint64_t bytes;
};

struct snapshot;

// Every function that allocates returns NULL or false when memory runs out, and none exits.
struct snapshot *snapshot_new(void);
void snapshot_free(struct snapshot *snapshot);

// Adds to the row with this key. The strings are copied. `histogram` holds array counts by length and may be NULL.
bool snapshot_add(struct snapshot *snapshot, const struct row_key *key, struct totals totals, const uint64_t *histogram,
                  size_t buckets);

#endif
