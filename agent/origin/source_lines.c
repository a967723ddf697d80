#include "agent/origin/source_lines.h"

#include "agent/base/context.h"
#include "agent/jvm/java_calls.h"
#include "agent/jvm/loaded_classes.h"
#include "runtime/base/tables.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

enum {
    // Nothing tells when a class is unloaded, so a program that compiles without end must not fill the memory.
    MOST_KEPT_BYTES = 32 << 20,
    LARGEST_CLASS_FILE = 64 << 20,
    READ_AT_ONCE = 8192,
};

struct kept_map {
    struct source_map map;
    UT_hash_handle hh;
    struct line_range ranges[]; // and then the key
};

// Guards the two below. No JNI or JVMTI call is made under it.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct kept_map *kept_maps;
static _Atomic size_t kept_bytes;
static _Atomic unsigned missing_maps;

// Two web applications can each have an `index_jsp`, so the key holds the loader's hash code too.
static struct bytes key_of(struct arena *arena, jobject loader, struct bytes class_name) {
    jint hash = 0;
    if (loader)
        (*jvm.jvmti)->GetObjectHashCode(jvm.jvmti, loader, &hash);
    struct buffer key = {.arena = arena};
    buffer_u4(&key, (uint32_t)hash);
    buffer_append(&key, class_name);
    return key.failed ? (struct bytes){0} : buffer_bytes(&key);
}

static size_t size_of(const struct source_map *map, struct bytes key) {
    return sizeof(struct kept_map) + map->count * sizeof *map->ranges + key.length;
}

// Under the lock.
static struct kept_map *find(struct bytes key) {
    struct kept_map *found = NULL;
    if (key.data)
        HASH_FIND(hh, kept_maps, key.data, key.length, found);
    return found;
}

// A class that is redefined replaces its map.
static void keep(struct bytes key, const struct source_map *map) {
    pthread_mutex_lock(&lock);
    struct kept_map *kept = find(key);
    if (kept) {
        kept_bytes -= size_of(&kept->map, key);
        HASH_DEL(kept_maps, kept);
        free(kept);
    }
    kept = key.data && kept_bytes < MOST_KEPT_BYTES ? calloc(1, size_of(map, key)) : NULL;
    if (kept) {
        kept->map = (struct source_map){kept->ranges, map->count, map->other_lines};
        for (size_t i = 0; i < map->count; i++)
            kept->ranges[i] = map->ranges[i];
        const void *own_key = memcpy(kept->ranges + map->count, key.data, key.length);
        TABLE_ADD(kept_maps, own_key, key.length, kept);
    }
    if (kept)
        kept_bytes += size_of(map, key);
    else
        missing_maps++;
    pthread_mutex_unlock(&lock);
}

static const struct source_map *read_map(struct class_file *file, jobject loader) {
    struct bytes text = class_find_attribute(file, file->attributes, "SourceDebugExtension");
    struct source_map *map = text.data ? arena_alloc(&file->arena, sizeof *map) : NULL;
    if (!map || !source_map_parse(&file->arena, text, file->name, map))
        return NULL;
    keep(key_of(&file->arena, loader, file->name), map);
    keep(key_of(&file->arena, NULL, file->name), map); // for those who cannot tell loaders apart
    return map;
}

static const struct source_map *copy_kept_map(struct class_file *file, jobject loader) {
    struct bytes key = key_of(&file->arena, loader, file->name);
    pthread_mutex_lock(&lock);
    const struct kept_map *kept = find(key);
    struct kept_map *copy = kept ? arena_alloc(&file->arena, size_of(&kept->map, key)) : NULL;
    if (copy) {
        memcpy(copy, kept, size_of(&kept->map, key));
        copy->map.ranges = copy->ranges;
    }
    pthread_mutex_unlock(&lock);
    return copy ? &copy->map : NULL;
}

void source_lines_prepare(struct class_file *file, jobject loader, bool retransformed) {
    file->source_map = read_map(file, loader);
    if (!file->source_map && retransformed && kept_bytes)
        file->source_map = copy_kept_map(file, loader);
}

static uint16_t translate(jobject loader, struct bytes class_name, uint16_t line) {
    struct arena arena = {0};
    struct bytes key = key_of(&arena, loader, class_name);
    pthread_mutex_lock(&lock);
    const struct kept_map *kept = find(key);
    line = kept ? source_map_line(&kept->map, line) : line;
    pthread_mutex_unlock(&lock);
    arena_release(&arena);
    return line;
}

uint16_t source_lines_translate_by_name(struct bytes class_name, uint16_t line) {
    return kept_bytes ? translate(NULL, class_name, line) : line;
}

uint16_t source_lines_translate(jmethodID method, uint16_t line) {
    jvmtiEnv *jvmti = jvm.jvmti;
    JNIEnv *jni = NULL;
    jclass type = NULL;
    if (!kept_bytes || (*jvm.vm)->GetEnv(jvm.vm, (void **)&jni, JNI_VERSION_1_8) != JNI_OK ||
        (*jvmti)->GetMethodDeclaringClass(jvmti, method, &type) != JVMTI_ERROR_NONE)
        return line;
    char *signature = NULL;
    jobject loader = NULL;
    if ((*jvmti)->GetClassSignature(jvmti, type, &signature, NULL) == JVMTI_ERROR_NONE &&
        (*jvmti)->GetClassLoader(jvmti, type, &loader) == JVMTI_ERROR_NONE)
        line = translate(loader, (struct bytes){(uint8_t *)signature + 1, strlen(signature) - 2}, line);
    jvm_free(signature);
    (*jni)->DeleteLocalRef(jni, loader);
    (*jni)->DeleteLocalRef(jni, type);
    return line;
}

// Scala 2 writes no maps, and its classes look the same from here. Reading them only takes time.
static bool may_have_had_map(jclass type) {
    static const char *const endings[] = {".kt", ".scala", "_jsp.java", "_jspx.java", "_tag.java", "_tagx.java"};
    char *source = NULL;
    if ((*jvm.jvmti)->GetSourceFileName(jvm.jvmti, type, &source) != JVMTI_ERROR_NONE)
        return false;
    bool found = false;
    size_t length = strlen(source);
    for (size_t i = 0; i < sizeof endings / sizeof endings[0]; i++)
        found |= length > strlen(endings[i]) && strcmp(source + length - strlen(endings[i]), endings[i]) == 0;
    jvm_free(source);
    return found;
}

// Has no data if the stream fails.
static struct bytes read_stream(JNIEnv *jni, jobject stream, struct arena *arena) {
    struct buffer contents = {.arena = arena};
    jmethodID read = (*jni)->GetMethodID(jni, (*jni)->GetObjectClass(jni, stream), "read", "([B)I");
    jbyteArray piece = read ? (*jni)->NewByteArray(jni, READ_AT_ONCE) : NULL;
    jint length = 0;
    while (!jvm_threw(jni) && piece && contents.length < LARGEST_CLASS_FILE) {
        length = (*jni)->CallIntMethod(jni, stream, read, piece);
        uint8_t *end = jvm_threw(jni) || length <= 0 ? NULL : buffer_extend(&contents, (size_t)length);
        if (!end)
            break;
        (*jni)->GetByteArrayRegion(jni, piece, 0, length, (jbyte *)end);
    }
    return length < 0 && !contents.failed ? buffer_bytes(&contents) : (struct bytes){0};
}

static void recover_map(JNIEnv *jni, const struct loaded_class *loaded, void *context) {
    (void)context;
    if (!may_have_had_map(loaded->type))
        return;
    char *path = NULL;
    if (asprintf(&path, "/%.*s.class", (int)loaded->name.length, (const char *)loaded->name.data) < 0)
        path = NULL;
    jstring resource = java_string(jni, path);
    free(path);
    jobject stream = java_call(jni, resource ? loaded->type : NULL, "getResourceAsStream",
                               "(Ljava/lang/String;)Ljava/io/InputStream;", resource);
    struct bytes contents = stream ? read_stream(jni, stream, loaded->arena) : (struct bytes){0};
    java_call(jni, stream, "close", "()V");
    struct class_file file;
    if (class_parse(&file, contents) == CLASS_OK && bytes_same(file.name, loaded->name))
        read_map(&file, loaded->loader);
    else
        missing_maps++;
    class_release(&file);
}

void source_lines_recover(JNIEnv *jni) {
    missing_maps = 0;
    (*jvm.jvmti)->AddCapabilities(jvm.jvmti, &(jvmtiCapabilities){.can_get_source_file_name = 1});
    loaded_classes_visit(jni, recover_map, NULL);
}

bool source_lines_describe(struct snapshot *into) {
    char note[200];
    (void)snprintf(note, sizeof note,
                   "The source maps of %u Kotlin, Scala or JSP classes are missing, so their inlined or generated code "
                   "may have lines that are not those of the source.",
                   missing_maps);
    return !missing_maps || snapshot_add_note(into, note);
}
