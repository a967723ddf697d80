#include "classfile/instrument/announcements.h"

#include "classfile/instrument/jdk.h"

struct bytes announcements_constructed_by(const struct member *callee) {
    bool constructs = bytes_equal(callee->name, "<init>");
    if (!constructs && !bytes_equal(callee->name, "valueOf"))
        return (struct bytes){0};
    // The exceptions that the JVM throws count themselves already.
    bool is_counted_call = jdk_counted_call(callee) != NULL;
    return constructs != is_counted_call ? callee->owner : (struct bytes){0};
}

bool announcements_can_count(struct bytes class_name) {
    return !bytes_equal(class_name, "java/lang/Object") && !bytes_equal(class_name, "java/lang/StringBuilder") &&
           !bytes_equal(class_name, "java/lang/StringBuffer");
}

static bool counts_itself(const struct rewrite_policy *policy, struct bytes class_name) {
    return policy->counts_itself && policy->counts_itself(policy->context, class_name);
}

static bool must_announce(const struct planner *planner, struct bytes constructed) {
    const struct rewrite_policy *policy = planner->policy;
    if (policy->always_announces)
        return announcements_can_count(constructed) && !bytes_same(constructed, planner->code->file->name);
    return counts_itself(policy, constructed);
}

static void plan_calls(struct planner *planner) {
    const struct code *code = planner->code;
    bool names_classes = code->file->major_version >= ANNOUNCEMENTS_OLDEST_VERSION;
    for (uint32_t i = 0; i < code->count; i++) {
        uint8_t opcode = code->instructions[i].opcode;
        struct member callee;
        if ((opcode != OP_INVOKESPECIAL && opcode != OP_INVOKESTATIC) ||
            !pool_member(&code->file->pool, code->instructions[i].operand, &callee))
            continue;
        struct bytes constructed = announcements_constructed_by(&callee);
        if (!constructed.data || !must_announce(planner, constructed))
            continue;
        enum probe probe = names_classes ? PROBE_ANNOUNCE_CLASS : PROBE_ANNOUNCE;
        mark_plumbing(planner, (uint16_t)i, opcode == OP_INVOKESTATIC ? PROBE_ANNOUNCE_BOX : probe);
    }
}

static void plan_constructor(struct planner *planner) {
    const struct method *method = planner->code->method;
    struct site site = {.method = method,
                        .library = {planner->code->file->name, method->name, method->descriptor},
                        .line = planner->code->instructions[0].line,
                        .kind = SITE_ANY_TYPE};
    buffer_append(&planner->plan->sites, (struct bytes){(const uint8_t *)&site, sizeof site});
    add_mark(planner, (struct mark){.site = (uint32_t)plan_site_count(planner->plan) - 1,
                                    .instruction = PLAN_PROLOGUE,
                                    .probe = PROBE_CONSTRUCTED,
                                    .reads_caller = planner->policy->library});
}

void announcements_plan(struct planner *planner) {
    const struct rewrite_policy *policy = planner->policy;
    if (!policy->counts_itself && !policy->always_announces)
        return;
    plan_calls(planner);
    if (!policy->hidden && bytes_equal(planner->code->method->name, "<init>") &&
        counts_itself(policy, planner->code->file->name))
        plan_constructor(planner);
}
