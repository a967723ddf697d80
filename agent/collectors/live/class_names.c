#include "agent/collectors/live/class_names.h"

#include "agent/base/context.h"
#include "agent/frames/current_stack.h"
#include "agent/frames/java_names.h"
#include "agent/jvm/hotspot.h"
#include "runtime/base/array.h"
#include "runtime/base/interned.h"
#include "runtime/model/row_key.h"

#include <stdlib.h>

enum {
    MOST_METHODS = 1 << 16,
    NOT_A_REFERENCE = -1,
};

struct named_class {
    jweak handle;
    bool primitive_array, unloadable;
    bool reference; // it extends java.lang.ref.Reference
    const char *name;
    // By the index that a walk gives. Those of interfaces are NULL.
    const char **fields;
    size_t field_count;
    int32_t referent; // one more than the index of that field; 0 until the fields are known
};

struct class_names {
    JNIEnv *jni;
    jvmtiEnv *jvmti;
    const struct options *options;
    struct arena arena;
    struct interned *texts;
    struct named_class *classes; // by number
    size_t class_count;
    size_t method_count;
    jmethodID methods[MOST_METHODS];
};

static const char *keep(struct class_names *names, const char *text) {
    const char *kept = text ? interned_add(&names->texts, text) : NULL;
    return kept ? kept : SNAPSHOT_UNKNOWN;
}

// The JDK's own three loaders stay for good.
static bool is_unloadable(const struct class_names *names, jclass type) {
    static const char *const lasting[][2] = {
        {"Lsun/misc/Launcher$AppClassLoader;", "Ljdk/internal/loader/ClassLoaders$AppClassLoader;"},
        {"Lsun/misc/Launcher$ExtClassLoader;", "Ljdk/internal/loader/ClassLoaders$PlatformClassLoader;"},
    };
    jobject loader = NULL;
    (*names->jvmti)->GetClassLoader(names->jvmti, type, &loader);
    bool unloadable = loader != NULL;
    for (size_t i = 0; unloadable && i < sizeof lasting / sizeof *lasting; i++)
        unloadable = !jvm_is_of_class(names->jni, loader, lasting[i][jvm.release > 8]);
    (*names->jni)->DeleteLocalRef(names->jni, loader);
    return unloadable;
}

static bool add_class(struct class_names *names, struct heap_graph *graph, jclass type, jclass reference_class) {
    JNIEnv *jni = names->jni;
    char *signature = NULL;
    (*names->jvmti)->GetClassSignature(names->jvmti, type, &signature, NULL);
    names->classes[names->class_count++] = (struct named_class){
        .handle = (*jni)->NewWeakGlobalRef(jni, type),
        .primitive_array = signature && signature[0] == '[' && strlen(signature) == 2,
        .unloadable = is_unloadable(names, type),
        .reference = (*jni)->IsAssignableFrom(jni, type, reference_class),
    };
    jvm_free(signature);
    uint32_t number = heap_graph_add_object(graph, 0);
    return !jvm_threw(jni) && number && (*names->jvmti)->SetTag(names->jvmti, type, number) == JVMTI_ERROR_NONE;
}

struct class_names *class_names_new(JNIEnv *jni, jvmtiEnv *jvmti, const struct options *options,
                                    struct heap_graph *graph) {
    jclass reference_class = hotspot_find_class(jni, "java/lang/ref/Reference", NULL);
    struct class_names *names = jvm_threw(jni) ? NULL : calloc(1, sizeof *names);
    jint count = 0;
    jclass *loaded = NULL;
    if (!names || (*jvmti)->GetLoadedClasses(jvmti, &count, &loaded) != JVMTI_ERROR_NONE) {
        free(names);
        return NULL;
    }
    jvm_expect_references(jni, count);
    names->jni = jni;
    names->jvmti = jvmti;
    names->options = options;
    names->classes = calloc((size_t)count + 1, sizeof *names->classes);
    bool added = names->classes != NULL;
    names->class_count = added;
    // A reference that was left would be a root in the walk.
    for (jint i = 0; i < count; i++) {
        added = added && add_class(names, graph, loaded[i], reference_class);
        (*jni)->DeleteLocalRef(jni, loaded[i]);
    }
    jvm_free((void *)loaded);
    if (added)
        return names;
    class_names_free(names);
    return NULL;
}

void class_names_free(struct class_names *names) {
    if (!names)
        return;
    for (size_t i = 0; i < names->class_count; i++) {
        if (names->classes[i].handle)
            (*names->jni)->DeleteWeakGlobalRef(names->jni, names->classes[i].handle);
        free((void *)names->classes[i].fields);
    }
    free(names->classes);
    interned_free(&names->texts);
    arena_release(&names->arena);
    free(names);
}

bool class_names_is_primitive_array(const struct class_names *names, uint32_t type) {
    return type < names->class_count && names->classes[type].primitive_array;
}

bool class_names_is_unloadable(const struct class_names *names, uint32_t type) {
    return type < names->class_count && names->classes[type].unloadable;
}

uint32_t class_names_add_method(struct class_names *names, jmethodID method) {
    // An id is an address before JDK 26, and a serial number since.
    for (size_t probes = 0, i = (uintptr_t)method * 0x9E3779B97F4A7C15U >> 32; probes < MOST_METHODS; probes++, i++) {
        jmethodID *known = &names->methods[i % MOST_METHODS];
        if (!*known && names->method_count < MOST_METHODS / 2) {
            *known = method;
            names->method_count++;
        }
        if (!*known || *known == method)
            return *known ? i % MOST_METHODS : MOST_METHODS;
    }
    return MOST_METHODS;
}

static const char *name_of(struct class_names *names, jclass type) {
    char *signature = NULL;
    (*names->jvmti)->GetClassSignature(names->jvmti, type, &signature, NULL);
    const char *name =
        signature ? java_names_type(&names->arena, names->options, java_names_of_signature(signature), false) : NULL;
    jvm_free(signature);
    return keep(names, name);
}

static const char *name_type(void *context, uint32_t number) {
    struct class_names *names = context;
    if (number == 0 || number >= names->class_count)
        return SNAPSHOT_UNKNOWN;
    struct named_class *named = &names->classes[number];
    if (!named->name)
        named->name = name_of(names, named->handle);
    return named->name;
}

// Appends the fields that `owner` declares: by name, or as NULL if only their number matters.
static void add_declared(struct class_names *names, struct named_class *named, jclass owner, bool by_name) {
    jint count = 0;
    jfieldID *ids = NULL;
    if ((*names->jvmti)->GetClassFields(names->jvmti, owner, &count, &ids) != JVMTI_ERROR_NONE)
        return;
    size_t first = named->field_count;
    bool has_room = ARRAY_RESIZE(named->fields, named->field_count, first + (size_t)count);
    const char *owner_name = by_name ? name_of(names, owner) : NULL;
    for (jint i = 0; has_room && i < count; i++) {
        char *field = NULL, *text = NULL;
        if (by_name)
            (*names->jvmti)->GetFieldName(names->jvmti, owner, ids[i], &field, NULL, NULL);
        const char *plain = field ? bytes_to_utf8(&names->arena, bytes_of(field)) : NULL;
        if (plain && asprintf(&text, "%s.%s", owner_name, plain) < 0)
            text = NULL;
        named->fields[first + (size_t)i] = text ? keep(names, text) : NULL;
        free(text);
        jvm_free(field);
    }
    jvm_free((void *)ids);
}

// `seen` has a mark for each class, since an interface counts once however often it is inherited.
static void add_interfaces(struct class_names *names, struct named_class *named, jclass type, bool *seen) {
    jint count = 0;
    jclass *interfaces = NULL;
    if ((*names->jvmti)->GetImplementedInterfaces(names->jvmti, type, &count, &interfaces) != JVMTI_ERROR_NONE)
        return;
    jvm_expect_references(names->jni, count);
    for (jint i = 0; i < count; i++) {
        jlong tag = 0;
        (*names->jvmti)->GetTag(names->jvmti, interfaces[i], &tag);
        uint32_t number = (uint32_t)tag; // the walk keeps a mark in the upper half
        if (number < names->class_count && !seen[number]) {
            seen[number] = true;
            add_declared(names, named, interfaces[i], false);
            add_interfaces(names, named, interfaces[i], seen);
        }
        (*names->jni)->DeleteLocalRef(names->jni, interfaces[i]);
    }
    jvm_free((void *)interfaces);
}

// JVMTI numbers the fields of all the interfaces first, and then those of each class from Object down.
static void add_lineage(struct class_names *names, struct named_class *named, jclass type, bool *seen) {
    add_interfaces(names, named, type, seen);
    jclass parent = (*names->jni)->GetSuperclass(names->jni, type);
    if (parent) {
        jvm_expect_references(names->jni, 1);
        add_lineage(names, named, parent, seen);
        (*names->jni)->DeleteLocalRef(names->jni, parent);
    }
    add_declared(names, named, type, true);
}

static const struct named_class *with_fields(struct class_names *names, uint32_t number) {
    struct named_class *named = &names->classes[number < names->class_count ? number : 0];
    if (named->referent || !named->handle)
        return named;
    named->referent = NOT_A_REFERENCE;
    bool *seen = calloc(names->class_count, sizeof *seen);
    jclass type = (*names->jni)->NewLocalRef(names->jni, named->handle);
    if (seen && type)
        add_lineage(names, named, type, seen);
    (*names->jni)->DeleteLocalRef(names->jni, type);
    free(seen);
    for (size_t i = 0; named->reference && i < named->field_count; i++)
        if (named->fields[i] && strcmp(named->fields[i], "java.lang.ref.Reference.referent") == 0)
            named->referent = (int32_t)i + 1;
    return named;
}

static const char *name_field(void *context, uint32_t type, uint32_t field) {
    const struct named_class *named = with_fields(context, type);
    return field < named->field_count && named->fields[field] ? named->fields[field] : SNAPSHOT_UNKNOWN;
}

static bool is_weak(void *context, uint32_t type, uint32_t field) {
    struct class_names *names = context;
    return type < names->class_count && names->classes[type].reference &&
           with_fields(names, type)->referent == (int32_t)field + 1;
}

static const char *name_method(void *context, uint32_t number) {
    struct class_names *names = context;
    struct java_frame frame = {0};
    bool described =
        number < MOST_METHODS &&
        current_stack_describe(names->jni, &names->arena, (jvmtiFrameInfo){names->methods[number], 0}, &frame);
    (*names->jni)->DeleteLocalRef(names->jni, frame.loader);
    return keep(names, described ? java_names_method(&names->arena, names->options, &frame.method) : NULL);
}

struct heap_namer class_names_namer(struct class_names *names) {
    return (struct heap_namer){name_type, name_field, name_method, is_weak, names};
}
