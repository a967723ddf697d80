#include "classfile/instrument/sites.h"

#include "classfile/format/descriptor.h"
#include "classfile/instrument/announcements.h"
#include "classfile/instrument/callers.h"
#include "classfile/instrument/copies.h"
#include "classfile/instrument/entries.h"
#include "classfile/instrument/follows.h"
#include "classfile/instrument/jdk.h"
#include "classfile/instrument/metering.h"

enum call_fact {
    CALL_JUDGED = 1 << 0,
    CALL_ENTERS_LIBRARY = 1 << 1,
    CALL_IS_COUNTED = 1 << 2,
    CALL_IS_CLONE = 1 << 3,
    CALL_IS_PROBE = 1 << 4,
    CALL_LOADS_CLASS = 1 << 5,
};

bool sites_start_plan(struct plan *plan, struct class_file *file, const struct rewrite_policy *policy) {
    *plan = (struct plan){.file = file, .policy = policy, .sites.arena = &file->arena, .marks.arena = &file->arena};
    plan->call_facts = arena_zeroed(&file->arena, file->pool.count, 1);
    plan->stands_in = entries_stands_in(file, policy);
    plan->may_have_heirs = entries_may_have_heirs(file, policy);
    return plan->call_facts != NULL;
}

static bool is_clone(struct bytes name, struct bytes descriptor) {
    return bytes_equal(name, "clone") && bytes_equal(descriptor, "()Ljava/lang/Object;");
}

static unsigned call_facts(const struct plan *plan, uint16_t index) {
    uint8_t *facts = &plan->call_facts[index];
    struct member callee;
    if (*facts || !pool_member(&plan->file->pool, index, &callee))
        return *facts;
    *facts = CALL_JUDGED;
    if (bytes_equal(callee.owner, REWRITE_PROBE_CLASS))
        *facts |= CALL_IS_PROBE;
    if (is_clone(callee.name, callee.descriptor))
        *facts |= CALL_IS_CLONE;
    else if (jdk_counted_call(&callee))
        *facts |= CALL_IS_COUNTED;
    else if (plan->policy->callers && jdk_is_load_class(callee.name, callee.descriptor))
        *facts |= CALL_LOADS_CLASS;
    if (plan->policy->callers && !plan->policy->library &&
        entries_call_stores(plan->file, plan->policy, index, &callee))
        *facts |= CALL_ENTERS_LIBRARY;
    return *facts;
}

static struct mark allocation_mark(struct planner *planner, enum probe probe, struct site site) {
    return (struct mark){.site = add_site(planner, site),
                         .instruction = planner->index,
                         .probe = (uint8_t)probe,
                         .element = probes_element(site.type, site.of_element) & 7,
                         .reads_caller = planner->reads_caller,
                         .counts = true};
}

static void mark_allocation(struct planner *planner, enum probe probe, struct site site) {
    add_mark(planner, allocation_mark(planner, probe, site));
}

static void mark_call(struct planner *planner, const struct member *callee) {
    if (!planner->records_calls)
        return;
    planner->stored_caller = true;
    add_mark(planner, (struct mark){.site = add_site(planner, (struct site){.kind = SITE_CALL, .library = *callee}),
                                    .instruction = planner->index,
                                    .probe = planner->policy->is_tracked ? PROBE_CALL_UNLESS_PINNED : PROBE_CALL,
                                    .keeps_callers = true});
}

static void plan_counted_call(struct planner *planner, const struct member *callee) {
    const struct counted_call *call = jdk_counted_call(callee);
    if (call->probe == PROBE_ANNOUNCE)
        mark_call(planner, callee);
    if (call->probe == PROBE_DEFINE_ANONYMOUS || call->probe == PROBE_UNARCHIVE || call->probe == PROBE_ANNOUNCE) {
        bool has_caller = call->probe == PROBE_ANNOUNCE && !planner->policy->excluded;
        mark_plumbing(planner, planner->index, has_caller ? PROBE_ANNOUNCE_WITH_CALLER : call->probe);
        return;
    }
    bool boxes = call->type && call->type[0] != '[';
    if (planner->policy->excluded || (call->reflective && !planner->policy->reflect))
        return;
    // The method's own bytecode, when it runs, counts under the caller like any other library code.
    if (!boxes)
        mark_call(planner, callee);
    struct site site = {.kind = !call->type ? SITE_ANY_TYPE : boxes ? SITE_OBJECT : SITE_ARRAY};
    if (call->probe == PROBE_LINKED_CLONE)
        site.kind = SITE_CLONE;
    if (call->type)
        site.type = bytes_of(call->type);
    if (call->site_owner)
        site.library = (struct member){bytes_of(call->site_owner), bytes_of(call->site_name), callee->descriptor};
    // The call above has stored this very place, so the site needs no caller of its own.
    bool reads_caller = planner->reads_caller;
    planner->reads_caller |= !boxes && planner->records_calls;
    mark_allocation(planner, call->probe, site);
    planner->reads_caller = reads_caller;
    // A copy of any other type than Object[] is made by reflection, and counts at the next site.
    if (call->probe == PROBE_COPY)
        add_site(planner, (struct site){.kind = SITE_ANY_TYPE,
                                        .library = {bytes_of("java/lang/reflect/Array"), bytes_of("newInstance"),
                                                    bytes_of("(Ljava/lang/Class;I)Ljava/lang/Object;")}});
}

static void plan_clone(struct planner *planner, const struct member *callee, bool enters_library) {
    bool of_array = bytes_start_with(callee->owner, "[");
    bool native = planner->code->instructions[planner->index].opcode == OP_INVOKESPECIAL &&
                  bytes_equal(planner->code->file->super_name, "java/lang/Object");
    if (enters_library && !of_array && !native)
        mark_call(planner, callee);
    if (!planner->policy->reflect)
        return;
    if (of_array && callee->owner.length == 2)
        mark_allocation(planner, PROBE_PRIMITIVE_CLONE, (struct site){.kind = SITE_ARRAY, .type = callee->owner});
    else
        mark_allocation(planner, of_array ? PROBE_RETURNED_ARRAY : PROBE_CLONE, (struct site){.kind = SITE_CLONE});
}

static void plan_load_class(struct planner *planner, const struct member *callee, bool enters_library) {
    if (enters_library)
        mark_call(planner, callee);
    mark_callers(planner, planner->index, PROBE_ASK_FOR_CLASS);
}

static void plan_call(struct planner *planner, const struct instruction *instruction) {
    unsigned facts = call_facts(planner->plan, instruction->operand);
    struct member callee;
    if (facts <= CALL_JUDGED || !pool_member(&planner->code->file->pool, instruction->operand, &callee))
        return;
    if (facts & CALL_IS_COUNTED)
        plan_counted_call(planner, &callee);
    else if (planner->policy->excluded)
        return;
    else if ((facts & CALL_IS_CLONE) && instruction->opcode != OP_INVOKESTATIC)
        plan_clone(planner, &callee, facts & CALL_ENTERS_LIBRARY);
    else if ((facts & CALL_LOADS_CLASS) && instruction->opcode != OP_INVOKESTATIC)
        plan_load_class(planner, &callee, facts & CALL_ENTERS_LIBRARY);
    else if (facts & CALL_ENTERS_LIBRARY)
        mark_call(planner, &callee);
}

static void plan_dynamic_call(struct planner *planner, const struct instruction *instruction) {
    struct call_site site;
    if (!planner->records_calls || !class_call_site(planner->code->file, instruction->operand, &site))
        return;
    // A lambda that captures nothing is made once, while it is linked.
    if (!bytes_equal(site.bootstrap.owner, "java/lang/invoke/LambdaMetafactory") ||
        !bytes_start_with(site.descriptor, "()"))
        mark_call(planner, &site.bootstrap);
}

static void plan_array(struct planner *planner, struct site site) {
    uint16_t filled = copies_find(planner->code, planner->index);
    struct mark mark = allocation_mark(planner, PROBE_ARRAY, site);
    if (filled) {
        struct mark before = mark;
        before.probe =
            bytes_start_with(planner->code->method->name, "copyOfRange") ? PROBE_BEFORE_RANGE_COPY : PROBE_BEFORE_COPY;
        before.counts = false;
        add_mark(planner, before);
        mark.instruction = filled;
    }
    add_mark(planner, mark);
}

static void plan_allocation(struct planner *planner, const struct instruction *instruction) {
    static const char primitive_arrays[][3] = {"[Z", "[C", "[F", "[D", "[B", "[S", "[I", "[J"};
    const struct class_file *file = planner->code->file;
    struct bytes type = instruction->opcode == OP_NEWARRAY ? bytes_of(primitive_arrays[(instruction->operand - 4) & 7])
                                                           : pool_class_name(&file->pool, instruction->operand);
    if (instruction->opcode == OP_MULTIANEWARRAY) {
        mark_allocation(planner, PROBE_ARRAY_TREE, (struct site){.kind = SITE_ANY_TYPE});
    } else if (instruction->opcode != OP_NEW) {
        if (planner->policy->reflect || !(planner->traits & TRAIT_SIGNALS_BODY && planner->traits & TRAIT_NO_LINES))
            plan_array(
                planner,
                (struct site){.kind = SITE_ARRAY, .type = type, .of_element = instruction->opcode == OP_ANEWARRAY});
    } else if (planner->policy->hidden && bytes_same(type, file->name) && file->major_version >= 49) {
        mark_allocation(planner, PROBE_OWN_CLASS, (struct site){.kind = SITE_ANY_TYPE});
    } else {
        if (planner->policy->callers && planner->policy->library && jdk_harmless_methods_throw(type) &&
            jdk_may_own(file->name))
            mark_callers(planner, planner->index, PROBE_VERIFY_CALLER);
        mark_allocation(planner, PROBE_OBJECT, (struct site){.kind = SITE_OBJECT, .type = type});
    }
}

// Plans a whole chain and moves on to its end, unless a call among its arguments needs a probe.
static bool plan_chain(struct planner *planner) {
    const struct instruction *instructions = planner->code->instructions;
    const struct pool *pool = &planner->code->file->pool;
    uint16_t start = planner->index;
    struct chain chain;
    if (!planner->policy->chains || planner->policy->excluded || !chains_find(planner->code, start, &chain))
        return false;
    for (size_t i = start, next = 0; next < chain.call_count; i++) {
        if (i == chain.calls[next].instruction)
            next++;
        else if (opcode_table[instructions[i].opcode].operand == OPERAND_METHOD &&
                 call_facts(planner->plan, instructions[i].operand) > CALL_JUDGED)
            return false;
    }
    struct bytes type = pool_class_name(pool, instructions[start].operand);
    mark_allocation(planner, PROBE_CHAIN, (struct site){.kind = SITE_OBJECT, .type = type});
    // The calls take consecutive numbers. Only the first is stored, and the builder's methods count on from it.
    struct mark first = {.site = (uint32_t)plan_site_count(planner->plan),
                         .instruction = start,
                         .probe = PROBE_CHAIN_CALLS,
                         .keeps_callers = true};
    for (size_t i = 0; i < chain.call_count; i++) {
        planner->index = chain.calls[i].instruction;
        struct site call = {.kind = SITE_CALL};
        if (planner->records_calls && pool_member(pool, instructions[planner->index].operand, &call.library))
            add_site(planner, call);
    }
    if (planner->records_calls)
        add_mark(planner, first);
    planner->stored_caller |= planner->records_calls;
    return true;
}

// False if the method holds probes already.
static bool plan_instructions(struct planner *planner) {
    const struct code *code = planner->code;
    for (uint32_t i = 0; i < code->count; i++) {
        const struct instruction *instruction = &code->instructions[i];
        uint8_t opcode = instruction->opcode;
        if (opcode < OP_INVOKEVIRTUAL || (opcode > OP_ANEWARRAY && opcode != OP_MULTIANEWARRAY))
            continue;
        planner->index = (uint16_t)i;
        if (opcode == OP_INVOKESTATIC && (call_facts(planner->plan, instruction->operand) & CALL_IS_PROBE))
            return false;
        bool meters = planner->policy->meters;
        uint16_t metered_chain_end = meters ? metering_chain_end(planner, i) : 0;
        if (metered_chain_end)
            i = metered_chain_end;
        else if (meters && opcode <= OP_INVOKEDYNAMIC && !metering_is_counted(planner, instruction))
            continue;
        else if (opcode < OP_INVOKEDYNAMIC)
            plan_call(planner, instruction);
        else if (opcode == OP_INVOKEDYNAMIC)
            plan_dynamic_call(planner, instruction);
        else if (opcode == OP_NEW && plan_chain(planner))
            i = planner->index;
        else if (!planner->policy->excluded)
            plan_allocation(planner, instruction);
    }
    return true;
}

static void plan_returns(struct planner *planner, enum probe probe) {
    for (uint32_t i = 0; i < planner->code->count; i++)
        if (opcode_is_return(planner->code->instructions[i].opcode))
            mark_plumbing(planner, (uint16_t)i, probe);
}

static void plan_jvm_construction(struct planner *planner) {
    bool has_message = bytes_equal(planner->code->method->descriptor, "(Ljava/lang/String;)V");
    planner->index = 0;
    add_mark(planner, (struct mark){.site = add_site(planner, (struct site){.kind = SITE_ANY_TYPE}),
                                    .instruction = PLAN_PROLOGUE,
                                    .probe = has_message ? PROBE_UNANNOUNCED_MESSAGE : PROBE_UNANNOUNCED,
                                    .reads_caller = planner->reads_caller});
}

struct method_plan sites_plan_method(struct plan *plan, const struct code *code) {
    const struct rewrite_policy *policy = plan->policy;
    const struct method *method = code->method;
    struct planner planner = {
        .plan = plan,
        .policy = policy,
        .code = code,
        .traits = policy->library ? jdk_method_traits(plan->file->name, method) : 0,
        .records_calls = policy->callers && !policy->library && !policy->excluded,
        .reads_caller = (policy->callers || policy->meters) && (policy->library || policy->is_tracked),
    };
    size_t first_mark = plan_mark_count(plan);
    size_t sites_length = plan->sites.length;
    if (planner.traits & TRAIT_COUNTED_AT_CALL)
        return (struct method_plan){0};
    if (!plan_instructions(&planner)) {
        plan->marks.length = first_mark * sizeof(struct mark);
        plan->sites.length = sites_length;
        return (struct method_plan){0};
    }
    if (planner.traits & TRAIT_DEFINES_HIDDEN)
        mark_plumbing(&planner, PLAN_PROLOGUE, PROBE_DEFINE_HIDDEN);
    if ((planner.traits & TRAIT_RENAMES_THREAD) && policy->thread_names)
        plan_returns(&planner, PROBE_RENAMED);
    if (policy->meters) {
        metering_plan(&planner, first_mark);
    } else if (!policy->excluded) {
        bool overrides_clone = !(method->access & ACCESS_STATIC) && is_clone(method->name, method->descriptor);
        if (overrides_clone || (planner.traits & TRAIT_SIGNALS_BODY))
            plan_returns(&planner, PROBE_BODY_RAN);
        if (planner.traits & TRAIT_JVM_CONSTRUCTS)
            plan_jvm_construction(&planner);
        if (policy->callers && (planner.traits & TRAIT_IN_CHAIN))
            plan_returns(&planner, PROBE_NEXT_CALL);
        if (policy->callers && (planner.traits & TRAIT_IN_CHAIN_ONCE))
            mark_plumbing(&planner, (uint16_t)(code->count - 1), PROBE_NEXT_CALL);
        if (policy->callers)
            callers_plan_upkeep(&planner, first_mark);
        if (policy->follows)
            follows_plan(&planner, first_mark);
        announcements_plan(&planner);
    }
    return (struct method_plan){first_mark, plan_mark_count(plan) - first_mark};
}
