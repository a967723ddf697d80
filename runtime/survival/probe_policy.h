// Decides which of +live's probes are disabled. A probe's id is its site, or its site and type where a site makes many.
//
// An object that may be sampled escapes, so the JIT cannot remove it. A busy probe whose objects have all died young is
// therefore disabled. All are enabled again if the heap grows by more than the samples explain, and each then needs
// more deaths before it is disabled again.
#ifndef JTALLY_RUNTIME_SURVIVAL_PROBE_POLICY_H
#define JTALLY_RUNTIME_SURVIVAL_PROBE_POLICY_H

#include "runtime/model/snapshot.h"

enum {
    PROBE_POLICY_MOST = 1 << 14,
    PROBE_SWITCHES = 1 << 11, // each can disable one probe
};

struct probe_policy;

struct probe_switcher {
    // False if the probe cannot be disabled.
    bool (*set_disabled)(void *context, uint32_t probe, bool disabled);
    void *context;
};

// The caller frees it. NULL when memory runs out.
struct probe_policy *probe_policy_new(void);

// A new sample of this size, which stands for `objects`.
void probe_policy_note_birth(struct probe_policy *policy, uint32_t id, const struct row_key *row, double size,
                             double objects);

// Each scan of the samples starts with this, and then notes the dead and all the survivors.
void probe_policy_begin_scan(struct probe_policy *policy);
void probe_policy_note_death(struct probe_policy *policy, uint32_t id);
void probe_policy_note_survivor(struct probe_policy *policy, uint32_t id, double born_seconds);

struct heap_outlook {
    double seconds, work; // see struct moment
    double unexplained;   // the bytes in use after the collection, less those that samples stand for
};

// After a scan.
void probe_policy_review(struct probe_policy *policy, struct heap_outlook outlook, struct probe_switcher control);
void probe_policy_enable_all(struct probe_policy *policy, struct probe_switcher control);

#endif
