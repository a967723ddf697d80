// Decides which sources rest. A source is a site, or one type at a site that makes many.
//
// Offering an object stops the JIT from removing it. A busy source whose objects have all died young therefore rests,
// and offers none. They all wake if the heap grows by more than the followed objects explain, and each then needs more
// evidence before it rests again.
#ifndef JTALLY_RUNTIME_SURVIVAL_PROBE_POLICY_H
#define JTALLY_RUNTIME_SURVIVAL_PROBE_POLICY_H

#include "runtime/model/snapshot.h"

enum {
    PROBE_POLICY_MOST = 1 << 14,
    PROBE_SWITCHES = 1 << 11, // each of which can let one source rest
};

struct probe_policy;

struct probe_switcher {
    // False if the source cannot be made to rest.
    bool (*set_disabled)(void *context, uint32_t probe, bool disabled);
    void *context;
};

// NULL when memory runs out.
struct probe_policy *probe_policy_new(void);
void probe_policy_free(struct probe_policy *policy);

// Hears that a sample of this size was taken, which stands for `objects`.
void probe_policy_note_birth(struct probe_policy *policy, uint32_t id, const struct row_key *row, double size,
                             double objects);

// Each look at the samples starts with this, and then notes the dead and all the survivors.
void probe_policy_begin_scan(struct probe_policy *policy);
void probe_policy_note_death(struct probe_policy *policy, uint32_t id);
void probe_policy_note_survivor(struct probe_policy *policy, uint32_t id, double born_seconds);

struct heap_outlook {
    double seconds, work; // see struct moment
    double unexplained;   // the bytes in use after the collection, less those that samples stand for
};

// After a look.
void probe_policy_review(struct probe_policy *policy, struct heap_outlook outlook, struct probe_switcher control);
void probe_policy_enable_all(struct probe_policy *policy, struct probe_switcher control);

#endif
