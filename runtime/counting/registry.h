// What each site's number stands for. A class's sites have consecutive numbers and share one record, which lives until
// the class's loader dies. Names are kept as the class file spells them, since most are never needed.
#ifndef JTALLY_RUNTIME_COUNTING_REGISTRY_H
#define JTALLY_RUNTIME_COUNTING_REGISTRY_H

#include "runtime/counting/counters.h"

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
    _Atomic uint32_t last_run; // for the agent: the latest run in which the class was rewritten
    bool library, dying;
    _Atomic uint32_t borrowers; // threads that are using `loader` outside the registry's lock
    // The strings follow, each NUL-terminated. The class's name is the first.
    struct site_record sites[];
};

// What only the agent can tell about a loader's handle. Each call enters the JVM, where a debugger or Thread.suspend
// can hold the thread for good, so none is made under a lock that another thread waits for.
struct loader_calls {
    bool (*is_same)(void *context, void *left, void *right);
    bool (*is_dead)(void *context, void *loader);
    void (*release)(void *context, void *loader);
    void *context;
};

// Zeroed, for the caller to fill and pass to registry_add. NULL when memory runs out.
struct class_record *registry_new_record(size_t site_count, size_t strings_size);

static inline char *registry_string(const struct class_record *record, uint32_t offset) {
    return (char *)(record->sites + record->site_count) + offset;
}

// Returns `record`, now numbered; or an equal earlier one of the same loader, so that a class keeps its numbers however
// often it is rewritten; or NULL if there is no room. Unless it is returned, `record` is still the caller's to free.
struct class_record *registry_add(struct class_record *record, const struct loader_calls *loaders);

// NULL for a number that is not in use. The result is safe to use while the site's class is running, or under the
// ledger's lock.
struct site_record *registry_find(uint32_t site, const struct class_record **record);

void registry_visit(void (*visit)(const struct class_record *, void *), void *context);

// The rest are the steps of a sweep, for one thread at a time.
// Marks the records of dead loaders as dying, if enough classes have come since the last time to pay for the search.
// Returns whether any record is dying.
bool registry_mark_dying(const struct loader_calls *loaders);
// False during a visit. Otherwise registry_end_removal must follow.
bool registry_begin_removal(void);
// The dying records may go once nothing counts under their numbers. If not, they stay for a later sweep.
void registry_end_removal(bool may_go);

#endif
