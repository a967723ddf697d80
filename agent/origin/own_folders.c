#include "agent/origin/own_folders.h"

#include "agent/base/context.h"
#include "agent/jvm/java_calls.h"
#include "agent/origin/launch.h"
#include "runtime/base/interned.h"

#include <dirent.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    MOST_FOLDERS = 256,
    MOST_REMEMBERED = 20000,
    MOST_ENTRIES = 2000, // that one look into one folder reads
    MOST_DEPTH = 12,
    NEWEST_KNOWN_JDK = 25, // asking for a field that is not there would run Java code
};

// Guards all of these. No JNI call is made under it, and no folder is read.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char *folders[MOST_FOLDERS]; // each ends in a slash
static size_t folder_count;
static struct interned *done; // sources that have been seen, and looks that found nothing

void own_folders_reset(void) {
    pthread_mutex_lock(&lock);
    while (folder_count)
        free(folders[--folder_count]);
    interned_free(&done);
    pthread_mutex_unlock(&lock);
}

static bool is_done(const char *key) {
    pthread_mutex_lock(&lock);
    bool found = interned_find(done, key) || interned_count(done) >= MOST_REMEMBERED;
    pthread_mutex_unlock(&lock);
    return found;
}

static void mark_done(const char *key) {
    pthread_mutex_lock(&lock);
    interned_add(&done, key);
    pthread_mutex_unlock(&lock);
}

void own_folders_add(const char *path) {
    struct stat status;
    char *real = realpath(path, NULL), *folder = NULL;
    if (!real || stat(real, &status) != 0 || !S_ISDIR(status.st_mode) || asprintf(&folder, "%s/", real) < 0)
        folder = NULL;
    free(real);
    pthread_mutex_lock(&lock);
    bool is_new = folder && folder_count < MOST_FOLDERS;
    for (size_t i = 0; is_new && i < folder_count; i++)
        is_new = strcmp(folders[i], folder) != 0;
    if (is_new)
        folders[folder_count++] = folder;
    else
        free(folder);
    pthread_mutex_unlock(&lock);
}

// Takes the path of a URL, which may be NULL.
static void add_url_path(char *path) {
    if (path && *path == '/' && path[strlen(path) - 1] == '/')
        own_folders_add(launch_decode_path(path));
    free(path);
}

static bool is_url_loader(JNIEnv *jni, jobject loader) {
    bool found = false;
    for (jclass type = (*jni)->GetObjectClass(jni, loader), parent; type; type = parent) {
        char *signature = NULL;
        found |= (*jvm.jvmti)->GetClassSignature(jvm.jvmti, type, &signature, NULL) == JVMTI_ERROR_NONE &&
                 strcmp(signature, "Ljava/net/URLClassLoader;") == 0;
        jvm_free(signature);
        parent = (*jni)->GetSuperclass(jni, type);
        (*jni)->DeleteLocalRef(jni, type);
    }
    return found;
}

static void add_folders_of_loader(JNIEnv *jni, jobject loader) {
    if (jvm.release > NEWEST_KNOWN_JDK || !is_url_loader(jni, loader))
        return;
    jobject search = java_field(jni, loader, "ucp",
                                jvm.release > 8 ? "Ljdk/internal/loader/URLClassPath;" : "Lsun/misc/URLClassPath;");
    jobject list = java_field(jni, search, "path", "Ljava/util/ArrayList;");
    jobjectArray urls = java_field(jni, list, "elementData", "[Ljava/lang/Object;");
    for (jsize i = 0, count = urls ? (*jni)->GetArrayLength(jni, urls) : 0; i < count; i++) {
        jobject url = (*jni)->GetObjectArrayElement(jni, urls, i);
        add_url_path(launch_path_of(jni, url));
        (*jni)->DeleteLocalRef(jni, url);
    }
    (*jni)->DeleteLocalRef(jni, urls);
    (*jni)->DeleteLocalRef(jni, list);
    (*jni)->DeleteLocalRef(jni, search);
}

void own_folders_see_source(JNIEnv *jni, const char *source, jobject loader) {
    if (is_done(source))
        return;
    add_url_path(strdup(source));
    const char *libraries = strstr(source, "/WEB-INF/lib/");
    char *classes = NULL;
    if (libraries && asprintf(&classes, "%.*s/WEB-INF/classes/", (int)(libraries - source), source) >= 0)
        add_url_path(classes);
    add_folders_of_loader(jni, loader);
    mark_done(source);
}

struct folder_search {
    const struct app_launch *launch;
    char folder[PATH_MAX], path[PATH_MAX];
    size_t owner_length;
    int entries_left;
};

static enum app_reason judge_file(const struct folder_search *search, size_t length) {
    size_t start = strlen(search->folder), suffix = strlen(".class");
    if (length < start + suffix || strcmp(search->path + length - suffix, ".class") != 0)
        return APP_NOT_CHOSEN;
    struct app_candidate candidate = {{search->path + start, length - start - suffix}, .source = search->folder};
    bool same_owner = packages_owner(candidate.name).length == search->owner_length;
    return same_owner && !memchr(candidate.name.text, '-', candidate.name.length)
               ? app_guess(search->launch, &candidate)
               : APP_NOT_CHOSEN;
}

// The first `length` bytes of the search's path are a folder, with its slash.
static enum app_reason search_below(struct folder_search *search, size_t length, int depth) {
    enum app_reason reason = APP_NOT_CHOSEN;
    DIR *listing = opendir(search->path);
    for (const struct dirent *entry; listing && !reason && search->entries_left-- > 0 && (entry = readdir(listing));) {
        size_t end = length + strlen(entry->d_name);
        if (*entry->d_name == '.' || end + 2 > sizeof search->path)
            continue;
        memcpy(search->path + length, entry->d_name, end - length + 1);
        if (strchr(entry->d_name, '.')) {
            reason = judge_file(search, end);
        } else if (depth < MOST_DEPTH && search->owner_length) {
            memcpy(search->path + end, "/", sizeof "/");
            reason = search_below(search, end + 1, depth + 1);
        }
    }
    if (listing)
        closedir(listing);
    return reason;
}

static bool copy_folder(size_t index, char folder[PATH_MAX]) {
    pthread_mutex_lock(&lock);
    bool exists = index < folder_count;
    if (exists)
        (void)snprintf(folder, PATH_MAX, "%s", folders[index]);
    pthread_mutex_unlock(&lock);
    return exists;
}

enum app_reason own_folders_judge(const struct app_launch *launch, struct class_name name) {
    struct class_name owner = packages_owner(name);
    char key[256];
    pthread_mutex_lock(&lock);
    size_t count = folder_count;
    pthread_mutex_unlock(&lock);
    (void)snprintf(key, sizeof key, "%zu %.*s", count, (int)owner.length, owner.text);
    // The hook may have little stack left.
    struct folder_search *search = count && !is_done(key) ? malloc(sizeof *search) : NULL;
    enum app_reason reason = APP_NOT_CHOSEN;
    for (size_t i = 0; search && !reason && copy_folder(i, search->folder); i++) {
        search->launch = launch;
        search->owner_length = owner.length;
        search->entries_left = MOST_ENTRIES;
        int length = snprintf(search->path, sizeof search->path, "%s%.*s%s", search->folder, (int)owner.length,
                              owner.text, owner.length ? "/" : "");
        if ((size_t)length < sizeof search->path)
            reason = search_below(search, (size_t)length, 0);
    }
    if (search && !reason)
        mark_done(key);
    free(search);
    return reason;
}
