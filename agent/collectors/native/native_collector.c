// +native: redirects the allocator's functions in JNI libraries and in those that they use, and charges the Java line.
// Its figures are in the books of +offheap.
#include "agent/base/context.h"
#include "agent/base/log.h"
#include "agent/base/timed_thread.h"
#include "agent/collectors/collector.h"
#include "agent/collectors/native/malloc_wrappers.h"
#include "agent/jvm/hotspot.h"
#include "runtime/base/clock.h"
#include "runtime/base/units.h"
#include "runtime/options/name_list.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#define LOOKING_NS (100 * UNITS_MILLISECOND)

static const struct import_wrapper *wrappers;
static char jdk_folder[PATH_MAX];
static void *(*jvm_load_library)(const char *name, jboolean throws);
static struct timed_thread watcher;
static _Atomic bool has_said_rival;

static void say_rival(void) {
    if (!atomic_exchange(&has_said_rival, true))
        log_note("Another tool has redirected malloc too, so +native misses some of its calls.");
}

static bool defines(void *library, const char *name) {
    Dl_info where;
    struct link_map *own = NULL, *definer = NULL;
    void *address = dlsym(library, name);
    return address && dladdr1(address, &where, (void **)&definer, RTLD_DL_LINKMAP) &&
           dlinfo(library, RTLD_DI_LINKMAP, (void *)&own) == 0 && own == definer;
}

// Not the C library, its loader, an allocator, a profiler or the JDK itself. Its runtime for C++ is no part of that.
static bool is_followed(void *library, const char *path) {
    static const char *const signs[] = {"malloc", "__tls_get_addr", "pthread_create",
                                        "dlopen", "Agent_OnLoad",   "Agent_OnAttach"};
    for (size_t i = 0; i < sizeof signs / sizeof *signs; i++)
        if (defines(library, signs[i]))
            return false;
    char real_path[PATH_MAX];
    return !realpath(path, real_path) || strncmp(real_path, jdk_folder, strlen(jdk_folder)) != 0 ||
           strstr(path, "libstdc++");
}

static int list_library(struct dl_phdr_info *library, size_t size, void *paths) {
    (void)size;
    return strchr(library->dlpi_name, '/') && !name_list_add(paths, library->dlpi_name);
}

// To open a library waits until it has been loaded in full, and keeps it from being unloaded.
static void wrap_libraries(void) {
    struct name_list paths = {0};
    dl_iterate_phdr(list_library, &paths);
    for (size_t i = 0; i < paths.count; i++) {
        void *library = dlopen(paths.items[i], RTLD_LAZY | RTLD_NOLOAD);
        if (library && is_followed(library, paths.items[i]) && !imports_wrap_in_order(library, wrappers))
            say_rival();
        if (library)
            dlclose(library);
    }
    name_list_clear(&paths);
    (void)dlerror(); // or the program would find ours
}

// JNI_OnLoad has yet to run. Older JDKs pass only the name.
static void *load_library(const char *name, jboolean throws) {
    void *library = jvm_load_library(name, throws);
    if (library && context_enter()) {
        if (watcher.running)
            wrap_libraries();
        context_leave();
    }
    return library;
}

static int count_loads(struct dl_phdr_info *library, size_t size, void *loads) {
    (void)size;
    *(unsigned long long *)loads = library->dlpi_adds;
    return 1;
}

// A profiler that redirects malloc in every library does so in this one too.
static __attribute__((noinline)) uintptr_t own_malloc(void) {
    __asm__ volatile("" ::: "memory");
    return (uintptr_t)malloc;
}

// A wrapper of dlopen would change where it searches, so what native code loads by itself is found by looking.
static void *watch(void *unused) {
    unsigned long long seen = 0, loads = 0;
    uintptr_t first_malloc = own_malloc();
    while (timed_thread_sleep_until(&watcher, clock_ns(CLOCK_MONOTONIC) + LOOKING_NS)) {
        dl_iterate_phdr(count_loads, &loads);
        if (loads != seen)
            wrap_libraries();
        seen = loads;
        if (own_malloc() != first_malloc)
            say_rival();
    }
    return unused;
}

static bool find_jdk_folder(void) {
    char *home = NULL;
    bool found = (*jvm.jvmti)->GetSystemProperty(jvm.jvmti, "java.home", &home) == JVMTI_ERROR_NONE &&
                 realpath(home, jdk_folder) && strlen(jdk_folder) + sizeof "/lib/" <= sizeof jdk_folder;
    jvm_free(home);
    if (found)
        memcpy(jdk_folder + strlen(jdk_folder), "/lib/", sizeof "/lib/");
    return found;
}

static bool start(JNIEnv *jni, const struct options *options, struct problem *problem) {
    (void)jni;
    (void)options;
    static const struct import_wrapper loading[] = {IMPORT_WRAPPER(JVM_LoadLibrary, load_library), {0}};
    // A library may call malloc where it may not call JNI, and the JVM would print a warning.
    if (hotspot_is_on("CheckJNICalls"))
        return problem_set(problem, "it cannot go with -Xcheck:jni");
    jvm_load_library = (void *(*)(const char *, jboolean))hotspot_function("JVM_LoadLibrary");
    if (!jvm_load_library || !find_jdk_folder() || !(wrappers = malloc_wrappers_prepare()))
        return problem_set(problem, "this JVM is not as jtally expects");
    has_said_rival = false;
    if (!timed_thread_start(&watcher, "jtally-native", watch, NULL))
        return problem_set(problem, "it cannot start a thread: %s", strerror(errno));
    imports_wrap("libjava.so", loading, true);
    wrap_libraries();
    return true;
}

static void stop(JNIEnv *jni) {
    (void)jni;
    timed_thread_stop(&watcher);
}

const struct collector native_collector = {
    .option = "native",
    .failure_note = "+native follows nothing",
    .start = start,
    .stop = stop,
};
