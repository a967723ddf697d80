#include "classfile/instrument/callers.h"

#include "classfile/instrument/constructions.h"
#include "classfile/instrument/entries.h"
#include "classfile/instrument/handlers.h"
#include "classfile/instrument/jdk.h"
#include "classfile/instrument/reach.h"

enum {
    MOST_ENCLOSED = 2,
    MOST_MARKS_SEARCHED = 16
};

struct handler_probes {
    struct planner *planner;
    enum probe first, second;
};

static void plan_handler(void *context, uint16_t instruction) {
    const struct handler_probes *probes = context;
    mark_callers(probes->planner, instruction, probes->first);
    if (probes->second)
        mark_callers(probes->planner, instruction, probes->second);
}

static void plan_handlers(struct planner *planner, enum probe first, enum probe second) {
    if (!handlers_visit(planner->code, planner->reads_caller, plan_handler,
                        &(struct handler_probes){planner, first, second}))
        planner->plan->marks.failed = true;
}

static bool has_calls(const struct code *code) {
    for (uint32_t i = 0; i < code->count; i++)
        if (opcode_calls_or_allocates(code->instructions[i].opcode))
            return true;
    return false;
}

// Handler marks must precede the marks of the instruction that they stand on, so they are moved to the front.
static void move_to_front(struct mark *marks, size_t count, size_t moved) {
    size_t bounds[][2] = {{0, count - moved}, {count - moved, count}, {0, count}};
    for (size_t pass = 0; pass < 3; pass++) {
        for (size_t low = bounds[pass][0], high = bounds[pass][1]; low + 1 < high; low++, high--) {
            struct mark swapped = marks[low];
            marks[low] = marks[high - 1];
            marks[high - 1] = swapped;
        }
    }
}

static bool stores_caller(const struct mark *mark) {
    return mark->probe == PROBE_CALL || mark->probe == PROBE_CALL_UNLESS_PINNED || mark->probe == PROBE_CHAIN_CALLS;
}

// A method with only a call or two, which it may well not make, saves and restores around them and not on every entry.
// False if it has more, or one that repeats, or one whose other probes need the caller or the scratch slot.
static bool enclose_calls(struct mark *first, const struct mark *end, struct reach *reach) {
    struct mark *enclosed[MOST_ENCLOSED];
    size_t count = 0;
    if (reach->code->handler_count || end - first > MOST_MARKS_SEARCHED)
        return false;
    for (struct mark *mark = first; mark < end; mark++) {
        if (!stores_caller(mark))
            continue;
        reach_clear(reach);
        reach_after(reach, mark->instruction);
        if (!reach->returns)
            continue;
        bool shared = mark + 1 < end && mark[1].instruction == mark->instruction;
        if (mark->probe != PROBE_CALL || shared || reach->reached[mark->instruction] || count == MOST_ENCLOSED)
            return false;
        enclosed[count++] = mark;
    }
    while (count)
        enclosed[--count]->probe = PROBE_ENCLOSED_CALL;
    return true;
}

// Finds where a stored caller may still stand. A call on the way to a throw needs no restoring. False for no memory.
static bool follow_stores(struct planner *planner, size_t first_mark, struct reach *stored) {
    if (planner->plan->marks.failed || !reach_start(stored, planner->code))
        return false;
    struct mark *first = plan_marks(planner->plan) + first_mark;
    const struct mark *end = plan_marks(planner->plan) + plan_mark_count(planner->plan);
    bool enclosed = enclose_calls(first, end, stored);
    reach_clear(stored);
    for (const struct mark *mark = first; !enclosed && mark < end; mark++)
        if (stores_caller(mark))
            reach_after(stored, mark->instruction);
    return true;
}

// The probe that starts a method which the JVM may enter by itself, with no call that could have stored a caller.
static enum probe upcall_probe(const struct planner *planner, unsigned traits) {
    const struct method *method = planner->code->method;
    if (!(method->access & ACCESS_STATIC) && jdk_is_load_class(method->name, method->descriptor))
        return PROBE_FORGET_UNLESS_ASKED;
    if (traits & TRAIT_JVM_CONSTRUCTS)
        return traits & TRAIT_UPCALL ? PROBE_FORGET_UNLESS_ANNOUNCED : PROBE_VERIFY_CALLER_UNLESS_ANNOUNCED;
    if (planner->plan->stands_in && has_calls(planner->code) &&
        entries_method_forgets(planner->plan->file, planner->policy, method))
        return PROBE_FORGET;
    if (traits & TRAIT_BRIEF_UPCALL)
        return PROBE_VERIFY_CALLER;
    bool initialises = planner->policy->library && bytes_equal(method->name, "<clinit>") && has_calls(planner->code);
    return initialises || (traits & (TRAIT_UPCALL | TRAIT_MOUNTS)) ? PROBE_FORGET : PROBE_NONE;
}

// A handler with no probes would go on with the caller that was stored last before the throw.
static void plan_forgetting_on_throw(struct planner *planner) {
    bool constructs = bytes_equal(planner->code->method->name, "<init>");
    uint16_t from = constructs ? constructions_after_super(planner->code) : 0;
    if (from || !constructs)
        mark_callers(planner, from, PROBE_FORGET_ON_THROW);
}

void callers_plan_upkeep(struct planner *planner, size_t first_mark) {
    const struct rewrite_policy *policy = planner->policy;
    const struct code *code = planner->code;
    unsigned traits = planner->traits;
    if (!policy->carrier_state)
        traits &= ~(unsigned)(TRAIT_MOUNTS | TRAIT_YIELDS | TRAIT_STARTS_VIRTUAL);
    // An empty method must stay so: the JVM registers every instance of a class whose finalize is not.
    bool tracked =
        !policy->library && code->count > 1 && policy->is_tracked && policy->is_tracked(policy->context, code->method);
    enum probe upcall = upcall_probe(planner, traits);
    // A walk of the stack cannot tell whether a tracked method is running, so with tracking every handler restores.
    bool handlers_restore = policy->is_tracked && code->handler_count;
    bool always_restores = tracked || upcall || handlers_restore || (traits & TRAIT_YIELDS);
    struct reach stored = {0};
    if (planner->stored_caller && !always_restores && !follow_stores(planner, first_mark, &stored))
        planner->plan->marks.failed = true;
    bool restores = always_restores || stored.returns;

    size_t body_marks = plan_mark_count(planner->plan);
    bool sets_caller = tracked || upcall || (traits & TRAIT_STARTS_VIRTUAL);
    if (handlers_restore)
        plan_handlers(planner, PROBE_RESTORE, tracked ? PROBE_PIN : upcall ? PROBE_FORGET : PROBE_NONE);
    else if (!planner->stored_caller)
        plan_handlers(planner, sets_caller ? PROBE_FORGET : PROBE_RESTORE, PROBE_NONE);
    bool saves = restores || plan_mark_count(planner->plan) > body_marks;
    // Before the save, so that a handler does not put a stale caller back.
    if (planner->plan->may_have_heirs && has_calls(code) && entries_method_asks_for_heirs(code->file, code->method))
        mark_callers(planner, PLAN_PROLOGUE, PROBE_ASK_FOR_HEIRS);
    if (saves)
        mark_callers(planner, PLAN_PROLOGUE, PROBE_SAVE);
    if (sets_caller)
        mark_callers(planner, PLAN_PROLOGUE, tracked ? PROBE_PIN : upcall ? upcall : PROBE_NO_CALLER);
    if (!planner->plan->marks.failed && plan_mark_count(planner->plan) > body_marks)
        move_to_front(plan_marks(planner->plan) + first_mark, plan_mark_count(planner->plan) - first_mark,
                      plan_mark_count(planner->plan) - body_marks);
    for (uint32_t i = 0; restores && i < code->count; i++)
        if (opcode_is_return(code->instructions[i].opcode) && (!stored.reached || stored.reached[i]))
            mark_callers(planner, (uint16_t)i, PROBE_RESTORE);
    if (policy->old_handlers && planner->stored_caller)
        plan_forgetting_on_throw(planner);
}
