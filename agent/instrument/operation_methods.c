#include "agent/instrument/operation_methods.h"

#include "agent/instrument/uncounted.h"
#include "classfile/instrument/operation_probes.h"
#include "classfile/instrument/policy.h"
#include "classfile/instrument/progress_probe.h"
#include "runtime/base/nearest.h"

#include <pthread.h>
#include <stdlib.h>

#define VIRTUAL_THREAD "java.lang.VirtualThread"

enum {
    MOST_TYPING_ERRORS = 2
};

// A class can load more than once, in several versions. The greatest outcome is the one to report.
enum outcome {
    CLASS_NOT_SEEN,
    METHOD_NOT_FOUND,
    PROBES_ADDED,
    PROBES_MISSING,
};

// No other lock is taken under this one.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct named_operation {
    char *name;
    enum outcome outcome;
    char *remark; // may be NULL
} operations[OPERATION_METHODS_MOST];
static int operation_count;

// A nested class may be typed with a dot, as in source code.
static bool is_same_name(const char *typed, const char *name, size_t length) {
    for (size_t i = 0; i < length; i++)
        if (!name[i] || (typed[i] != name[i] && !(typed[i] == '.' && name[i] == '$')))
            return false;
    return !name[length];
}

static bool is_in_class(const char *operation, const char *class_name) {
    return is_same_name(operation, class_name, (size_t)(strrchr(operation, '.') - operation));
}

int operation_methods_number(const char *name) {
    pthread_mutex_lock(&lock);
    int number = 0;
    while (number < operation_count && strcmp(operations[number].name, name) != 0)
        number++;
    if (number == operation_count && number < OPERATION_METHODS_MOST && (operations[number].name = strdup(name)))
        operation_count++;
    number = number < operation_count ? number : -1;
    pthread_mutex_unlock(&lock);
    return number;
}

bool operation_methods_concern(const struct options *options, const char *class_name) {
    for (size_t i = 0; i < options->operation.count; i++)
        if (is_in_class(options->operation.items[i], class_name))
            return true;
    return options->operation.count && !*options->causal && options->count == COUNT_OBJECTS &&
           strcmp(class_name, VIRTUAL_THREAD) == 0;
}

static void record(int number, enum outcome outcome, const char *remark) {
    struct named_operation *operation = &operations[number];
    pthread_mutex_lock(&lock);
    if (outcome > operation->outcome) {
        operation->outcome = outcome;
        free(operation->remark);
        operation->remark = remark ? strdup(remark) : NULL;
    }
    pthread_mutex_unlock(&lock);
}

static void record_absence(int number, const struct nearest *nearest) {
    struct problem remark;
    if (nearest->best && strcmp(nearest->best, nearest->word) == 0)
        problem_set(&remark, "matches no method with code: name a class that implements it.");
    else if (nearest->best && nearest->distance <= MOST_TYPING_ERRORS)
        problem_set(&remark, "matches no method. Did you mean %s?", nearest->best);
    else
        problem_set(&remark, "matches no method. If its class inherits the method, name the class that declares it.");
    record(number, METHOD_NOT_FOUND, remark.text);
}

// Overloads are one operation. A bridge only passes its call on to one of them.
static bool enclose_methods(struct class_file *file, const char *operation, int number, const char *probe_class) {
    struct nearest nearest = {.word = strrchr(operation, '.') + 1};
    bool changed = false;
    for (struct method *method = file->methods; method < file->methods + file->method_count; method++) {
        const char *name = method->access & ACCESS_BRIDGE ? NULL : bytes_to_utf8(&file->arena, method->name);
        if (name)
            nearest_offer(&nearest, name);
        if (!name || strcmp(name, nearest.word) != 0 || !method->code.data || method->new_code.data)
            continue;
        struct problem remark;
        if (operation_probes_enclose(file, method, (uint16_t)number, probe_class) == CLASS_OK) {
            changed = true;
            problem_set(&remark, "is part of the JDK, so its calls are not counted where the JIT replaces it.");
            record(number, PROBES_ADDED, bytes_start_with(file->name, "java/") ? remark.text : NULL);
        } else {
            problem_set(&remark, "is not counted in %s.", class_error_text(file));
            record(number, PROBES_MISSING, remark.text);
        }
    }
    record_absence(number, &nearest);
    return changed;
}

static bool add_probes(const struct options *options, const char *class_name, struct class_file *file) {
    if (strcmp(class_name, VIRTUAL_THREAD) == 0) {
        bool followed = operation_probes_follow_mounts(file) == CLASS_OK;
        if (!followed)
            uncounted_add_harmless("<operations on virtual threads>", "their figures may be wrong with this JDK");
        return followed;
    }
    bool changed = false;
    for (size_t i = 0; i < options->operation.count; i++) {
        const char *operation = options->operation.items[i];
        int number = is_in_class(operation, class_name) ? operation_methods_number(operation) : -1;
        changed |= number >= 0 && enclose_methods(file, operation, number,
                                                  *options->causal ? PROGRESS_PROBE_CLASS : REWRITE_PROBE_CLASS);
    }
    return changed;
}

struct bytes operation_methods_add_probes(const struct options *options, const char *class_name, struct bytes source,
                                          struct arena *arena) {
    struct class_file file;
    struct bytes result = {0};
    bool parsed = class_parse(&file, source) == CLASS_OK;
    bool changed = parsed && add_probes(options, class_name, &file);
    uint8_t *out = changed ? arena_alloc(arena, class_size(&file)) : NULL;
    if (out) {
        class_write(&file, out);
        result = (struct bytes){out, class_size(&file)};
    } else if (changed || !parsed) {
        uncounted_add_harmless(class_name, "memory ran out, so its operations are not counted");
    }
    class_release(&file);
    return result;
}

bool operation_methods_remark(const char *name, struct problem *remark) {
    int number = operation_methods_number(name);
    const char *text = "is not counted: this JVM has had too many different operations.";
    pthread_mutex_lock(&lock);
    if (number >= 0 && operations[number].outcome == CLASS_NOT_SEEN)
        text = "matches no method so far: no class of that name has been loaded. Give the class with its package.";
    else if (number >= 0)
        text = operations[number].remark;
    if (text)
        problem_set(remark, "The operation %.200s %s", name, text);
    pthread_mutex_unlock(&lock);
    return text != NULL;
}

bool operation_methods_is_missing(const char *name) {
    int number = operation_methods_number(name);
    pthread_mutex_lock(&lock);
    bool missing = number < 0 || operations[number].outcome == METHOD_NOT_FOUND;
    pthread_mutex_unlock(&lock);
    return missing;
}

void operation_methods_reset(void) {
    pthread_mutex_lock(&lock);
    for (struct named_operation *operation = operations; operation < operations + operation_count; operation++) {
        free(operation->remark);
        *operation = (struct named_operation){.name = operation->name};
    }
    pthread_mutex_unlock(&lock);
}
