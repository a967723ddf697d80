#include "runtime/model/window.h"

#include "runtime/base/tables.h"
#include "runtime/model/balance_sheet.h"
#include "runtime/model/blind_spots.h"
#include "runtime/model/dump_reason.h"
#include "runtime/model/process_facts.h"
#include "runtime/model/timeline.h"

#include <string.h>

static bool same_text(const char *one, const char *other) {
    return one == other || (one && other && strcmp(one, other) == 0);
}

static bool are_from_one_run(const struct snapshot *earlier, const struct snapshot *later, struct problem *problem) {
    const struct snapshot_facts *before = &earlier->facts, *after = &later->facts;
    if (earlier->processes || later->processes)
        return problem_set(problem, "a merged profile holds many runs; subtract each process's dumps first");
    if (!before->pid || !after->pid)
        return problem_set(problem, "a text report does not say which run it is from; use the JSON profiles from "
                                    "data=FILE or `jtally dump --json`");
    if (before->pid != after->pid || !same_text(before->host, after->host))
        return problem_set(problem, "they are from different processes; `jtally diff` compares two runs");
    if (before->start_ms != after->start_ms)
        return problem_set(problem, "they count from different starts, as a window and a dump do, or two attaches");
    return true;
}

// Within one run no count ever shrinks, so one that does would be cut off at zero and give a wrong window.
// An estimate may, as samples come in.
static bool are_in_order(const struct snapshot *earlier, const struct snapshot *later, struct problem *problem) {
    if (earlier->facts.duration_ms > later->facts.duration_ms)
        return problem_set(problem, "the first is the later dump; give the earlier one first");
    for (const struct row *before = earlier->rows; before; before = before->hh.next) {
        const struct row *after = snapshot_find(later, &before->key);
        if (!before->key.estimated &&
            (!after || after->totals.objects < before->totals.objects || after->totals.bytes < before->totals.bytes))
            return problem_set(problem, "the second holds less of %s than the first, so it is not a later dump",
                               before->key.type);
    }
    return true;
}

// `aligned` starts with the later dump's stacks, in their order, and gets the figures that each had earlier.
static bool add_stacks(struct snapshot *window, const struct snapshot *earlier, const struct snapshot *later) {
    struct snapshot *aligned = snapshot_new();
    bool whole = aligned != NULL;
    for (const struct stack *stack = later->stacks; whole && stack; stack = stack->hh.next)
        whole = snapshot_add_stack(aligned, &stack->key, 0, 0);
    for (const struct stack *stack = earlier->stacks; whole && stack; stack = stack->hh.next)
        whole = snapshot_add_stack(aligned, &stack->key, stack->samples, stack->weight);
    const struct stack *before = whole ? aligned->stacks : NULL;
    for (const struct stack *now = later->stacks; whole && now && before;
         now = now->hh.next, before = before->hh.next) {
        if (now->samples > before->samples)
            whole = snapshot_add_stack(window, &now->key, now->samples - before->samples,
                                       snapshot_less(now->weight, before->weight));
    }
    snapshot_free(aligned);
    return whole;
}

static bool add_timeline(struct snapshot *window, const struct snapshot *earlier, const struct snapshot *later) {
    return !earlier->timeline || !later->timeline ||
           (window->timeline = timeline_since(later->timeline, earlier->timeline)) != NULL;
}

static bool add_header(struct snapshot *window, const struct snapshot *earlier, const struct snapshot *later) {
    struct snapshot_facts own = window->facts;
    bool copied = snapshot_copy_header(window, later);
    TABLE_FREE(window->process_facts); // they are of the whole run
    window->facts = own;
    balance_keep_since(window->balance, earlier->balance);
    window->facts.reason = dump_reason_name(DUMP_WINDOW);
    TABLE_FREE(window->blind_spots);
    return copied && blind_spots_copy(window, later, earlier);
}

struct snapshot *window_between(const struct snapshot *earlier, const struct snapshot *later, struct problem *problem) {
    if (!are_from_one_run(earlier, later, problem) || !are_in_order(earlier, later, problem))
        return NULL;
    struct snapshot *window = snapshot_subtract(later, earlier);
    if (window && add_header(window, earlier, later) && add_stacks(window, earlier, later) &&
        add_timeline(window, earlier, later))
        return window;
    snapshot_free(window);
    problem_set(problem, "out of memory");
    return NULL;
}
