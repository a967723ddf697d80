#include "tools/jars/jvm.h"

#include "classfile/format/class.h"
#include "runtime/base/tables.h"
#include "tools/base/cli.h"

#include <dlfcn.h>
#include <jvmti.h>
#include <stdlib.h>

enum {
    CLASSES_PER_LOADER = 4000, // then a new one, so that the JVM can unload them
    LOCAL_REFERENCES = 16,
};

#define LOAD_CLASS "loadClass"
#define LOAD_CLASS_DESCRIPTOR "(Ljava/lang/String;)Ljava/lang/Class;"

// A process has one JVM, and a native method takes no context.
static struct {
    JNIEnv *jni;
    jvmtiEnv *jvmti;
    const struct spool *spool;
    enum spool_side side;
    const struct spooled **by_name;
    const struct spooled *linking;
    jclass class_class, base_loader, spool_loader;
    jmethodID construct_loader, load_class, for_name, public_fields, to_string;
    jobject loader;
    size_t loader_uses;
} jvm;

static int compare_keys(const struct spooled *spooled, const char *name, size_t container) {
    int order = strcmp(spooled->name, name);
    return order ? order : TABLE_ORDER(spooled->container, container);
}

static int compare_classes(const void *left_slot, const void *right_slot) {
    const struct spooled *left = *(const struct spooled *const *)left_slot;
    const struct spooled *right = *(const struct spooled *const *)right_slot;
    int order = compare_keys(left, right->name, right->container);
    return order ? order : TABLE_ORDER(left, right);
}

// The first class of this name in this container or a later one.
static const struct spooled *find_from(const char *name, size_t container) {
    size_t low = 0;
    for (size_t high = jvm.spool->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (compare_keys(jvm.by_name[middle], name, container) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low < jvm.spool->count && strcmp(jvm.by_name[low]->name, name) == 0 ? jvm.by_name[low] : NULL;
}

static const struct spooled *find_class(const char *name) {
    if (strncmp(name, "java/", strlen("java/")) == 0)
        return NULL;
    if (strcmp(name, jvm.linking->name) == 0)
        return jvm.linking;
    const struct spooled *near = find_from(name, jvm.linking->container);
    return near && near->container == jvm.linking->container ? near : find_from(name, 0);
}

static char *with_separator(const char *name, char from, char to) {
    char *copy = strdup(name);
    cli_need_memory(copy);
    for (char *at = copy; (at = strchr(at, from));)
        *at = to;
    return copy;
}

static jclass JNICALL load_class(JNIEnv *jni, jobject loader, jstring java_name) {
    const char *dotted = (*jni)->GetStringUTFChars(jni, java_name, NULL);
    if (!dotted)
        return NULL;
    char *name = with_separator(dotted, '.', '/');
    (*jni)->ReleaseStringUTFChars(jni, java_name, dotted);
    const struct spooled *found = find_class(name);
    free(name);
    if (!found)
        return (*jni)->CallNonvirtualObjectMethod(jni, loader, jvm.base_loader, jvm.load_class, java_name);
    struct bytes bytes = spool_bytes(jvm.spool, found, jvm.side);
    return (*jni)->DefineClass(jni, found->name, loader, (const jbyte *)bytes.data, (jsize)bytes.length);
}

// class SpoolLoader extends ClassLoader { public native Class loadClass(String name); }
static jclass define_loader_class(JNIEnv *jni) {
    struct arena arena = {0};
    struct pool pool;
    cli_need_memory(pool_parse(&pool, &arena, &(struct cursor){.source = {(const uint8_t *)"\0\1", 2}}));
    const uint16_t body[] = {
        ACCESS_PUBLIC,
        pool_add_class(&pool, bytes_of("SpoolLoader")),
        pool_add_class(&pool, bytes_of("java/lang/ClassLoader")),
        0, // interfaces
        0, // fields
        1, // methods
        ACCESS_PUBLIC | ACCESS_NATIVE,
        pool_add_utf8(&pool, bytes_of(LOAD_CLASS)),
        pool_add_utf8(&pool, bytes_of(LOAD_CLASS_DESCRIPTOR)),
        0, // attributes of the method
        0, // and of the class
    };
    struct buffer out = {.arena = &arena};
    buffer_u4(&out, 0xCAFEBABE);
    buffer_u4(&out, 52); // Java 8
    buffer_u2(&out, pool.count);
    buffer_append(&out, buffer_bytes(&pool.appended));
    for (size_t i = 0; i < sizeof body / sizeof *body; i++)
        buffer_u2(&out, body[i]);
    cli_need_memory(!out.failed && !pool.out_of_memory);
    jclass defined = (*jni)->DefineClass(jni, NULL, NULL, (const jbyte *)out.data, (jsize)out.length);
    arena_release(&arena);
    JNINativeMethod native = {LOAD_CLASS, LOAD_CLASS_DESCRIPTOR, (void *)load_class};
    return defined && (*jni)->RegisterNatives(jni, defined, &native, 1) == JNI_OK ? defined : NULL;
}

static bool find_members(JNIEnv *jni) {
    jvm.spool_loader = define_loader_class(jni);
    if (!jvm.spool_loader)
        return false;
    jvm.base_loader = (*jni)->NewGlobalRef(jni, (*jni)->GetSuperclass(jni, jvm.spool_loader));
    jvm.class_class = (*jni)->GetObjectClass(jni, jvm.base_loader);
    jvm.construct_loader = (*jni)->GetMethodID(jni, jvm.base_loader, "<init>", "()V");
    jvm.load_class = (*jni)->GetMethodID(jni, jvm.base_loader, LOAD_CLASS, LOAD_CLASS_DESCRIPTOR);
    jvm.to_string =
        (*jni)->GetMethodID(jni, (*jni)->FindClass(jni, "java/lang/Throwable"), "toString", "()Ljava/lang/String;");
    jvm.for_name = (*jni)->GetStaticMethodID(jni, jvm.class_class, "forName",
                                             "(Ljava/lang/String;ZLjava/lang/ClassLoader;)Ljava/lang/Class;");
    jvm.public_fields =
        (*jni)->GetMethodID(jni, jvm.class_class, "getDeclaredFields0", "(Z)[Ljava/lang/reflect/Field;");
    return !(*jni)->ExceptionCheck(jni);
}

bool jvm_start(const char *library, const struct spool *spool, enum spool_side side, struct problem *problem) {
    jvm.spool = spool;
    jvm.side = side;
    jvm.by_name = calloc(spool->count + 1, sizeof *jvm.by_name);
    cli_need_memory(jvm.by_name);
    for (size_t i = 0; i < spool->count; i++)
        jvm.by_name[i] = &spool->classes[i];
    qsort(jvm.by_name, spool->count, sizeof *jvm.by_name, compare_classes);

    void *handle = dlopen(library, RTLD_NOW | RTLD_GLOBAL);
    jint(JNICALL * create)(JavaVM **, void **, void *) = handle ? dlsym(handle, "JNI_CreateJavaVM") : NULL;
    if (!create)
        return problem_set(problem, "%s", dlerror());
    JavaVMOption options[] = {
        {.optionString = "-Djava.class.path=/dev/null"},
        {.optionString = "-Xint"},
        {.optionString = "-Xrs"},
        {.optionString = "-Xmx256m"},
        {.optionString = "-XX:CompressedClassSpaceSize=256m"},
        {.optionString = "-XX:+UseSerialGC"},
        {.optionString = "-XX:-UsePerfData"},
        {.optionString = "-XX:+SuppressFatalErrorMessage"}, // no crash file
    };
    JavaVMInitArgs arguments = {JNI_VERSION_1_8, sizeof options / sizeof *options, options, JNI_TRUE};
    JavaVM *machine;
    if (create(&machine, (void **)&jvm.jni, &arguments) != JNI_OK ||
        (*machine)->GetEnv(machine, (void **)&jvm.jvmti, JVMTI_VERSION_1_2) != JNI_OK || !find_members(jvm.jni))
        return problem_set(problem, "the JVM in %s did not start, or is not HotSpot", library);
    return true;
}

// Keeps the error and its location on one line, without the dumps of frames and bytecode that follow.
static void describe_exception(JNIEnv *jni, struct problem *problem) {
    jthrowable thrown = (*jni)->ExceptionOccurred(jni);
    (*jni)->ExceptionClear(jni);
    jstring message = thrown ? (*jni)->CallObjectMethod(jni, thrown, jvm.to_string) : NULL;
    const char *modified = message ? (*jni)->GetStringUTFChars(jni, message, NULL) : NULL;
    struct arena arena = {0};
    const char *text = modified ? bytes_to_utf8(&arena, bytes_of(modified)) : "an unknown error";
    cli_need_memory(text);
    const char *heading = "\n  Location:\n    ";
    const char *location = strstr(text, heading);
    location = location ? location + strlen(heading) : "";
    problem_set(problem, "%.*s%s%.*s", (int)strcspn(text, "\n"), text, *location ? " at " : "",
                (int)strcspn(location, "\n"), location);
    arena_release(&arena);
    if (modified)
        (*jni)->ReleaseStringUTFChars(jni, message, modified);
}

static void renew_loader(JNIEnv *jni) {
    (*jni)->DeleteGlobalRef(jni, jvm.loader);
    jobject loader = (*jni)->AllocObject(jni, jvm.spool_loader);
    cli_need_memory(loader);
    (*jni)->CallNonvirtualVoidMethod(jni, loader, jvm.base_loader, jvm.construct_loader);
    jvm.loader = (*jni)->NewGlobalRef(jni, loader);
    jvm.loader_uses = 0;
}

// A multi-release jar holds several classes of one name, and a loader only one.
static bool is_variant(const struct spooled *spooled) {
    return find_from(spooled->name, spooled->container) != spooled;
}

bool jvm_link(const struct spooled *spooled, bool alone, struct problem *problem) {
    JNIEnv *jni = jvm.jni;
    cli_need_memory((*jni)->PushLocalFrame(jni, LOCAL_REFERENCES) == JNI_OK);
    if (alone || !jvm.linking || jvm.linking->container != spooled->container || is_variant(jvm.linking) ||
        is_variant(spooled) || ++jvm.loader_uses == CLASSES_PER_LOADER)
        renew_loader(jni);
    jvm.linking = spooled;
    char *dotted = with_separator(spooled->name, '/', '.');
    jstring name = (*jni)->NewStringUTF(jni, dotted);
    free(dotted);
    jclass loaded = (*jni)->CallStaticObjectMethod(jni, jvm.class_class, jvm.for_name, name, JNI_FALSE, jvm.loader);
    jint status = 0;
    if (!(*jni)->ExceptionCheck(jni)) {
        // Reflection links a class without initialising it. It may go on to fail over a field's type, which is no
        // part of linking, so the class's status decides.
        (*jni)->CallObjectMethod(jni, loaded, jvm.public_fields, JNI_TRUE);
        (*jvm.jvmti)->GetClassStatus(jvm.jvmti, loaded, &status);
    }
    bool linked = status & JVMTI_CLASS_STATUS_PREPARED;
    if (!linked)
        describe_exception(jni, problem);
    (*jni)->ExceptionClear(jni);
    (*jni)->PopLocalFrame(jni, NULL);
    return linked;
}
