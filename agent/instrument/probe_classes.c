#include "agent/instrument/probe_classes.h"

#include "agent/base/context.h"
#include "runtime/base/embed.h"

#include <stdio.h>

struct probe_traits probe_traits = {.meets_old_code = true};
struct probe_classes probe_classes;

EMBED_FILE(probe_tally_class, "probe/java/lang/JTally.class");
EMBED_FILE(probe_fields_class, "probe/java/lang/JTallyFields.class");
EMBED_FILE(probe_directory_class, "probe/java/lang/JTallyDirectory.class");
EMBED_FILE(probe_counts_class, "probe/java/lang/JTallyCounts.class");
EMBED_FILE(probe_lines_class, "probe/java/lang/JTallyLines.class");
EMBED_FILE(probe_callers_class, "probe/java/lang/JTallyCallers.class");
EMBED_FILE(probe_chains_class, "probe/java/lang/JTallyChains.class");
EMBED_FILE(probe_follows_class, "probe/java/lang/JTallyFollows.class");
EMBED_FILE(probe_operations_class, "probe/java/lang/JTallyOperations.class");
EMBED_FILE(probe_unprobed_class, "probe/java/lang/JTallyUnprobed.class");
EMBED_FILE(probe_binder_class, "probe/" PROBE_CLASSES_BINDER ".class");

#define LINKS "java/lang/JTallyLinks$"
#define ANNOTATIONS "jdk/internal/vm/annotation/"

// For each stand-in, the first row that the JVM's release has reached.
static const struct link {
    const char *stand_in;
    int since;
    const char *name;
} links[] = {
    {LINKS "OpenThread", 0, "java/lang/Thread"},
    {LINKS "OpenString", 0, "java/lang/String"},
    {LINKS "Unsafe", 9, "jdk/internal/misc/Unsafe"},
    {LINKS "Unsafe", 0, "sun/misc/Unsafe"},
    {LINKS "ForceInline", 9, ANNOTATIONS "ForceInline"},
    {LINKS "ForceInline", 0, "java/lang/invoke/ForceInline"},
    {LINKS "DontInline", 9, ANNOTATIONS "DontInline"},
    {LINKS "DontInline", 0, "java/lang/invoke/DontInline"},
    {LINKS "Stable", 9, ANNOTATIONS "Stable"},
    {LINKS "Stable", 0, "java/lang/invoke/Stable"},
    {LINKS "Hidden", 13, ANNOTATIONS "Hidden"},
    {LINKS "Hidden", 0, "java/lang/invoke/LambdaForm$Hidden"},
    {"currentCarrierThread", 19, "currentCarrierThread"},
    {"currentCarrierThread", 0, "currentThread"},
    {"getReference", 12, "getReference"},
    {"getReference", 0, "getObject"},
    // It would list the JDK's classes as members of JTallyLinks. Under another name the JVM ignores it.
    {"InnerClasses", 0, "Unused"},
};

static const struct link *link_at(struct bytes text) {
    static const struct link directory = {"JTallyFields", 0, "JTallyDirectory"};
    if (!probe_traits.adds_fields && bytes_start_with(text, directory.stand_in))
        return &directory;
    for (const struct link *link = links; link < links + sizeof links / sizeof links[0]; link++)
        if (jvm.release >= link->since && bytes_start_with(text, link->stand_in))
            return link;
    return NULL;
}

const char *probe_classes_unsafe(void) {
    return link_at(bytes_of(LINKS "Unsafe"))->name;
}

static void write_linked_text(struct buffer *out, struct bytes text) {
    size_t length_at = out->length;
    buffer_u2(out, 0);
    for (size_t i = 0; i < text.length;) {
        const struct link *link = link_at((struct bytes){text.data + i, text.length - i});
        buffer_append(out, link ? bytes_of(link->name) : (struct bytes){text.data + i, 1});
        i += link ? strlen(link->stand_in) : 1;
    }
    buffer_set_u2(out, length_at, out->length - length_at - 2);
}

jclass probe_classes_define_one(JNIEnv *jni, const char *start, size_t size) {
    struct class_file file;
    jclass defined = NULL;
    if (class_parse(&file, (struct bytes){(const uint8_t *)start, size}) == CLASS_OK) {
        struct buffer out = {.arena = &file.arena};
        const uint8_t *copied = file.source.data;
        for (uint32_t i = 1; i < file.pool.count; i++) {
            struct bytes text = pool_utf8(&file.pool, i);
            if (!text.data)
                continue;
            buffer_append(&out, (struct bytes){copied, (size_t)(text.data - 2 - copied)});
            write_linked_text(&out, text);
            copied = text.data + text.length;
        }
        buffer_append(&out, (struct bytes){copied, (size_t)(file.source.data + size - copied)});
        if (!out.failed)
            defined = (*jni)->DefineClass(jni, NULL, NULL, (const jbyte *)out.data, (jsize)out.length);
    }
    class_release(&file);
    return jvm_threw(jni) || !defined ? NULL : (*jni)->NewGlobalRef(jni, defined);
}

#define DEFINE(jni, embedded) probe_classes_define_one(jni, embedded, EMBED_SIZE(embedded))

bool probe_classes_define(JNIEnv *jni) {
    // Each extends the one before.
    probe_classes.state =
        probe_traits.adds_fields ? DEFINE(jni, probe_fields_class) : DEFINE(jni, probe_directory_class);
    if (probe_classes.state && DEFINE(jni, probe_counts_class) && DEFINE(jni, probe_lines_class) &&
        DEFINE(jni, probe_callers_class))
        probe_classes.chains = DEFINE(jni, probe_chains_class);
    if (probe_classes.chains && DEFINE(jni, probe_follows_class) && DEFINE(jni, probe_operations_class) &&
        DEFINE(jni, probe_unprobed_class))
        probe_classes.tally = DEFINE(jni, probe_tally_class);
    return probe_classes.tally != NULL;
}

void probe_classes_publish_hot(void *jni, uint32_t index, uint64_t entry) {
    (*(JNIEnv *)jni)->SetLongArrayRegion(jni, probe_classes.hot, (jsize)index, 1, &(jlong){(jlong)entry});
}

static JNINativeMethod method_to_bind;

static void choose_method(const char *name, const char *descriptor, void (*function)(void)) {
    method_to_bind = (JNINativeMethod){(char *)name, (char *)descriptor, NULL};
    memcpy((void *)&method_to_bind.fnPtr, (void *)&function, sizeof function);
}

static jboolean JNICALL bind_chosen_method(JNIEnv *jni, jclass binder, jclass owner) {
    (void)binder;
    jint status = (*jni)->RegisterNatives(jni, owner, &method_to_bind, 1);
    return !jvm_threw(jni) && status == JNI_OK;
}

bool probe_classes_bind(JNIEnv *jni, jclass owner, const char *name, const char *descriptor, void (*function)(void)) {
    static jclass binder;
    static jmethodID bind;
    if (!binder) {
        binder = DEFINE(jni, probe_binder_class);
        choose_method("bindInC", "(Ljava/lang/Class;)Z", (void (*)(void))bind_chosen_method);
        if (binder && bind_chosen_method(jni, binder, binder))
            bind = (*jni)->GetStaticMethodID(jni, binder, "bind", "(Ljava/lang/Class;)Z");
    }
    choose_method(name, descriptor, function);
    bool bound = bind && (*jni)->CallStaticBooleanMethod(jni, binder, bind, owner);
    return !jvm_threw(jni) && bound;
}

// `stable` fields are set once, and the JIT may take them for constants.
static const struct added_field {
    const char *owner, *name, *descriptor;
    bool stable;
} added_fields[] = {
    {"java/lang/Thread", "jtallyTable", "J", false},
    {"java/lang/Thread", "jtallyCaller", "I", false},
    {"java/lang/Thread", "jtallyBodyRan", "I", false},
    {"java/lang/Class", "jtallyStamp", "I", true},
};
static const struct added_field *const added_fields_end = added_fields + sizeof added_fields / sizeof added_fields[0];

bool probe_classes_extends(const struct class_file *file) {
    for (const struct added_field *field = added_fields; probe_traits.adds_fields && field < added_fields_end; field++)
        if (bytes_equal(file->name, field->owner))
            return !memmem(file->source.data, file->source.length, field->name, strlen(field->name));
    return false;
}

static void write_text_index(struct buffer *out, struct pool *pool, const char *text) {
    uint16_t index = pool_add_utf8(pool, bytes_of(text));
    out->failed |= index == 0;
    buffer_u2(out, index);
}

static void write_field(struct buffer *out, struct pool *pool, const struct added_field *field) {
    enum {
        ACCESS_TRANSIENT = 0x80,
        ONE_ANNOTATION_LENGTH = 6
    };
    buffer_u2(out, ACCESS_TRANSIENT | ACCESS_SYNTHETIC);
    write_text_index(out, pool, field->name);
    write_text_index(out, pool, field->descriptor);
    buffer_u2(out, field->stable);
    if (!field->stable)
        return;
    char annotation[64];
    (void)snprintf(annotation, sizeof annotation, "L%s;", link_at(bytes_of(LINKS "Stable"))->name);
    write_text_index(out, pool, "RuntimeVisibleAnnotations");
    buffer_u4(out, ONE_ANNOTATION_LENGTH);
    buffer_u2(out, 1);
    write_text_index(out, pool, annotation);
    buffer_u2(out, 0);
}

struct bytes probe_classes_extend(struct class_file *file) {
    struct buffer added = {.arena = &file->arena};
    size_t count = 0;
    for (const struct added_field *field = added_fields; field < added_fields_end; field++) {
        if (bytes_equal(file->name, field->owner)) {
            write_field(&added, &file->pool, field);
            count++;
        }
    }
    size_t size = class_size(file);
    uint8_t *out = added.failed || !added.data ? NULL : arena_alloc(&file->arena, size + added.length);
    if (!out)
        return (struct bytes){0};
    class_write(file, out);
    size_t count_at =
        (size_t)(file->interfaces.data - file->source.data) + file->interfaces.length + file->pool.appended.length;
    uint8_t *first_field = out + count_at + 2;
    bytes_set_u2(out + count_at, bytes_u2(out + count_at) + count);
    memmove(first_field + added.length, first_field, size - count_at - 2);
    memcpy(first_field, added.data, added.length);
    return (struct bytes){out, size + added.length};
}
