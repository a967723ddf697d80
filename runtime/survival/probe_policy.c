#include "runtime/survival/probe_policy.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    LEAST_OBJECTS = 10000,
    LEAST_WORK = 16 << 20, // bytes, over which a batch is weighed
    LEAST_DEATHS = 100,
    DISPLACED_BY = 8,         // times the objects that one sample stands for
    DEATHS_FACTOR = 8,        // for each time that it was enabled again
    LARGEST_REMOVED = 536,    // C2 removes no array of more than 64 elements
    SETTLING_COLLECTIONS = 4, // over which the least use of the heap is taken
    LEAST_ALARMING_GROWTH = 8 << 20,
};

#define LEAST_SHARE 0.001
// The part of the allocated bytes that the first batch must have. It doubles with each, up to the second figure.
#define FIRST_BATCH 0.02
#define LATE_BATCH 0.12
#define ALARMING_GROWTH 0.2

struct probe_record {
    uint32_t id;
    bool disabled;
    bool shared;      // library code allocates here for many callers
    bool unremovable; // by the JIT, so that disabling would gain little
    float size;
    float objects;         // since it was last enabled
    float recent_objects;  // since the last batch was weighed
    float deaths, needed;  // in samples
    float newest_survivor; // its birth in seconds, or negative for none
};

struct probe_policy {
    struct probe_record all[PROBE_POLICY_MOST];
    double objects;
    double recent_from; // the work that had been done when the last batch was weighed
    int batches;
    size_t disabled;
    double recent[SETTLING_COLLECTIONS]; // unexplained bytes
    size_t reviews;
    double alarm; // the unexplained bytes at which all are enabled; 0 until the heap has settled
    size_t alarm_set_at;
};

struct probe_policy *probe_policy_new(void) {
    return calloc(1, sizeof(struct probe_policy));
}

// The nodes of maps and lists always escape, and are what leaks are made of.
static bool is_link(const char *type) {
    const char *name = strrchr(type, '$');
    return name && (strstr(name, "Node") || strstr(name, "Entry"));
}

void probe_policy_note_birth(struct probe_policy *policy, uint32_t id, const struct row_key *row, double size,
                             double objects) {
    struct probe_record *probe = &policy->all[id % PROBE_POLICY_MOST];
    policy->objects += objects;
    if (probe->id != id) {
        // Of two probes with one entry, the busier keeps it.
        if (probe->disabled || probe->objects > DISPLACED_BY * objects)
            return;
        *probe = (struct probe_record){.id = id,
                                       .shared = row->library,
                                       .unremovable = size > LARGEST_REMOVED || (row->library && is_link(row->type)),
                                       .size = (float)size,
                                       .needed = LEAST_DEATHS};
    }
    probe->objects += (float)objects;
    probe->recent_objects += (float)objects;
    probe->unremovable |= probe->size != (float)size; // C2 needs a constant length
}

void probe_policy_begin_scan(struct probe_policy *policy) {
    for (struct probe_record *probe = policy->all; probe < policy->all + PROBE_POLICY_MOST; probe++)
        probe->newest_survivor = -1;
}

void probe_policy_note_death(struct probe_policy *policy, uint32_t id) {
    struct probe_record *probe = &policy->all[id % PROBE_POLICY_MOST];
    if (probe->id == id)
        probe->deaths++;
}

void probe_policy_note_survivor(struct probe_policy *policy, uint32_t id, double born_seconds) {
    struct probe_record *probe = &policy->all[id % PROBE_POLICY_MOST];
    if (probe->id == id)
        probe->newest_survivor = fmaxf(probe->newest_survivor, (float)born_seconds);
}

// Objects that were kept at a shared site show that its next caller could keep some too.
static bool keeps_objects(const struct probe_record *probe, double seconds) {
    return probe->newest_survivor >= (probe->shared ? 0 : seconds / 2);
}

static bool may_disable(const struct probe_policy *policy, const struct probe_record *probe, double seconds) {
    return !probe->disabled && !probe->unremovable && !keeps_objects(probe, seconds) &&
           probe->deaths >= probe->needed && probe->objects >= fmax(LEAST_OBJECTS, LEAST_SHARE * policy->objects);
}

static void enable(struct probe_policy *policy, struct probe_record *probe, struct probe_switcher control) {
    control.set_disabled(control.context, probe->id, false);
    probe->disabled = false;
    probe->objects = probe->deaths = 0;
    probe->needed *= DEATHS_FACTOR;
    policy->disabled--;
}

void probe_policy_enable_all(struct probe_policy *policy, struct probe_switcher control) {
    for (struct probe_record *probe = policy->all; probe < policy->all + PROBE_POLICY_MOST; probe++)
        if (probe->disabled)
            enable(policy, probe, control);
}

// The least of several readings, because each holds whatever was allocated before it could be taken.
static bool heap_has_grown(struct probe_policy *policy, double unexplained) {
    policy->recent[policy->reviews++ % SETTLING_COLLECTIONS] = unexplained;
    double least = unexplained;
    for (size_t i = 0; i < SETTLING_COLLECTIONS; i++)
        least = fmin(least, policy->recent[i]);
    if (policy->reviews == policy->alarm_set_at)
        policy->alarm = fmax(0, least) + fmax(LEAST_ALARMING_GROWTH, ALARMING_GROWTH * least);
    return policy->alarm > 0 && least > policy->alarm;
}

// Each change discards compiled code. So probes are disabled in a few batches, each of which must be worth that.
static void disable_batch(struct probe_policy *policy, struct heap_outlook outlook, struct probe_switcher control) {
    double bytes = 0;
    for (const struct probe_record *probe = policy->all; probe < policy->all + PROBE_POLICY_MOST; probe++)
        bytes += may_disable(policy, probe, outlook.seconds) ? probe->recent_objects * probe->size : 0;
    if (bytes < fmin(LATE_BATCH, ldexp(FIRST_BATCH, policy->batches)) * (outlook.work - policy->recent_from))
        return;
    policy->batches++;
    if (!policy->disabled) {
        policy->alarm = 0;
        policy->alarm_set_at = policy->reviews + SETTLING_COLLECTIONS;
    }
    for (struct probe_record *probe = policy->all; probe < policy->all + PROBE_POLICY_MOST; probe++) {
        if (!may_disable(policy, probe, outlook.seconds))
            continue;
        probe->disabled = control.set_disabled(control.context, probe->id, true);
        probe->unremovable = !probe->disabled;
        policy->disabled += probe->disabled;
    }
}

void probe_policy_review(struct probe_policy *policy, struct heap_outlook outlook, struct probe_switcher control) {
    if (heap_has_grown(policy, outlook.unexplained))
        probe_policy_enable_all(policy, control);
    // Some of the last objects that a probe sampled can turn out to survive.
    for (struct probe_record *probe = policy->all; probe < policy->all + PROBE_POLICY_MOST; probe++)
        if (probe->disabled && keeps_objects(probe, outlook.seconds))
            enable(policy, probe, control);
    if (outlook.work - policy->recent_from >= LEAST_WORK) {
        disable_batch(policy, outlook, control);
        for (struct probe_record *probe = policy->all; probe < policy->all + PROBE_POLICY_MOST; probe++)
            probe->recent_objects = 0;
        policy->recent_from = outlook.work;
    }
}
