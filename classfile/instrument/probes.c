#include "classfile/instrument/probes.h"

#include "classfile/instrument/rewrite.h"

// A probe is a recipe for the code before its instruction and one for the code after, a letter for each step:
//
//   d dup      D dup2     w swap     p pop          l arraylength      k checkcast to the class that the call names
//   s push the site's number         c push the thread's caller, or 0 where none is wanted
//   t push this class                P call the probe's method         A clear the thread's "body ran" flag
//   e push the kind of element, for the library method only           z push 0
//   < store the saved caller         > load it      C push the thread's caller, in the program's own code
//   [ store a scratch int            ] load it
//   ( store a scratch reference      ) load it      n push null
//   0 to 9 load that parameter: `i` first makes it an int, and `=` first stores it instead
//
// None has a branch, so none needs a frame, and each leaves the program's own values where they were: that is what
// keeps the messages of NullPointerException unchanged.
struct recipe {
    const char *before, *after;
    const char *method, *descriptor;
    const char *library_method; // for a use that reads the caller; if it counts, it saves bytes by doing so itself
};

#define ON_OBJECT "(Ljava/lang/Object;II)V"

static const struct recipe recipes[PROBE_COUNT] = {
    [PROBE_OBJECT] = {"", "sP", "object", "(I)V", "libraryObject"},
    [PROBE_ARRAY] = {"", "dlesP", "array", "(II)V", "libraryArray"},
    [PROBE_BEFORE_COPY] = {"d0zscP", "", "beforeCopy", "(ILjava/lang/Object;III)V", NULL}, // see copies.h
    [PROBE_BEFORE_RANGE_COPY] = {"d0i1scP", "", "beforeCopy", "(ILjava/lang/Object;III)V", NULL},
    [PROBE_ARRAY_TREE] = {"", "dscP", "arrayTree", ON_OBJECT, NULL},
    [PROBE_CHAIN] = {"sPA", "", "object", "(I)V", "libraryObject"}, // and see chains.h
    [PROBE_OWN_CLASS] = {"", "tscP", "instanceOf", "(Ljava/lang/Class;II)V", NULL},

    // A box is counted before the call: were it on the stack during the probe, C2 could not remove it.
    [PROBE_BOX_INT] = {"dscP", "", "boxInt", "(III)V", NULL},
    [PROBE_BOX_SMALL] = {"dscP", "", "boxSmall", "(III)V", NULL},
    [PROBE_BOX_LONG] = {"DscP", "", "boxLong", "(JII)V", NULL},
    [PROBE_BOX_ALWAYS] = {"sP", "", "object", "(I)V", "libraryObject"},
    [PROBE_CLONE] = {"A", "dscP", "unlessBodyRan", ON_OBJECT, NULL},
    [PROBE_PRIMITIVE_CLONE] = {"", "dklesP", "array", "(II)V", "libraryArray"},
    [PROBE_RETURNED_OBJECT] = {"", "dscP", "returnedObject", ON_OBJECT, NULL},
    [PROBE_RETURNED_ARRAY] = {"", "dscP", "returnedArray", ON_OBJECT, NULL},
    [PROBE_COPY] = {"A", "dscP", "copied", "([Ljava/lang/Object;II)V", NULL},
    [PROBE_INTRINSIC_BYTES] = {"A", "dlscP", "intrinsicArray", "(III)V", NULL},
    [PROBE_INTRINSIC_OBJECT] = {"A", "dscP", "unlessBodyRan", ON_OBJECT, NULL},
    [PROBE_PRODUCT] = {"d(", "d)scP", "product", "([I[III)V", NULL},
    [PROBE_BACKTRACE] = {"", "dscP", "backtrace", ON_OBJECT, NULL},
    [PROBE_BODY_RAN] = {"P", "", "bodyRan", "()V", NULL},
    [PROBE_MADE_BY_JVM] = {"", "dscP", "madeByJvm", ON_OBJECT, NULL},
    [PROBE_MEMBERS] = {"", "dscP", "members", ON_OBJECT, NULL},
    [PROBE_CONTEXT] = {"", "dscP", "accessContext", ON_OBJECT, NULL},
    [PROBE_ELEMENT] = {"Dp(", "d)scP", "element", "(Ljava/lang/Object;Ljava/lang/Object;II)V", NULL},

    [PROBE_ANNOUNCE] = {"P", "", "announce", "()V", NULL},
    [PROBE_UNANNOUNCED] = {"tnscP", "", "unlessAnnounced", "(Ljava/lang/Class;Ljava/lang/Object;II)V", NULL},
    [PROBE_UNANNOUNCED_MESSAGE] = {"t1scP", "", "unlessAnnounced", "(Ljava/lang/Class;Ljava/lang/Object;II)V", NULL},

    [PROBE_DEFINE_ANONYMOUS] = {"(DPwp)", "", "rewriteAnonymous", "(Ljava/lang/Class;[B)[B", NULL},
    [PROBE_DEFINE_HIDDEN] = {"24i7P=4", "", "rewriteIfHidden", "(Ljava/lang/Class;[BI)[B", NULL},
    [PROBE_RENAMED] = {"0P", "", "renamed", "(Ljava/lang/Object;)V", NULL},

    [PROBE_CALL] = {"sP", "", "at", "(I)V", NULL},
    [PROBE_ENCLOSED_CALL] = {"C[sP", "]P", "at", "(I)V", NULL},
    [PROBE_CALL_UNLESS_PINNED] = {"sP", "", "atUnlessPinned", "(I)V", NULL},
    [PROBE_SAVE] = {"P<", "", "caller", "()I", "libraryCaller"},
    [PROBE_RESTORE] = {">P", "", "at", "(I)V", "libraryAt"},
    [PROBE_FORGET] = {"P", "", "forget", "()V", NULL},
    [PROBE_PIN] = {"P", "", "pin", "()V", NULL},
    [PROBE_CHAIN_CALLS] = {"sP", "", "enterChain", "(I)V", NULL},
    [PROBE_NEXT_CALL] = {"P", "", "nextCall", "()V", NULL},
    [PROBE_NO_CALLER] = {"P", "", "noCaller", "()V", NULL},
};

enum {
    MOST_STACK = 6,     // dup2, then a site number in two halves or a site and a caller
    LONGEST_PATCH = 48, // of one recipe
};

static bool has_step(const struct recipe *recipe, char step) {
    return strchr(recipe->before, step) || strchr(recipe->after, step);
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
    if (has_step(recipe, 'A') && !link_method(&links->arm, pool, "expectIntrinsic", "()V"))
        return false;
    if (reads_caller && has_step(recipe, 'c') && !link_method(&links->caller, pool, "libraryCaller", "()I"))
        return false;
    if (has_step(recipe, 'C') && !link_method(&links->own_caller, pool, "caller", "()I"))
        return false;
    if (!reads_caller || !recipe->library_method)
        return link_method(method, pool, recipe->method, recipe->descriptor);
    return link_method(method, pool, recipe->library_method, has_step(recipe, 'e') ? "(III)V" : recipe->descriptor);
}

enum probe_element probes_element(struct bytes type, bool of_element) {
    static const char by_size[] = "ZBCSIFJD";
    const char *letter = of_element || type.length != 2 ? NULL : memchr(by_size, type.data[1], sizeof by_size - 1);
    return letter ? (enum probe_element)((letter - by_size) / 2) : ELEMENT_REFERENCE;
}

static uint8_t *emit_with_u2(uint8_t *out, uint8_t opcode, size_t operand) {
    out[0] = opcode;
    bytes_set_u2(out + 1, operand);
    return out + 3;
}

static uint8_t *emit_local(uint8_t *out, uint8_t opcode, size_t slot) {
    if (slot > UINT8_MAX) {
        *out++ = OP_WIDE;
        return emit_with_u2(out, opcode, slot);
    }
    if (slot > 3) {
        *out++ = opcode;
        *out++ = (uint8_t)slot;
    } else if (opcode < OP_ISTORE) {
        *out++ = (uint8_t)(OP_ILOAD_0 + 4 * (size_t)(opcode - OP_ILOAD) + slot);
    } else {
        *out++ = (uint8_t)(OP_ISTORE_0 + 4 * (size_t)(opcode - OP_ISTORE) + slot);
    }
    return out;
}

void probes_append_local(struct buffer *out, uint8_t opcode, size_t slot) {
    uint8_t bytes[4];
    buffer_append(out, (struct bytes){bytes, (size_t)(emit_local(bytes, opcode, slot) - bytes)});
}

static uint8_t *emit_constant(uint8_t *out, uint16_t index) {
    if (index > UINT8_MAX)
        return emit_with_u2(out, OP_LDC_W, index);
    *out++ = OP_LDC;
    *out++ = (uint8_t)index;
    return out;
}

static uint8_t *emit_number(uint8_t *out, struct pool *pool, uint32_t number) {
    // Frames for widened jumps may still need a few entries.
    enum {
        SPARE_SLOTS = 64
    };
    if (number <= INT16_MAX)
        return emit_with_u2(out, OP_SIPUSH, number);
    uint16_t index = pool_free_slots(pool) > SPARE_SLOTS ? pool_add_integer(pool, (int32_t)number) : 0;
    if (index)
        return emit_constant(out, index);
    out = emit_with_u2(out, OP_SIPUSH, number >> 15);
    *out++ = OP_BIPUSH;
    *out++ = 15;
    *out++ = OP_ISHL;
    out = emit_with_u2(out, OP_SIPUSH, number & INT16_MAX);
    *out++ = OP_IOR;
    return out;
}

struct insertion {
    const struct probe_links *links;
    struct code *code;
    const struct instruction *instruction;
    struct probe_use use;
};

static uint8_t *emit_steps(uint8_t *out, const char *step, const struct insertion *insertion) {
    static const char plain_steps[] = "dDwplnz";
    static const uint8_t plain_opcodes[] = {OP_DUP,         OP_DUP2,        OP_SWAP,    OP_POP,
                                            OP_ARRAYLENGTH, OP_ACONST_NULL, OP_ICONST_0};
    struct code *code = insertion->code;
    struct pool *pool = &code->file->pool;
    size_t scratch = (size_t)code->max_locals + code->saved_int_local;
    for (; *step; step++) {
        switch (*step) {
        case 's':
            out = emit_number(out, pool, insertion->use.site);
            break;
        case 'c':
            if (insertion->use.reads_caller)
                out = emit_with_u2(out, OP_INVOKESTATIC, insertion->links->caller);
            else
                *out++ = OP_ICONST_0;
            break;
        case 'e':
            if (insertion->use.reads_caller)
                *out++ = (uint8_t)(OP_ICONST_0 + insertion->use.element);
            break;
        case 'P':
            out = emit_with_u2(out, OP_INVOKESTATIC,
                               insertion->links->methods[insertion->use.probe][insertion->use.reads_caller]);
            break;
        case 'C':
            out = emit_with_u2(out, OP_INVOKESTATIC, insertion->links->own_caller);
            break;
        case 'A':
            out = emit_with_u2(out, OP_INVOKESTATIC, insertion->links->arm);
            break;
        case 't':
            out = emit_constant(out, code->file->this_index);
            break;
        case 'k': {
            uint16_t call = insertion->instruction ? insertion->instruction->operand : 0;
            out = emit_with_u2(out, OP_CHECKCAST, bytes_u2(pool_entry(pool, call, pool_tag(pool, call))));
            break;
        }
        case '<':
        case '>':
            out = emit_local(out, *step == '<' ? OP_ISTORE : OP_ILOAD, code->max_locals);
            break;
        case '(':
        case ')':
            code->extra_locals = code->extra_locals ? code->extra_locals : 1;
            out = emit_local(out, *step == '(' ? OP_ASTORE : OP_ALOAD, scratch);
            break;
        case '[':
        case ']':
            code->extra_locals = code->extra_locals ? code->extra_locals : 1;
            out = emit_local(out, *step == '[' ? OP_ISTORE : OP_ILOAD, scratch);
            break;
        case 'i':
        case '=':
            out = emit_local(out, *step == 'i' ? OP_ILOAD : OP_ASTORE, (size_t)(step[1] - '0'));
            step++;
            break;
        default: {
            const char *plain = strchr(plain_steps, *step);
            if (plain)
                *out++ = plain_opcodes[plain - plain_steps];
            else
                out = emit_local(out, OP_ALOAD, (size_t)(*step - '0'));
        }
        }
    }
    return out;
}

static bool extend_patch(struct bytes *patch, const char *steps, const struct insertion *insertion) {
    if (!*steps)
        return true;
    uint8_t *start = arena_alloc(&insertion->code->file->scratch, patch->length + LONGEST_PATCH);
    if (!start)
        return false;
    if (patch->length)
        memcpy(start, patch->data, patch->length);
    *patch = (struct bytes){start, (size_t)(emit_steps(start + patch->length, steps, insertion) - start)};
    return true;
}

bool probes_insert(const struct probe_links *links, struct code *code, struct instruction *instruction,
                   struct probe_use use) {
    const struct recipe *recipe = &recipes[use.probe];
    struct insertion insertion = {links, code, instruction, use};
    // The interpreter reserves max_stack for every frame, so ask for no more than this probe can use.
    size_t steps = strlen(recipe->before) + strlen(recipe->after);
    uint16_t stack = (uint16_t)(steps + 1 < MOST_STACK ? steps + (steps > 2) : MOST_STACK);
    if (stack > code->extra_stack)
        code->extra_stack = stack;
    if (!instruction)
        return extend_patch(&code->prologue, recipe->before, &insertion);
    if (use.probe == PROBE_CHAIN && !chains_insert(links->replays, code, instruction))
        return false;
    return extend_patch(&instruction->before, recipe->before, &insertion) &&
           extend_patch(&instruction->after, recipe->after, &insertion);
}
