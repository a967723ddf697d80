// The probes that a class is to get: its sites, and a mark for each probe. sites.h fills it, and rewrite.h carries it
// out.
#ifndef CLASSFILE_INSTRUMENT_PLAN_H
#define CLASSFILE_INSTRUMENT_PLAN_H

#include "classfile/instrument/policy.h"
#include "classfile/instrument/probes.h"

#define PLAN_PROLOGUE UINT16_MAX

// Marks are inserted in order, so the earlier of two on one instruction runs first.
struct mark {
    uint32_t site;        // an index into the plan's sites, for the probes that take one
    uint16_t instruction; // or PLAN_PROLOGUE
    uint8_t probe;
    uint8_t element : 3; // a probe_element
    bool reads_caller : 1;
    bool counts : 1;        // counts an allocation
    bool keeps_callers : 1; // serves only to name callers
    bool follows : 1;       // serves only +live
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
    bool stands_in;      // the class is library code that the program can call by its own types (entries.h)
    bool may_have_heirs; // the program may inherit its methods, and call them with no store (entries.h)
};

static inline struct site *plan_sites(const struct plan *plan) {
    return (struct site *)(void *)plan->sites.data;
}

static inline size_t plan_site_count(const struct plan *plan) {
    return plan->sites.length / sizeof(struct site);
}

static inline struct mark *plan_marks(const struct plan *plan) {
    return (struct mark *)(void *)plan->marks.data;
}

static inline size_t plan_mark_count(const struct plan *plan) {
    return plan->marks.length / sizeof(struct mark);
}

#endif
