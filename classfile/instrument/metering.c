#include "classfile/instrument/metering.h"

#include "classfile/instrument/constructions.h"
#include "classfile/instrument/entries.h"
#include "classfile/instrument/handlers.h"
#include "classfile/instrument/jdk.h"

enum call_reach {
    CALL_STAYS,     // in the program's code, or allocates nothing
    CALL_MAY_LEAVE, // its flag will tell
    CALL_LEAVES,
};

uint16_t metering_slot(struct bytes class_name, struct bytes method_name) {
    return (uint16_t)((entries_class_slot(class_name) * 8191U + entries_class_slot(method_name)) % METERING_SLOTS);
}

static bool find_callee(const struct code *code, const struct instruction *instruction, struct member *callee) {
    return instruction->opcode >= OP_INVOKEVIRTUAL && instruction->opcode <= OP_INVOKEINTERFACE &&
           pool_member(&code->file->pool, instruction->operand, callee);
}

bool metering_is_counted(const struct planner *planner, const struct instruction *call) {
    struct member callee;
    if (!find_callee(planner->code, call, &callee))
        return false;
    if (bytes_equal(callee.name, "valueOf"))
        return jdk_counted_call(&callee) != NULL;
    // Any other clone may be a library's own, which would not say that it has run.
    return planner->policy->reflect && bytes_equal(callee.name, "clone") &&
           bytes_equal(callee.descriptor, "()Ljava/lang/Object;") &&
           (bytes_start_with(callee.owner, "[") ||
            (call->opcode == OP_INVOKESPECIAL && bytes_equal(planner->code->file->super_name, "java/lang/Object")));
}

static enum call_reach reach_of(const struct planner *planner, const struct instruction *call, struct member *callee) {
    const struct class_file *file = planner->code->file;
    struct call_site site;
    if (call->opcode == OP_INVOKEDYNAMIC && class_call_site(file, call->operand, &site)) {
        *callee = site.bootstrap;
        return CALL_LEAVES;
    }
    if (!find_callee(planner->code, call, callee) || metering_is_counted(planner, call))
        return CALL_STAYS;
    if (bytes_start_with(callee->owner, "[") || entries_may_be_library(planner->policy, callee->owner))
        return jdk_is_harmless(callee) ? CALL_STAYS : CALL_LEAVES;
    // A tracked method must find the line that called it.
    if (planner->policy->is_tracked)
        return CALL_LEAVES;
    const struct method *own = entries_own_method(file, callee);
    if (own && (own->access & ACCESS_NATIVE))
        return CALL_LEAVES;
    if ((own && !(own->access & ACCESS_ABSTRACT)) || bytes_equal(callee->name, "<init>") || entries_is_ordinal(callee))
        return CALL_STAYS;
    return call->opcode != OP_INVOKESTATIC || bytes_same(callee->owner, file->name) ? CALL_MAY_LEAVE : CALL_STAYS;
}

uint16_t metering_chain_end(const struct planner *planner, uint32_t start) {
    const struct instruction *instructions = planner->code->instructions;
    struct chain chain;
    if (instructions[start].opcode != OP_NEW || planner->policy->is_tracked ||
        !chains_find(planner->code, start, &chain))
        return 0;
    // What an argument on another line allocates belongs to that line.
    struct member callee;
    for (size_t i = start, next = 0; next < chain.call_count; i++) {
        if (i == chain.calls[next].instruction)
            next++;
        else if (instructions[i].line != instructions[start].line &&
                 (reach_of(planner, &instructions[i], &callee) == CALL_LEAVES ||
                  metering_is_counted(planner, &instructions[i])))
            return 0;
    }
    return chain.calls[chain.call_count - 1].instruction;
}

// For the call whose site was added last.
static void mark_latest_call(struct planner *planner, uint32_t instruction, enum probe probe) {
    add_mark(planner, (struct mark){.site = (uint32_t)plan_site_count(planner->plan) - 1,
                                    .instruction = (uint16_t)instruction,
                                    .probe = (uint8_t)probe,
                                    .reads_caller = planner->reads_caller,
                                    .keeps_callers = true});
}

static void mark_call(struct planner *planner, uint32_t instruction, enum probe probe, const struct member *callee) {
    planner->index = (uint16_t)instruction;
    add_site(planner, (struct site){.kind = SITE_CALL, .library = *callee});
    mark_latest_call(planner, instruction, probe);
}

// Whether a line can stay open across this instruction. One on the same line may throw or load a class.
static bool keeps_line_open(const struct instruction *instruction, uint16_t line) {
    uint8_t opcode = instruction->opcode;
    uint8_t operand = opcode_table[opcode].operand;
    if (opcode_calls_or_allocates(opcode) || opcode_is_return(opcode) || operand == OPERAND_JUMP ||
        operand == OPERAND_SWITCH || opcode == OP_RET || opcode == OP_ATHROW || opcode == OP_MONITORENTER ||
        opcode == OP_MONITOREXIT)
        return false;
    return instruction->line == line || opcode <= OP_SIPUSH || (opcode >= OP_ILOAD && opcode <= OP_ALOAD_3) ||
           (opcode >= OP_ISTORE && opcode <= OP_ASTORE_3) || (opcode >= OP_POP && opcode <= OP_SWAP);
}

// Where one call leads straight to the next, one reading serves both.
static bool leads_to_metered_call(const struct planner *planner, uint32_t call) {
    const struct code *code = planner->code;
    struct member callee;
    for (uint32_t i = call + 1; i < code->count && !code->instructions[i].is_target; i++)
        if (!keeps_line_open(&code->instructions[i], code->instructions[call].line))
            return metering_chain_end(planner, i) || reach_of(planner, &code->instructions[i], &callee) == CALL_LEAVES;
    return false;
}

static bool may_initialise(const struct planner *planner, struct bytes class_name) {
    const struct rewrite_policy *policy = planner->policy;
    return !bytes_same(class_name, planner->code->file->name) &&
           !(policy->is_initialised && policy->is_initialised(policy->context, class_name));
}

// For an instruction that is not metered as a call. Sets `initialiser` to the class's.
static bool may_initialise_owner(const struct planner *planner, const struct instruction *instruction,
                                 struct member *initialiser) {
    uint8_t opcode = instruction->opcode;
    if ((opcode != OP_GETSTATIC && opcode != OP_PUTSTATIC && opcode != OP_INVOKESTATIC) ||
        !pool_member(&planner->code->file->pool, instruction->operand, initialiser) ||
        metering_is_counted(planner, instruction))
        return false;
    *initialiser = (struct member){initialiser->owner, bytes_of("<clinit>"), bytes_of("()V")};
    return may_initialise(planner, initialiser->owner);
}

// The line of such a probe is the site of the `new` itself.
static void plan_first_news(struct planner *planner, size_t first_mark, size_t end) {
    for (size_t i = first_mark; i < end; i++) {
        struct mark mark = plan_marks(planner->plan)[i];
        if (mark.probe == PROBE_OBJECT && !planner->plan->sites.failed &&
            may_initialise(planner, plan_sites(planner->plan)[mark.site].type))
            add_mark(planner, (struct mark){.site = mark.site,
                                            .instruction = mark.instruction,
                                            .probe = PROBE_LINE_FIRST_NEW,
                                            .keeps_callers = true});
    }
}

// With `closed`, the method closes the open line as it starts.
static void plan_calls(struct planner *planner, bool closed) {
    const struct code *code = planner->code;
    bool is_open = false;
    struct bytes used = {0}; // a class that is sure to be initialised here
    for (uint32_t i = 0; i < code->count; i++) {
        uint32_t chain_end = metering_chain_end(planner, i), last = chain_end ? chain_end : i;
        struct member callee;
        enum call_reach reach = reach_of(planner, &code->instructions[last], &callee);
        if (code->instructions[i].is_target)
            used = (struct bytes){0};
        if (reach == CALL_STAYS && !is_open && may_initialise_owner(planner, &code->instructions[i], &callee) &&
            !bytes_same(callee.owner, used)) {
            mark_call(planner, i, closed ? PROBE_LINE_FIRST_USE : PROBE_LINE_FIRST_USE_SAVING, &callee);
            used = callee.owner;
        }
        if (reach == CALL_MAY_LEAVE)
            mark_call(planner, i, closed ? PROBE_LINE_CROSS : PROBE_LINE_CROSS_SAVING, &callee);
        if (reach != CALL_LEAVES)
            continue;
        mark_call(planner, i, is_open ? PROBE_LINE_NEXT : closed ? PROBE_LINE_OPEN : PROBE_LINE_OPEN_SAVING, &callee);
        is_open = leads_to_metered_call(planner, last);
        if (!is_open)
            mark_latest_call(planner, last, closed ? PROBE_LINE_CLOSE : PROBE_LINE_REOPEN);
        i = last;
    }
}

struct handler_probe {
    struct planner *planner;
    enum probe probe;
};

static void plan_handler(void *context, uint16_t instruction) {
    const struct handler_probe *handler = context;
    mark_callers(handler->planner, instruction, handler->probe);
}

static bool needs_probes(struct planner *planner) {
    struct member callee;
    for (uint32_t i = 0; i < planner->code->count; i++)
        if (reach_of(planner, &planner->code->instructions[i], &callee) != CALL_STAYS ||
            may_initialise_owner(planner, &planner->code->instructions[i], &callee))
            return true;
    return false;
}

static bool catches(const struct code *code) {
    for (size_t i = 0; i < code->handler_count; i++)
        if (code->handlers[i].catch_type)
            return true;
    return false;
}

void metering_plan(struct planner *planner, size_t first_mark) {
    const struct rewrite_policy *policy = planner->policy;
    const struct code *code = planner->code;
    size_t allocations_end = plan_mark_count(planner->plan);
    // No probe sees where the JVM throws an exception by itself. With no line open, that is at least not charged
    // wrongly.
    bool closed = allocations_end > first_mark || catches(code);
    if (!closed && !needs_probes(planner))
        return;
    closed |= policy->is_tracked != NULL;
    mark_callers(planner, PLAN_PROLOGUE, closed ? PROBE_LINE_ENTER : PROBE_LINE_SAVE_NONE);
    if (policy->is_tracked && policy->is_tracked(policy->context, code->method))
        mark_callers(planner, PLAN_PROLOGUE, PROBE_LINE_PIN);
    if (!handlers_visit(code, true, plan_handler,
                        &(struct handler_probe){planner, closed ? PROBE_LINE_CAUGHT : PROBE_LINE_RESTORE}))
        planner->plan->marks.failed = true;
    plan_first_news(planner, first_mark, allocations_end);
    plan_calls(planner, closed);
    for (uint32_t i = 0; closed && i < code->count; i++)
        if (opcode_is_return(code->instructions[i].opcode))
            mark_callers(planner, (uint16_t)i, PROBE_LINE_RESTORE);
    bool constructs = bytes_equal(code->method->name, "<init>");
    uint16_t from = constructs ? constructions_after_super(code) : 0;
    if (from || !constructs)
        mark_callers(planner, from, closed ? PROBE_LINE_LEAVE_ON_THROW : PROBE_LINE_RESTORE_ON_THROW);
}
