#include "agent/origin/class_path.h"

#include "agent/base/context.h"
#include "agent/jvm/java_calls.h"
#include "agent/origin/launch.h"
#include "agent/origin/own_folders.h"
#include "runtime/base/array.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

// These bound what the search adds to the program's start.
enum {
    MOST_SEARCHED_JARS = 32, // a longer class path is read only for the project's own jars
    MOST_ENTRIES = 20000,
    MOST_CLASSES_READ = 1000,
    CONSTANTS_BYTES = 32768, // of a class, which starts with them
    LOCAL_REFERENCES = 32,
};

struct path_search {
    JNIEnv *jni;
    struct app_launch launch;
    void (*choose)(struct class_name, enum app_reason);
    char **jars;
    size_t jar_count;
    int entries_left, reads_left;
    char constants[CONSTANTS_BYTES];
};

static bool enter(JNIEnv *jni) {
    bool entered = (*jni)->PushLocalFrame(jni, LOCAL_REFERENCES) == JNI_OK;
    if (!entered)
        jvm_threw(jni);
    return entered;
}

static void add_entry(struct path_search *search, const char *path) {
    struct stat status;
    char *real = realpath(path, NULL);
    bool is_new_jar = real && stat(real, &status) == 0 && S_ISREG(status.st_mode);
    for (size_t i = 0; is_new_jar && i < search->jar_count; i++)
        is_new_jar = strcmp(search->jars[i], real) != 0;
    if (!is_new_jar)
        own_folders_add(path);
    if (!is_new_jar || !ARRAY_APPEND(search->jars, search->jar_count, real))
        free(real);
}

// Opens the jar for `use`. As a ZipFile, it has no signatures to check.
static void with_jar(struct path_search *search, size_t index, const char *class_name,
                     void (*use)(struct path_search *search, jobject jar, const char *path)) {
    JNIEnv *jni = search->jni;
    if (!enter(jni))
        return;
    jobject jar = java_construct(jni, class_name, java_string(jni, search->jars[index]));
    if (jar)
        use(search, jar, search->jars[index]);
    java_call(jni, jar, "close", "()V");
    (*jni)->PopLocalFrame(jni, NULL);
}

// Maven's test runner puts the whole class path there.
static void follow_manifest(struct path_search *search, jobject jar, const char *path) {
    char *list = launch_manifest_value(search->jni, jar, "Class-Path"), *rest = list;
    for (char *url; (url = strsep(&rest, " "));) {
        const char *named =
            launch_decode_path(strncmp(url, "file:", strlen("file:")) == 0 ? url + strlen("file:") : url);
        int folder_length = *named == '/' ? 0 : (int)(strrchr(path, '/') + 1 - path);
        char *entry = NULL;
        if (*named && asprintf(&entry, "%.*s%s", folder_length, path, named) >= 0) {
            add_entry(search, entry);
            free(entry);
        }
    }
    free(list);
}

static bool has_entry(JNIEnv *jni, jobject jar, const char *name) {
    jstring text = java_string(jni, name);
    return java_call(jni, text ? jar : NULL, "getEntry", "(Ljava/lang/String;)Ljava/util/zip/ZipEntry;", text) != NULL;
}

static void look_for_main_class(struct path_search *search, jobject jar, const char *path) {
    char *file = NULL;
    if (asprintf(&file, "%s.class", search->launch.main_class) < 0)
        return;
    for (char *dot = file; (dot = strchr(dot, '.')) != strrchr(file, '.');)
        *dot = '/';
    if (has_entry(search->jni, jar, file))
        search->launch.main_source = path;
    free(file);
}

static struct class_name read_constants(struct path_search *search, jobject jar, jobject entry) {
    JNIEnv *jni = search->jni;
    jobject in = java_call(jni, jar, "getInputStream", "(Ljava/util/zip/ZipEntry;)Ljava/io/InputStream;", entry);
    jmethodID read = in ? (*jni)->GetMethodID(jni, (*jni)->GetObjectClass(jni, in), "read", "([BII)I") : NULL;
    jbyteArray buffer = read ? (*jni)->NewByteArray(jni, CONSTANTS_BYTES) : NULL;
    jint length = 0;
    for (jint more = 1; !jvm_threw(jni) && buffer && more > 0 && length<CONSTANTS_BYTES; length += more> 0 ? more : 0)
        more = (*jni)->CallIntMethod(jni, in, read, buffer, length, CONSTANTS_BYTES - length);
    if (length)
        (*jni)->GetByteArrayRegion(jni, buffer, 0, length, (jbyte *)search->constants);
    java_call(jni, in, "close", "()V");
    return (struct class_name){search->constants, (size_t)length};
}

// False if the jar needs no further look, because it is a known library's.
static bool judge_entry(struct path_search *search, jobject jar, const char *path, jobject entry, const char *file) {
    static const char *const own_folders[] = {"BOOT-INF/classes/", "WEB-INF/classes/"};
    size_t length = strlen(file), suffix = strlen(".class");
    if (length <= suffix || strcmp(file + length - suffix, ".class") != 0)
        return true;
    struct app_candidate candidate = {{file, length - suffix}, .source = path};
    for (size_t i = 0; i < sizeof own_folders / sizeof *own_folders; i++)
        if (strncmp(file, own_folders[i], strlen(own_folders[i])) == 0)
            candidate = (struct app_candidate){
                {file + strlen(own_folders[i]), length - suffix - strlen(own_folders[i])}, .source = own_folders[i]};
    // Such as module-info, and the classes under META-INF.
    if (memchr(candidate.name.text, '-', candidate.name.length))
        return true;
    bool needs_constants = candidate.source == path && app_guess_needs_constants(&search->launch, candidate.name);
    if (needs_constants && search->reads_left-- > 0)
        candidate.constants = read_constants(search, jar, entry);
    enum app_reason reason = app_guess(&search->launch, &candidate);
    if (reason)
        search->choose(candidate.name, reason);
    return needs_constants || app_guess_is_own_main(search->launch.main_class);
}

static void judge_classes(struct path_search *search, jobject jar, const char *path) {
    JNIEnv *jni = search->jni;
    bool packs_own_folder = has_entry(jni, jar, "BOOT-INF/classes/") || has_entry(jni, jar, "WEB-INF/classes/");
    if (!packs_own_folder && app_guess_is_own_main(search->launch.main_class) && !app_guess_jar(&search->launch, path))
        return;
    jobject entries = java_call(jni, jar, "entries", "()Ljava/util/Enumeration;");
    jmethodID has_more =
        entries ? (*jni)->GetMethodID(jni, (*jni)->GetObjectClass(jni, entries), "hasMoreElements", "()Z") : NULL;
    bool goes_on = !jvm_threw(jni) && has_more;
    while (goes_on && search->entries_left-- > 0 && enter(jni)) {
        goes_on = (*jni)->CallBooleanMethod(jni, entries, has_more);
        goes_on &= !jvm_threw(jni);
        jobject entry = java_call(jni, goes_on ? entries : NULL, "nextElement", "()Ljava/lang/Object;");
        char *file = java_text(jni, java_call(jni, entry, "getName", "()Ljava/lang/String;"));
        goes_on = file && (judge_entry(search, jar, path, entry, file) || packs_own_folder);
        free(file);
        (*jni)->PopLocalFrame(jni, NULL);
    }
}

static void search_jars(struct path_search *search) {
    bool is_short = search->jar_count <= MOST_SEARCHED_JARS,
         own_main = app_guess_is_own_main(search->launch.main_class);
    for (size_t i = 0, count = is_short ? search->jar_count : 0; i < count; i++)
        with_jar(search, i, "java/util/jar/JarFile", follow_manifest);
    is_short = search->jar_count <= MOST_SEARCHED_JARS;
    for (size_t i = 0; own_main && i < search->jar_count && !search->launch.main_source; i++)
        with_jar(search, i, "java/util/zip/ZipFile", look_for_main_class);
    for (size_t i = 0; i < search->jar_count; i++)
        if (i == 0 || (own_main ? app_guess_jar(&search->launch, search->jars[i]) != APP_NOT_CHOSEN : is_short))
            with_jar(search, i, "java/util/zip/ZipFile", judge_classes);
}

void class_path_search(JNIEnv *jni, struct app_launch launch, void (*choose)(struct class_name, enum app_reason)) {
    struct path_search *search = calloc(1, sizeof *search);
    if (!search || !enter(jni)) {
        free(search);
        return;
    }
    search->jni = jni;
    search->launch = launch;
    search->choose = choose;
    search->entries_left = MOST_ENTRIES;
    search->reads_left = MOST_CLASSES_READ;
    char *list = java_text(jni, java_property(jni, "java.class.path")), *rest = list;
    for (const char *entry; (entry = strsep(&rest, ":"));)
        add_entry(search, entry);
    free(list);
    search_jars(search);
    (*jni)->PopLocalFrame(jni, NULL);
    for (size_t i = 0; i < search->jar_count; i++)
        free(search->jars[i]);
    free((void *)search->jars);
    free(search);
}
