#include "classfile/instrument/probes.h"

#include "classfile/format/emit.h"
#include "classfile/instrument/entries.h"
#include "classfile/instrument/metering.h"

enum {
    MOST_STACK = 6,     // dup2, then a site number in two halves or a site and a caller
    LONGEST_PATCH = 48, // of one recipe
};

static size_t count_steps(const enum step *steps) {
    size_t count = 0;
    while (steps[count] != STEP_END)
        count++;
    return count;
}

static bool has_step(const struct recipe *recipe, enum step step) {
    for (size_t i = 0; i < RECIPE_MOST_STEPS; i++)
        if (recipe->before[i] == step || recipe->after[i] == step)
            return true;
    return false;
}

static bool link_method(uint16_t *index, struct pool *pool, const char *name, const char *descriptor) {
    if (!*index)
        *index = pool_add_methodref(pool, bytes_of(REWRITE_PROBE_CLASS), bytes_of(name), bytes_of(descriptor));
    return *index != 0;
}

bool probes_link(struct probe_links *links, struct pool *pool, enum probe probe, bool reads_caller) {
    uint16_t *method = &links->methods[probe][reads_caller];
    if (*method)
        return true;
    const struct recipe *recipe = &recipes[probe];
    if (probe == PROBE_CHAIN && !chains_link(links->replays, pool))
        return false;
    if (has_step(recipe, STEP_EXPECT_INTRINSIC) &&
        !link_method(&links->expect_intrinsic, pool, "expectIntrinsic", "()V"))
        return false;
    if (reads_caller && has_step(recipe, STEP_CALLER) && !link_method(&links->caller, pool, "libraryCaller", "()I"))
        return false;
    if (has_step(recipe, STEP_OWN_CALLER) && !link_method(&links->own_caller, pool, "caller", "()I"))
        return false;
    if (has_step(recipe, STEP_RESTORE_LINE) && !link_method(&links->restore_line, pool, "restore", "(I)V"))
        return false;
    if (has_step(recipe, STEP_AFTER_NEW) && !link_method(&links->after_new, pool, "afterNew", "(I)V"))
        return false;
    if (!reads_caller || !recipe->library_method)
        return link_method(method, pool, recipe->method, recipe->descriptor);
    return link_method(method, pool, recipe->library_method,
                       has_step(recipe, STEP_ELEMENT) ? "(III)V" : recipe->descriptor);
}

enum probe_element probes_element(struct bytes type, bool of_element) {
    static const char by_size[] = "ZBCSIFJD";
    const char *letter = of_element || type.length != 2 ? NULL : memchr(by_size, type.data[1], sizeof by_size - 1);
    return letter ? (enum probe_element)((letter - by_size) / 2) : ELEMENT_REFERENCE;
}

struct insertion {
    const struct probe_links *links;
    struct code *code;
    const struct instruction *instruction;
    struct probe_use use;
};

static uint8_t *emit_opcode(uint8_t *out, unsigned opcode) {
    *out = (uint8_t)opcode;
    return out + 1;
}

static uint8_t *emit_scratch(uint8_t *out, uint8_t opcode, struct code *code) {
    code->extra_locals = code->extra_locals ? code->extra_locals : 1;
    return emit_local(out, opcode, (size_t)code->max_locals + code->saved_int_local);
}

static uint16_t owner_index(const struct pool *pool, const struct instruction *call) {
    uint16_t callee = call ? call->operand : 0;
    return bytes_u2(pool_entry(pool, callee, pool_tag(pool, callee)));
}

static uint16_t call_slot(const struct pool *pool, const struct instruction *call) {
    struct member callee;
    return call && pool_member(pool, call->operand, &callee) ? metering_slot(callee.owner, callee.name) : 0;
}

static uint8_t *emit_step(uint8_t *out, enum step step, const struct insertion *insertion) {
    static const uint8_t plain_opcodes[] = {
        [STEP_DUP] = OP_DUP,       [STEP_DUP2] = OP_DUP2,          [STEP_SWAP] = OP_SWAP,
        [STEP_POP] = OP_POP,       [STEP_LENGTH] = OP_ARRAYLENGTH, [STEP_NULL] = OP_ACONST_NULL,
        [STEP_ZERO] = OP_ICONST_0, [STEP_THROW] = OP_ATHROW,
    };
    const struct probe_links *links = insertion->links;
    struct probe_use use = insertion->use;
    struct code *code = insertion->code;
    size_t parameter = step > STEP_SLOT_MASK ? step & STEP_SLOT_MASK : 0;
    switch (step - parameter) {
    case STEP_CAST_TO_OWNER:
        return emit_with_u2(out, OP_CHECKCAST, owner_index(&code->file->pool, insertion->instruction));
    case STEP_OWNER_CLASS:
        return emit_constant(out, owner_index(&code->file->pool, insertion->instruction));
    case STEP_THIS_CLASS:
        return emit_constant(out, code->file->this_index);
    case STEP_CLASS_SLOT:
        return emit_with_u2(out, OP_SIPUSH, entries_class_slot(code->file->name));
    case STEP_CALL_SLOT:
        return emit_with_u2(out, OP_SIPUSH, call_slot(&code->file->pool, insertion->instruction));
    case STEP_AFTER_NEW:
        return emit_with_u2(out, OP_INVOKESTATIC, links->after_new);
    case STEP_RESTORE_LINE:
        return emit_with_u2(out, OP_INVOKESTATIC, links->restore_line);
    case STEP_SITE:
        return emit_number(out, &code->file->pool, use.site);
    case STEP_ELEMENT:
        return use.reads_caller ? emit_opcode(out, OP_ICONST_0 + use.element) : out;
    case STEP_CALLER:
        return use.reads_caller ? emit_with_u2(out, OP_INVOKESTATIC, links->caller) : emit_opcode(out, OP_ICONST_0);
    case STEP_OWN_CALLER:
        return emit_with_u2(out, OP_INVOKESTATIC, links->own_caller);
    case STEP_CALL:
        return emit_with_u2(out, OP_INVOKESTATIC, links->methods[use.probe][use.reads_caller]);
    case STEP_EXPECT_INTRINSIC:
        return emit_with_u2(out, OP_INVOKESTATIC, links->expect_intrinsic);
    case STEP_STORE_SAVED:
        return emit_local(out, OP_ISTORE, code->max_locals);
    case STEP_LOAD_SAVED:
        return emit_local(out, OP_ILOAD, code->max_locals);
    case STEP_STORE_INT:
        return emit_scratch(out, OP_ISTORE, code);
    case STEP_LOAD_INT:
        return emit_scratch(out, OP_ILOAD, code);
    case STEP_STORE_OBJECT:
        return emit_scratch(out, OP_ASTORE, code);
    case STEP_LOAD_OBJECT:
        return emit_scratch(out, OP_ALOAD, code);
    case STEP_LOAD_PARAMETER:
        return emit_local(out, OP_ALOAD, parameter);
    case STEP_LOAD_INT_PARAMETER:
        return emit_local(out, OP_ILOAD, parameter);
    case STEP_STORE_PARAMETER:
        return emit_local(out, OP_ASTORE, parameter);
    default:
        return emit_opcode(out, plain_opcodes[step]);
    }
}

static bool extend_patch(struct bytes *patch, const enum step *steps, const struct insertion *insertion) {
    if (*steps == STEP_END)
        return true;
    uint8_t *start = arena_alloc(&insertion->code->file->scratch, patch->length + LONGEST_PATCH);
    if (!start)
        return false;
    if (patch->length)
        memcpy(start, patch->data, patch->length);
    uint8_t *end = start + patch->length;
    for (; *steps != STEP_END; steps++)
        end = emit_step(end, *steps, insertion);
    *patch = (struct bytes){start, (size_t)(end - start)};
    return true;
}

bool probes_insert(const struct probe_links *links, struct code *code, struct instruction *instruction,
                   struct probe_use use) {
    const struct recipe *recipe = &recipes[use.probe];
    struct insertion insertion = {links, code, instruction, use};
    // The interpreter reserves max_stack for every frame, so ask for no more than this probe can use.
    size_t steps = count_steps(recipe->before) + count_steps(recipe->after);
    uint16_t stack = (uint16_t)(steps + 1 < MOST_STACK ? steps + (steps > 2) : MOST_STACK);
    if (stack > code->extra_stack)
        code->extra_stack = stack;
    if (!instruction)
        return extend_patch(&code->prologue, recipe->before, &insertion);
    if (has_step(recipe, STEP_THROW)) {
        code->on_throw_from = (uint16_t)(instruction - code->instructions);
        return extend_patch(&code->on_throw, recipe->before, &insertion);
    }
    if (use.probe == PROBE_CHAIN && !chains_insert(links->replays, code, instruction))
        return false;
    return extend_patch(&instruction->before, recipe->before, &insertion) &&
           extend_patch(&instruction->after, recipe->after, &insertion);
}
