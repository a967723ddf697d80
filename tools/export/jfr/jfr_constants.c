#include "tools/export/jfr/jfr_constants.h"

#include "runtime/base/tables.h"
#include "tools/base/cli.h"

#define ALL_THREADS "<all threads>"

// The class of a frame that is no method, such as `<garbage collector>`.
#define NO_CLASS "jtally"

// A profile holds no signatures, and a reader needs one.
#define ANY_DESCRIPTOR "()V"

// Found by the bytes that stand for it in the file.
struct jfr_constant {
    uint64_t key;
    UT_hash_handle hh;
    unsigned char bytes[];
};

struct jfr_method {
    const char *name; // interned
    uint64_t key;
    UT_hash_handle hh;
};

// Takes the value from `scratch`, so the constants that it refers to must be added before it is begun.
static uint64_t add_constant(struct jfr_constants *constants, enum jfr_type type) {
    struct jfr_bytes *value = &constants->scratch;
    struct jfr_constant *constant;
    HASH_FIND(hh, constants->pools[type], value->data, value->size, constant);
    if (!constant && (constant = malloc(sizeof *constant + value->size))) {
        constant->key = HASH_COUNT(constants->pools[type]) + 1;
        memcpy(constant->bytes, value->data, value->size);
        TABLE_ADD(constants->pools[type], constant->bytes, value->size, constant);
    }
    cli_need_memory(constant);
    value->size = 0;
    return constant->key;
}

uint64_t jfr_constants_text(struct jfr_constants *constants, enum jfr_type type, const char *text) {
    jfr_bytes_string(&constants->scratch, text);
    return add_constant(constants, type);
}

// Only the name is kept here. A profile has no thread ids, so write_thread makes them from the key.
uint64_t jfr_constants_thread(struct jfr_constants *constants, const struct row_key *key) {
    char *name;
    cli_need_memory(asprintf(&name, "%s%s%s", key->process ? key->process : "", key->process ? " " : "",
                             key->thread ? key->thread : ALL_THREADS) >= 0);
    uint64_t thread = jfr_constants_text(constants, JFR_THREAD, name);
    free(name);
    return thread;
}

// As in the JDK, an array has the package of its elements, and a class in no package has none.
static uint64_t add_package(struct jfr_constants *constants, char *class_name) {
    char *start = class_name + strspn(class_name, "["), *end = strrchr(start, '/');
    if (!end)
        return 0;
    *end = '\0';
    const uint64_t name = jfr_constants_text(constants, JFR_SYMBOL, start + (start > class_name)), exported = true;
    *end = '/';
    JFR_BYTES_NUMBERS(&constants->scratch, name, exported);
    return add_constant(constants, JFR_PACKAGE);
}

static uint64_t add_class(struct jfr_constants *constants, char *name, bool is_users) {
    for (char *dot = name; (dot = strchr(dot, '.'));)
        *dot = '/';
    // Viewers take whatever the bootstrap loader did not load for the application.
    uint64_t loader_name = jfr_constants_text(constants, JFR_SYMBOL, is_users ? "app" : "bootstrap");
    const uint64_t loader_type = 0, modifiers = 0;
    JFR_BYTES_NUMBERS(&constants->scratch, loader_type, loader_name);
    uint64_t loader = add_constant(constants, JFR_CLASS_LOADER);
    uint64_t symbol = jfr_constants_text(constants, JFR_SYMBOL, name);
    uint64_t package = add_package(constants, name);
    JFR_BYTES_NUMBERS(&constants->scratch, loader, symbol, package, modifiers);
    return add_constant(constants, JFR_CLASS);
}

static char primitive_letter(const char *name, size_t length) {
    static const char *const names[] = {"boolean", "byte", "char", "short", "int", "long", "float", "double"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (strlen(names[i]) == length && memcmp(names[i], name, length) == 0)
            return "ZBCSIJFD"[i];
    }
    return 0;
}

// An array's name is its descriptor: `[[I` for `int[][]`.
uint64_t jfr_constants_class(struct jfr_constants *constants, const char *type) {
    size_t length = strlen(type), dimensions = 0;
    char *name = calloc(length + sizeof "L;", 1);
    cli_need_memory(name);
    for (; length > 2 && memcmp(type + length - 2, "[]", 2) == 0; length -= 2)
        name[dimensions++] = '[';
    if (dimensions && primitive_letter(type, length))
        name[dimensions] = primitive_letter(type, length);
    else
        sprintf(name + dimensions, dimensions ? "L%.*s;" : "%.*s", (int)length, type);
    uint64_t key = add_class(constants, name, false);
    free(name);
    return key;
}

static uint64_t add_method(struct jfr_constants *constants, const char *method) {
    const struct known_location *known;
    HASH_FIND_PTR(constants->snapshot->known, &method, known);
    char *text = strndup(method, strcspn(method, "("));
    cli_need_memory(text);
    char no_class[] = NO_CLASS;
    char *dot = *text == '<' ? NULL : strrchr(text, '.');
    if (dot)
        *dot = '\0';
    uint64_t owner = add_class(constants, dot ? text : no_class, known != NULL);
    uint64_t name = jfr_constants_text(constants, JFR_SYMBOL, dot ? dot + 1 : text);
    uint64_t descriptor = jfr_constants_text(constants, JFR_SYMBOL, ANY_DESCRIPTOR);
    free(text);
    const uint64_t modifiers = 0, hidden = false;
    JFR_BYTES_NUMBERS(&constants->scratch, owner, name, descriptor, modifiers, hidden);
    return add_constant(constants, JFR_METHOD);
}

static uint64_t method_key(struct jfr_constants *constants, const char *name) {
    struct jfr_method *method;
    HASH_FIND_PTR(constants->methods, &name, method);
    if (!method && (method = malloc(sizeof *method))) {
        *method = (struct jfr_method){.name = name, .key = add_method(constants, name)};
        TABLE_ADD(constants->methods, &method->name, sizeof name, method);
    }
    cli_need_memory(method);
    return method->key;
}

uint64_t jfr_constants_stack(struct jfr_constants *constants, const struct call_path *path) {
    // How a frame ran is not known, and viewers accept only the JVM's own four kinds.
    uint64_t kind = jfr_constants_text(constants, JFR_FRAME_TYPE, "JIT compiled");
    for (size_t i = 0; i < path->depth; i++)
        method_key(constants, path->frames[i].method);
    // Viewers take a truncated stack for a depth that was set too low, which one that was never sampled is not.
    const uint64_t truncated = false, no_line = UINT32_MAX, bytecode_index = 0;
    JFR_BYTES_NUMBERS(&constants->scratch, truncated, path->depth);
    for (const struct place *frame = path->frames + path->depth; frame-- > path->frames;) {
        uint64_t method = method_key(constants, frame->method);
        JFR_BYTES_NUMBERS(&constants->scratch, method, frame->line ? frame->line : no_line, bytecode_index, kind);
    }
    return add_constant(constants, JFR_STACK_TRACE);
}

// Its number stands for its address, which tells one object from another.
uint64_t jfr_constants_old_object(struct jfr_constants *constants, const char *type, const char *description) {
    uint64_t class = jfr_constants_class(constants, type);
    JFR_BYTES_NUMBERS(&constants->scratch, HASH_COUNT(constants->pools[JFR_OLD_OBJECT]) + 1, class);
    jfr_bytes_string(&constants->scratch, description);
    return add_constant(constants, JFR_OLD_OBJECT);
}

// A name and an id for the operating system, and the same for Java.
static void write_thread(struct jfr_bytes *record, const struct jfr_constant *thread) {
    for (int i = 0; i < 2; i++) {
        jfr_bytes_append(record, thread->bytes, thread->hh.keylen);
        jfr_bytes_number(record, thread->key);
    }
}

static void write_pool(struct jfr_bytes *record, enum jfr_type type, const struct jfr_constant *pool) {
    JFR_BYTES_NUMBERS(record, type, HASH_COUNT(pool));
    for (const struct jfr_constant *constant = pool; constant; constant = constant->hh.next) {
        jfr_bytes_number(record, constant->key);
        if (type == JFR_THREAD)
            write_thread(record, constant);
        else
            jfr_bytes_append(record, constant->bytes, constant->hh.keylen);
    }
}

// The JDK's reader rejects an empty pool.
void jfr_constants_finish(struct jfr_constants *constants, struct jfr_bytes *chunk) {
    struct jfr_bytes *record = &constants->scratch;
    uint64_t pools = 0;
    for (enum jfr_type type = 0; type < JFR_TYPES; type++)
        pools += constants->pools[type] != NULL;
    const uint64_t time = 0, duration = 0, previous_checkpoint = 0, kind = 1;
    JFR_BYTES_NUMBERS(record, JFR_CHECKPOINT, time, duration, previous_checkpoint, kind, pools);
    for (enum jfr_type type = 0; type < JFR_TYPES; type++) {
        if (constants->pools[type])
            write_pool(record, type, constants->pools[type]);
        TABLE_FREE(constants->pools[type]);
    }
    jfr_bytes_record(chunk, record);
    TABLE_FREE(constants->methods);
    free(record->data);
}
