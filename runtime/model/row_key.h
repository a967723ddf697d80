// What a figure is charged to: a type, a site, a caller and a thread, and sometimes a whole stack.
#ifndef JTALLY_RUNTIME_MODEL_ROW_KEY_H
#define JTALLY_RUNTIME_MODEL_ROW_KEY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SNAPSHOT_UNKNOWN "<unknown>"
#define SNAPSHOT_UNKNOWN_CALLER "<unknown caller>" // some method that was running at the attach
#define SNAPSHOT_MAX_FRAMES 4096

struct place {
    const char *method; // `pkg.Class.method` in UTF-8, or a special name in angle brackets; NULL for none
    uint32_t line;      // 0 when not known
};

// What to hash of a place whose method is interned: the rest is padding.
#define SNAPSHOT_PLACE_BYTES (offsetof(struct place, line) + sizeof(uint32_t))

struct row_key {
    const char *type;    // `java.util.HashMap$Node[]`; NULL for a measure that has no types
    struct place site;   // the method and line that allocates, or that was running
    const char *via;     // the library method as the caller's call names it; NULL with no caller
    struct place caller; // the nearest frame outside library code; none when the site is itself outside it
    const char *thread;  // NULL without +threads
    const char *process; // set by merge only
    bool cloned;         // a non-array object made by Object.clone
    bool library;        // the site is in library code
    bool estimated;      // of an allocation row: its totals were not counted (runtime/model/estimates.h)
    bool divided;        // of an estimate: such rows add up to exact bytes for each line (runtime/model/line_parts.h)
};

// The caller as a frame that a stack can hold. It is none for a label such as `<library org.h2>`.
struct place row_key_calling_frame(const struct row_key *key);

// The names and stacks that all the tables of one snapshot share. Each is stored once, so equal ones are equal
// pointers. All zero is the empty store.
struct key_store {
    struct interned *names;
    struct shared_stack *stacks;
};

// These replace their last argument with the stored copy, and return false when memory runs out. NULL stays NULL.
bool row_key_store_name(struct key_store *store, const char **name);
bool row_key_store_stack(struct key_store *store, size_t depth, const struct place **frames);

// A copy with stored names and no stray padding, which can be hashed as bytes. A site that is missing becomes unknown.
bool row_key_store(struct key_store *store, const struct row_key *key, struct row_key *copy);

// The same without storing anything. False if a name is not in the store.
bool row_key_find(const struct key_store *store, const struct row_key *key, struct row_key *copy);

void row_key_free_store(struct key_store *store);

// The orders in which files list their entries. NULL comes first.
int row_key_compare_names(const char *a, const char *b);
int row_key_compare_places(struct place a, struct place b);
int row_key_compare_stacks(const struct place *a, size_t a_depth, const struct place *b, size_t b_depth);
int row_key_compare(const struct row_key *a, const struct row_key *b);

#endif
