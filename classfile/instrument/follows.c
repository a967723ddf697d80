#include "classfile/instrument/follows.h"

#include "classfile/instrument/constructions.h"

enum companion_place {
    // A companion that overflows the stack then leaves no count behind. Some also read the "body ran" flag, which the
    // count clears.
    BEFORE_COUNT,
    AFTER_CONSTRUCTOR,
    AFTER_CHAIN,
};

static const struct companion {
    enum probe probe;
    enum companion_place place;
} companions[PROBE_COUNT] = {
    [PROBE_OBJECT] = {PROBE_FOLLOW, AFTER_CONSTRUCTOR},
    [PROBE_OWN_CLASS] = {PROBE_FOLLOW_TYPED, AFTER_CONSTRUCTOR},
    [PROBE_ARRAY] = {PROBE_FOLLOW_ARRAY, BEFORE_COUNT},
    [PROBE_PRIMITIVE_CLONE] = {PROBE_FOLLOW_ARRAY, BEFORE_COUNT},
    [PROBE_ARRAY_TREE] = {PROBE_FOLLOW_TREE, BEFORE_COUNT},
    [PROBE_CHAIN] = {PROBE_FOLLOW_CHAIN, AFTER_CHAIN},
    [PROBE_BOX_INT] = {PROBE_FOLLOW_BOX, BEFORE_COUNT},
    [PROBE_BOX_SMALL] = {PROBE_FOLLOW_BOX, BEFORE_COUNT},
    [PROBE_BOX_LONG] = {PROBE_FOLLOW_BOX, BEFORE_COUNT},
    [PROBE_BOX_ALWAYS] = {PROBE_FOLLOW, BEFORE_COUNT},
    [PROBE_RETURNED_OBJECT] = {PROBE_FOLLOW_TYPED, BEFORE_COUNT},
    [PROBE_RETURNED_ARRAY] = {PROBE_FOLLOW_TYPED, BEFORE_COUNT},
    [PROBE_MADE_BY_JVM] = {PROBE_FOLLOW_TYPED, BEFORE_COUNT},
    [PROBE_BACKTRACE] = {PROBE_FOLLOW_BACKTRACE, BEFORE_COUNT},
    [PROBE_CLONE] = {PROBE_FOLLOW_UNLESS_BODY_RAN, BEFORE_COUNT},
    [PROBE_INTRINSIC_OBJECT] = {PROBE_FOLLOW_UNLESS_BODY_RAN, BEFORE_COUNT},
    [PROBE_COPY] = {PROBE_FOLLOW_COPY, BEFORE_COUNT},
    [PROBE_INTRINSIC_BYTES] = {PROBE_FOLLOW_INTRINSIC_BYTES, BEFORE_COUNT},
};

// False if the object is nowhere in reach.
static bool move_to_object(const struct code *code, enum companion_place place, struct mark *mark) {
    struct chain chain;
    if (place == AFTER_CONSTRUCTOR)
        mark->instruction = constructions_find(code, mark->instruction);
    else if (place == AFTER_CHAIN && chains_find(code, mark->instruction, &chain))
        mark->instruction = chain.calls[chain.call_count - 1].instruction;
    else
        return place != AFTER_CHAIN;
    return mark->instruction != 0;
}

static void add_with_companion(struct planner *planner, struct mark mark) {
    const struct companion *companion = &companions[mark.probe];
    struct mark follow = {.site = mark.site,
                          .instruction = mark.instruction,
                          .probe = (uint8_t)companion->probe,
                          // A fused chain's String counts at a site of the JDK's, under the caller.
                          .reads_caller =
                              companion->place == AFTER_CHAIN ? planner->policy->callers : mark.reads_caller,
                          .follows = true};
    bool followed = mark.counts && companion->probe && move_to_object(planner->code, companion->place, &follow);
    if (followed && companion->place == BEFORE_COUNT)
        add_mark(planner, follow);
    add_mark(planner, mark);
    if (followed && companion->place != BEFORE_COUNT)
        add_mark(planner, follow);
}

void follows_plan(struct planner *planner, size_t first_mark) {
    struct plan *plan = planner->plan;
    size_t count = plan_mark_count(plan) - first_mark;
    if (count == 0)
        return;
    struct mark *planned = arena_alloc(&plan->file->scratch, count * sizeof *planned);
    if (!planned) {
        plan->marks.failed = true;
        return;
    }
    memcpy(planned, plan_marks(plan) + first_mark, count * sizeof *planned);
    plan->marks.length = first_mark * sizeof *planned;
    for (size_t i = 0; i < count; i++)
        add_with_companion(planner, planned[i]);
}
