#include "classfile/instrument/rewrite.h"

#include "classfile/format/assemble.h"
#include "classfile/instrument/sites.h"

enum {
    LARGEST_COMPILED_METHOD = 8000,
    // A decoded instruction takes some twenty times its bytes, so the rest of a huge class is decoded twice instead.
    MOST_KEPT_INSTRUCTIONS = 20000,
};

struct rewriter {
    struct class_file *file;
    const struct rewrite_policy *policy;
    struct rewrite_result *result;
    struct plan plan;
    struct probe_links links;
    uint32_t first_site;
};

// Sites are numbered for the whole class at once, so every method is planned before any is assembled.
struct planned_method {
    struct method *method;
    struct method_plan plan;
    struct code decoded; // has no instructions unless they are kept and still unpatched
};

// How much of a method's plan to carry out.
struct effort {
    bool callers;
    size_t allocations; // the first so many
    bool follows;
};

static bool is_linked(const struct rewriter *rewriter, const struct mark *mark) {
    return rewriter->links.methods[mark->probe][mark->reads_caller] != 0;
}

// Counting comes first: when the pool runs short, it is +live and then the callers that go without.
static void link_probes(struct rewriter *rewriter) {
    const struct mark *marks = plan_marks(&rewriter->plan);
    size_t count = rewriter->plan.marks.length / sizeof *marks;
    for (int turn = 0; turn < 3; turn++)
        for (size_t i = 0; i < count; i++)
            if ((marks[i].follows ? 2 : marks[i].keeps_callers) == turn)
                probes_link(&rewriter->links, &rewriter->file->pool, marks[i].probe, marks[i].reads_caller);
}

static enum class_status assemble(struct rewriter *rewriter, struct code *code, struct method_plan method,
                                  struct effort effort, size_t *length) {
    const struct mark *first = plan_marks(&rewriter->plan) + method.first_mark;
    const struct mark *end = first + method.mark_count;
    for (const struct mark *mark = first; mark < end; mark++)
        code->saved_int_local |= effort.callers && (mark->probe == PROBE_SAVE || mark->probe == PROBE_LINE_ENTER ||
                                                    mark->probe == PROBE_LINE_SAVE_NONE);
    size_t allocations = 0;
    for (const struct mark *mark = first; mark < end; mark++) {
        if (!is_linked(rewriter, mark) || (mark->keeps_callers && !effort.callers) ||
            (mark->follows && !effort.follows) || (mark->counts && allocations++ >= effort.allocations))
            continue;
        struct instruction *at = mark->instruction == PLAN_PROLOGUE ? NULL : &code->instructions[mark->instruction];
        struct probe_use use = {mark->probe, mark->reads_caller, mark->element, rewriter->first_site + mark->site};
        if (!probes_insert(&rewriter->links, code, at, use))
            return class_out_of_memory(rewriter->file);
    }
    return code_assemble(code, length);
}

static enum class_status take_code(struct class_file *file, struct planned_method *planned, struct code *code) {
    if (!planned->decoded.instructions)
        return code_decode(file, planned->method, code);
    arena_reset(&file->scratch);
    *code = planned->decoded;
    planned->decoded.instructions = NULL;
    return CLASS_OK;
}

// Assembles afresh, and takes back the constants of an attempt that is not to be kept.
static enum class_status attempt(struct rewriter *rewriter, struct planned_method *planned, struct effort effort,
                                 bool keep) {
    struct code code;
    size_t length = 0;
    uint32_t pool_before = pool_mark(&rewriter->file->pool);
    enum class_status status = take_code(rewriter->file, planned, &code);
    if (status == CLASS_OK)
        status = assemble(rewriter, &code, planned->plan, effort, &length);
    if (status != CLASS_OK || !keep) {
        planned->method->new_code = (struct bytes){0};
        pool_rollback(&rewriter->file->pool, pool_before);
        return status;
    }
    rewriter->result->changed = true;
    rewriter->result->outgrew_compiler |=
        code.bytecode.length <= LARGEST_COMPILED_METHOD && length > LARGEST_COMPILED_METHOD;
    return status;
}

// The most allocation probes that fit, given that `too_many` do not.
static size_t most_that_fit(struct rewriter *rewriter, struct planned_method *planned, size_t too_many) {
    size_t fit = 0;
    while (fit + 1 < too_many) {
        size_t middle = fit + (too_many - fit) / 2;
        if (attempt(rewriter, planned, (struct effort){.allocations = middle}, false) == CLASS_OK)
            fit = middle;
        else
            too_many = middle;
    }
    return fit;
}

static enum class_status rewrite_method(struct rewriter *rewriter, struct planned_method *planned) {
    struct method_plan plan = planned->plan;
    struct effort effort = {.callers = true};
    const char *shortfall = NULL;
    size_t caller_marks = 0;
    uint32_t calls = 0;
    bool any_linked = false, unfollowed = false;
    for (size_t i = 0; i < plan.mark_count; i++) {
        const struct mark *mark = &plan_marks(&rewriter->plan)[plan.first_mark + i];
        bool linked = is_linked(rewriter, mark);
        if (mark->follows) {
            effort.follows |= linked;
            unfollowed |= !linked;
            continue;
        }
        any_linked |= linked && !mark->keeps_callers;
        effort.allocations += linked && mark->counts;
        caller_marks += mark->keeps_callers;
        calls += mark->probe == PROBE_CALL || mark->probe == PROBE_ENCLOSED_CALL ||
                 mark->probe == PROBE_CALL_UNLESS_PINNED || mark->probe == PROBE_LINE_OPEN ||
                 mark->probe == PROBE_LINE_OPEN_SAVING || mark->probe == PROBE_LINE_NEXT;
        if (!linked && mark->keeps_callers) {
            effort.callers = false;
            shortfall = shortfall ? shortfall
                                  : "the constant pool is full, so its library calls may be charged to another caller";
        } else if (!linked) {
            shortfall = "the constant pool is full, so its allocations are not all counted";
        }
    }
    enum class_status status = CLASS_OK;
    if (any_linked || (effort.callers && caller_marks))
        status = attempt(rewriter, planned, effort, true);
    if (status == CLASS_TOO_LARGE && effort.follows) {
        effort.follows = false;
        unfollowed = true;
        status = attempt(rewriter, planned, effort, true);
    }
    if (unfollowed && !shortfall)
        shortfall = "it is near one of the JVM's size limits, so +live does not follow all its objects";
    if (status == CLASS_TOO_LARGE && effort.callers && caller_marks) {
        effort.callers = false;
        shortfall =
            "it is near the JVM's size limit for a method, so its library calls may be charged to another caller";
        status = any_linked ? attempt(rewriter, planned, effort, true) : CLASS_OK;
    }
    if (status == CLASS_TOO_LARGE) {
        effort.allocations = most_that_fit(rewriter, planned, effort.allocations);
        shortfall = effort.allocations
                        ? "it is near the JVM's size limit for a method, so its last allocations are not counted"
                        : "it is at the JVM's size limit for a method, so its allocations are not counted";
        status = effort.allocations ? attempt(rewriter, planned, effort, true) : CLASS_OK;
    }
    if (status != CLASS_OK)
        return status;
    if (shortfall)
        rewriter->policy->uncounted(rewriter->policy->context, planned->method, shortfall);
    rewriter->result->allocations += (uint32_t)effort.allocations;
    rewriter->result->calls += effort.callers ? calls : 0;
    return CLASS_OK;
}

static enum class_status plan_methods(struct rewriter *rewriter, struct planned_method *methods) {
    struct class_file *file = rewriter->file;
    size_t instructions = 0;
    for (size_t i = 0; i < file->method_count; i++) {
        if (!file->methods[i].code.data)
            continue;
        struct code code;
        enum class_status status = code_decode(file, &file->methods[i], &code);
        if (status != CLASS_OK)
            return status;
        methods[i].method = code.method;
        methods[i].plan = sites_plan_method(&rewriter->plan, &code);
        if (!methods[i].plan.mark_count || (instructions += code.count) > MOST_KEPT_INSTRUCTIONS)
            continue;
        if (!code_keep(&code))
            return class_out_of_memory(file);
        methods[i].decoded = code;
    }
    return rewriter->plan.sites.failed || rewriter->plan.marks.failed ? class_out_of_memory(file) : CLASS_OK;
}

enum class_status rewrite_class(struct class_file *file, const struct rewrite_policy *policy,
                                struct rewrite_result *result) {
    *result = (struct rewrite_result){0};
    if (bytes_start_with(file->name, REWRITE_PROBE_CLASS))
        return CLASS_OK;
    struct rewriter rewriter = {.file = file, .policy = policy, .result = result};
    struct planned_method *methods = arena_zeroed(&file->arena, file->method_count, sizeof *methods);
    if (!methods || !sites_start_plan(&rewriter.plan, file, policy))
        return class_out_of_memory(file);
    if (plan_methods(&rewriter, methods) != CLASS_OK)
        return file->error.status;
    if (plan_site_count(&rewriter.plan)) {
        rewriter.first_site =
            policy->number_sites(policy->context, plan_sites(&rewriter.plan), plan_site_count(&rewriter.plan));
        if (!rewriter.first_site)
            return class_fail(file, (struct class_error){CLASS_NO_MEMORY, "no room to register its sites", NULL, 0});
    }

    link_probes(&rewriter);
    for (size_t i = 0; i < file->method_count; i++) {
        enum class_status status = methods[i].plan.mark_count ? rewrite_method(&rewriter, &methods[i]) : CLASS_OK;
        if (status != CLASS_OK)
            return status;
    }
    return file->pool.out_of_memory ? class_out_of_memory(file) : CLASS_OK;
}
