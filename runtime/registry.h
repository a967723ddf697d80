// What each site's number stands for. A class's sites have consecutive numbers and share one record, which lives until
// the class's loader dies. Names are kept as the class file spells them, since most are never needed.
#ifndef JTALLY_RUNTIME_REGISTRY_H
#define JTALLY_RUNTIME_REGISTRY_H

#include "runtime/counters.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    REGISTRY_MOST_SITES = 1 << COUNTERS_SITE_BITS
};

struct site_record {
    // Offsets into the class's strings; 0 for none.
    uint32_t method, type, library_method;
    uint16_t line;
    uint8_t kind, of_element; // as the rewriter gave them
    _Atomic uint32_t shape;   // learnt at the first allocation
};

struct class_record {
    struct class_record *next, *next_in_bucket;
    void *loader; // the agent's handle; NULL if the class never unloads
    uint32_t hash, first_site, site_count, strings_size;
    bool library, dying;
    // The strings follow, each NUL-terminated. The class's name is the first.
    struct site_record sites[];
};

// Zeroed, for the caller to fill and pass to registry_add. NULL when memory runs out.
struct class_record *registry_new_record(size_t site_count, size_t strings_size);

static inline char *registry_string(const struct class_record *record, uint32_t offset) {
    return (char *)(record->sites + record->site_count) + offset;
}

// Returns `record`, now numbered; or an equal earlier one whose loader `same_loader` accepts, so that a class keeps
// its numbers however often it is rewritten; or NULL if there is no room. Unless it is returned, `record` is still the
// caller's to free.
const struct class_record *registry_add(struct class_record *record, bool (*same_loader)(void *, void *, void *),
                                        void *context);

// NULL for a number that is not in use. The result is safe to use while the site's class is running, or under the
// ledger's lock.
struct site_record *registry_find(uint32_t site, const struct class_record **record);

void registry_visit(void (*visit)(const struct class_record *, void *), void *context);

// Whether enough classes have come since the last sweep to pay for another.
bool registry_sweep_is_due(void);
// A sweep, under the ledger's lock, has two steps, and between them the counters of dying classes are retired.
// `release_if_dead` frees the handle when it says yes. If the first step returns false, there is no second.
bool registry_mark_dying(bool (*release_if_dead)(void *loader, void *context), void *context);
void registry_remove_dying(void);

#endif
