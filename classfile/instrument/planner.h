// What sites.c, callers.c and metering.c share while they plan one method.
#ifndef CLASSFILE_INSTRUMENT_PLANNER_H
#define CLASSFILE_INSTRUMENT_PLANNER_H

#include "classfile/instrument/jdk.h"
#include "classfile/instrument/plan.h"

struct planner {
    struct plan *plan;
    const struct rewrite_policy *policy;
    const struct code *code;
    unsigned traits;
    bool records_calls; // the method is the program's own, and callers are wanted
    bool reads_caller;  // its sites count under a caller
    bool stored_caller;
    uint16_t index; // of the instruction in hand
};

static inline uint32_t add_site(struct planner *planner, struct site site) {
    site.method = planner->code->method;
    site.line = planner->traits & TRAIT_NO_LINES ? 0 : planner->code->instructions[planner->index].line;
    buffer_append(&planner->plan->sites, (struct bytes){(const uint8_t *)&site, sizeof site});
    return (uint32_t)plan_site_count(planner->plan) - 1;
}

static inline void add_mark(struct planner *planner, struct mark mark) {
    buffer_append(&planner->plan->marks, (struct bytes){(const uint8_t *)&mark, sizeof mark});
}

static inline void mark_callers(struct planner *planner, uint16_t instruction, enum probe probe) {
    add_mark(planner, (struct mark){.instruction = instruction,
                                    .probe = (uint8_t)probe,
                                    .reads_caller = planner->reads_caller,
                                    .keeps_callers = true});
}

static inline void mark_plumbing(struct planner *planner, uint16_t instruction, enum probe probe) {
    add_mark(planner, (struct mark){.instruction = instruction, .probe = (uint8_t)probe});
}

#endif
