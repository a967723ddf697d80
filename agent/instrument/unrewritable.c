#include "agent/instrument/unrewritable.h"

#include "agent/base/context.h"
#include "agent/frames/java_names.h"
#include "agent/instrument/old_linkage.h"
#include "agent/instrument/probe_classes.h"
#include "agent/instrument/uncounted.h"
#include "agent/jvm/loaded_classes.h"
#include "classfile/instrument/announcements.h"
#include "classfile/instrument/jdk.h"
#include "runtime/base/tables.h"
#include "runtime/options/rules.h"

#include <stdatomic.h>
#include <stdio.h>

// A class's name, or a method's name and descriptor.
struct noted_name {
    bool refused; // the class's constructors cannot count for it after all
    UT_hash_handle hh;
    uint8_t text[];
};

struct scan_notes {
    struct noted_name *constructed, *implemented;
};

enum scan_pass {
    PASS_GATHER,
    PASS_LIST,
};

// The class that is being scanned.
struct inspection {
    const struct options *options;
    struct scan_notes *notes;
    enum scan_pass pass;
    const struct loaded_class *loaded;
    struct class_file file; // has only a pool
    const char *missed;     // something that it makes and that nothing counts
};

// The hook reads these with no lock, so they never change once they are published.
static _Atomic(struct scan_notes *) published;

static struct noted_name *find(struct noted_name *table, struct bytes name) {
    struct noted_name *found = NULL;
    HASH_FIND(hh, table, name.data, name.length, found);
    return found;
}

static struct noted_name *note(struct noted_name **table, struct bytes name) {
    struct noted_name *noted = find(*table, name);
    if (!noted && (noted = calloc(1, sizeof *noted + name.length))) {
        memcpy(noted->text, name.data, name.length);
        TABLE_ADD(*table, noted->text, name.length, noted);
    }
    return noted;
}

static struct bytes key_of(struct arena *arena, struct bytes name, struct bytes descriptor) {
    struct buffer key = {.arena = arena};
    buffer_append(&key, name);
    buffer_append(&key, descriptor);
    return key.failed ? name : buffer_bytes(&key);
}

static bool counts_itself(const struct scan_notes *notes, struct bytes class_name) {
    const struct noted_name *noted = notes ? find(notes->constructed, class_name) : NULL;
    return noted && !noted->refused;
}

bool unrewritable_exist(void) {
    const struct scan_notes *notes = published;
    return notes && (notes->constructed || notes->implemented);
}

bool unrewritable_construct(struct bytes class_name) {
    return counts_itself(published, class_name);
}

bool unrewritable_implement(const struct member *method) {
    const struct scan_notes *notes = published;
    struct arena arena = {0};
    bool found = notes && notes->implemented &&
                 find(notes->implemented, key_of(&arena, method->name, method->descriptor)) != NULL;
    arena_release(&arena);
    return found;
}

static bool is_hidden(struct bytes name) {
    return java_names_without_address(name).length < name.length;
}

// At the JVM's start, the few classes with no probes are the JDK's own.
static bool lists_linkage(const struct inspection *inspection) {
    return inspection->pass == PASS_LIST && probe_traits.meets_old_code;
}

static void inspect_construction(struct inspection *inspection, struct bytes made, bool is_own_superclass) {
    // A lambda that captures values is made where it was written, and that place is linked afresh with probes.
    if (java_names_is_lambda(made) || (is_own_superclass && bytes_equal(made, "java/lang/Object")))
        return;
    struct bytes own_name = java_names_without_address(inspection->loaded->name);
    if (made.length >= own_name.length && bytes_same((struct bytes){made.data, own_name.length}, own_name) &&
        (made.length == own_name.length || strchr("./+", made.data[own_name.length]))) {
        inspection->missed = is_own_superclass ? inspection->missed : "objects of its own class";
        return;
    }
    if (inspection->pass == PASS_LIST) {
        if (!is_own_superclass && !counts_itself(inspection->notes, made))
            inspection->missed = java_names_type(inspection->loaded->arena, inspection->options, made, false);
        return;
    }
    // An unannounced call from a subclass's constructor would count as an object of the superclass.
    struct noted_name *noted = note(&inspection->notes->constructed, made);
    if (noted)
        noted->refused |= is_own_superclass || !announcements_can_count(made);
}

// Returns whether the method leads into library code or a constructor that counts.
static bool inspect_calls(struct inspection *inspection, const struct code *code) {
    bool leads_out = false;
    unsigned unconstructed = 0;
    for (uint32_t i = 0; i < code->count; i++) {
        const struct instruction *instruction = &code->instructions[i];
        struct member callee;
        unconstructed += instruction->opcode == OP_NEW;
        if (opcode_table[instruction->opcode].operand != OPERAND_METHOD ||
            !pool_member(&code->file->pool, instruction->operand, &callee))
            continue;
        bool is_constructor = bytes_equal(callee.name, "<init>");
        bool is_own_superclass = is_constructor && !unconstructed;
        unconstructed -= is_constructor && unconstructed;
        struct bytes made = announcements_constructed_by(&callee);
        if (made.data && lists_linkage(inspection) && inspection->loaded->loader &&
            counts_itself(inspection->notes, made))
            old_linkage_see_construction(&callee);
        if (made.data)
            inspect_construction(inspection, made, is_own_superclass);
        else if (bytes_equal(callee.name, "clone"))
            inspection->missed = "clones";
        leads_out |= made.data || (jdk_may_own(callee.owner) ? !jdk_is_harmless(&callee) : jdk_is_inheritable(&callee));
    }
    return leads_out;
}

// Wraps the bytecode as a Code attribute with no handlers, which is what the decoder reads.
static struct bytes code_attribute(struct arena *arena, struct bytes bytecode) {
    struct buffer attribute = {.arena = arena};
    buffer_u2(&attribute, UINT16_MAX);
    buffer_u2(&attribute, UINT16_MAX);
    buffer_u4(&attribute, bytecode.length);
    buffer_append(&attribute, bytecode);
    buffer_u4(&attribute, 0);
    return attribute.failed ? (struct bytes){0} : buffer_bytes(&attribute);
}

static bool makes_array(uint8_t opcode) {
    return opcode == OP_NEWARRAY || opcode == OP_ANEWARRAY || opcode == OP_MULTIANEWARRAY;
}

// With no pool, a probe shows only by what follows an allocation. The search ends at a switch.
static void inspect_opcodes(struct inspection *inspection, struct bytes code) {
    for (size_t at = 0, length = 0; at < code.length && (length = opcode_table[code.data[at]].length); at += length) {
        const uint8_t *next = code.data + at + length;
        if (at + length + 1 >= code.length)
            break;
        if (makes_array(code.data[at]) && !(next[0] == OP_DUP && next[1] == OP_ARRAYLENGTH))
            inspection->missed = "arrays";
        else if (code.data[at] == OP_NEW && next[0] == OP_DUP)
            inspection->missed = "objects";
    }
}

static void inspect_code(struct inspection *inspection, const struct member *method, struct bytes bytecode) {
    struct arena *arena = inspection->loaded->arena;
    struct method wrapped = {.code = code_attribute(arena, bytecode)};
    struct code code;
    if (lists_linkage(inspection))
        old_linkage_see_method(inspection->loaded->name, method, inspection->loaded->loader != NULL);
    if (!inspection->file.pool.count || code_decode(&inspection->file, &wrapped, &code) != CLASS_OK) {
        inspect_opcodes(inspection, bytecode);
        return;
    }
    // old_linkage.c lists this array, once a lambda is serialised.
    bool serialises = java_names_is_lambda(inspection->loaded->name) && bytes_equal(method->name, "writeReplace");
    for (uint32_t i = 0; i < code.count && !serialises; i++)
        if (makes_array(code.instructions[i].opcode))
            inspection->missed = "arrays";
    if (inspect_calls(inspection, &code) && inspection->pass == PASS_GATHER && inspection->loaded->loader)
        note(&inspection->notes->implemented, key_of(arena, method->name, method->descriptor));
}

static void inspect_method(struct inspection *inspection, jmethodID id) {
    jvmtiEnv *jvmti = jvm.jvmti;
    char *name = NULL;
    char *descriptor = NULL;
    jint length = 0;
    unsigned char *bytecode = NULL;
    if ((*jvmti)->GetMethodName(jvmti, id, &name, &descriptor, NULL) == JVMTI_ERROR_NONE &&
        strcmp(name, "<clinit>") != 0 && (*jvmti)->GetBytecodes(jvmti, id, &length, &bytecode) == JVMTI_ERROR_NONE)
        inspect_code(inspection, &(struct member){.name = bytes_of(name), .descriptor = bytes_of(descriptor)},
                     (struct bytes){bytecode, (size_t)length});
    jvm_free(bytecode);
    jvm_free(descriptor);
    jvm_free(name);
}

static void list_missed(const struct inspection *inspection) {
    char *reason = NULL;
    if (asprintf(&reason,
                 "it was loaded before jtally and cannot be rewritten, so the %s%s that it makes are not counted",
                 strchr(inspection->missed, '.') ? "objects of " : "", inspection->missed) < 0)
        return;
    uncounted_add(java_names_type(inspection->loaded->arena, inspection->options, inspection->loaded->name, false),
                  reason);
    free(reason);
}

static bool has_probes(const struct pool *pool) {
    return memmem(pool->original.data, pool->original.length, REWRITE_PROBE_CLASS, strlen(REWRITE_PROBE_CLASS)) != NULL;
}

static void inspect_class(JNIEnv *jni, const struct loaded_class *loaded, void *context) {
    (void)jni;
    struct inspection inspection = *(const struct inspection *)context;
    if (!is_hidden(loaded->name))
        return;
    inspection.loaded = loaded;
    // Until JDK 17, other anonymous classes may hold live objects as constants, and HotSpot cannot write such a pool.
    bool has_pool = (jvm.release >= 17 || java_names_is_lambda(loaded->name)) &&
                    loaded_classes_read_pool(loaded->type, loaded->arena, &inspection.file.pool);
    jint count = 0;
    jmethodID *methods = NULL;
    if (!has_pool || !has_probes(&inspection.file.pool))
        (*jvm.jvmti)->GetClassMethods(jvm.jvmti, loaded->type, &count, &methods);
    for (jint i = 0; i < count; i++)
        inspect_method(&inspection, methods[i]);
    jvm_free((void *)methods);
    if (inspection.pass == PASS_LIST && inspection.missed)
        list_missed(&inspection);
    class_release(&inspection.file);
}

// A constructor can count only if it can be rewritten itself.
static void refuse_if_unfit(JNIEnv *jni, const struct loaded_class *loaded, void *context) {
    (void)jni;
    struct noted_name *noted = find(((struct scan_notes *)context)->constructed, loaded->name);
    if (!noted)
        return;
    jint minor = 0;
    jint major = 0;
    jboolean modifiable = JNI_FALSE;
    (*jvm.jvmti)->GetClassVersionNumbers(jvm.jvmti, loaded->type, &minor, &major);
    (*jvm.jvmti)->IsModifiableClass(jvm.jvmti, loaded->type, &modifiable);
    noted->refused |= major < ANNOUNCEMENTS_OLDEST_VERSION || !modifiable;
}

void unrewritable_scan(JNIEnv *jni, const struct options *options, bool retransforms) {
    struct scan_notes *earlier = atomic_exchange(&published, NULL);
    if (earlier && !context_is_in_use()) {
        TABLE_FREE(earlier->constructed);
        TABLE_FREE(earlier->implemented);
        free(earlier);
    }
    (*jvm.jvmti)->AddCapabilities(jvm.jvmti, &(jvmtiCapabilities){.can_get_bytecodes = 1, .can_get_constant_pool = 1});
    // Unless all code that constructs is rewritten now, some that counts would not announce, and some is not to count.
    bool can_count = retransforms && probe_traits.meets_old_code && options->reflect && rules_rewrites_all(options);
    struct scan_notes *notes = can_count ? calloc(1, sizeof *notes) : NULL;
    if (!notes)
        return;
    loaded_classes_visit(jni, inspect_class, &(struct inspection){.options = options, .notes = notes});
    loaded_classes_visit(jni, refuse_if_unfit, notes);
    published = notes;
}

void unrewritable_list_missed(JNIEnv *jni, const struct options *options) {
    if (rules_rewrites_all(options))
        loaded_classes_visit(jni, inspect_class,
                             &(struct inspection){.options = options, .notes = published, .pass = PASS_LIST});
}
