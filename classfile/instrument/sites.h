// Decides which probes each method of a class needs, and where.
#ifndef CLASSFILE_INSTRUMENT_SITES_H
#define CLASSFILE_INSTRUMENT_SITES_H

#include "classfile/instrument/probes.h"
#include "classfile/instrument/rewrite.h"

#define SITES_PROLOGUE UINT16_MAX

// Marks are inserted in order, so the earlier of two on one instruction runs first.
struct mark {
    uint32_t site;        // an index into the plan's sites, for the probes that take one
    uint16_t instruction; // or SITES_PROLOGUE
    uint8_t probe;
    uint8_t element : 3; // a probe_element
    bool reads_caller : 1;
    bool counts : 1;        // counts an allocation
    bool keeps_callers : 1; // serves only to name callers
};

struct method_plan {
    size_t first_mark, mark_count;
};

struct plan {
    struct class_file *file;
    const struct rewrite_policy *policy;
    struct buffer sites; // of struct site
    struct buffer marks; // of struct mark
    uint8_t *call_facts; // by pool index, so that each callee is judged once
};

// False when memory runs out.
bool sites_start_plan(struct plan *plan, struct class_file *file, const struct rewrite_policy *policy);

// Appends to the plan. Running out of memory fails one of its buffers.
struct method_plan sites_plan_method(struct plan *plan, const struct code *code);

static inline struct site *sites_of(const struct plan *plan) {
    return (struct site *)(void *)plan->sites.data;
}

static inline size_t sites_count(const struct plan *plan) {
    return plan->sites.length / sizeof(struct site);
}

static inline struct mark *sites_marks(const struct plan *plan) {
    return (struct mark *)(void *)plan->marks.data;
}

#endif
