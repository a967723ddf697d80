// Mapped files and zlib streams. Their native methods differ from one JDK to the next, but what those ask of the C
// library does not.
#include "agent/base/context.h"
#include "agent/collectors/offheap/offheap_books.h"
#include "agent/collectors/offheap/offheap_sources.h"
#include "agent/jvm/imports.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <zlib.h>

static void *map_file(void *wanted, size_t bytes, int protection, int flags, int file, off64_t offset) {
    void *address = mmap64(wanted, bytes, protection, flags, file, offset);
    if (address != MAP_FAILED)
        offheap_books_take(jvm_jni(), OFFHEAP_MAPPED_FILE, (uintptr_t)address, bytes);
    return address;
}

static int unmap_file(void *address, size_t bytes) {
    offheap_books_release((uintptr_t)address);
    return munmap(address, bytes);
}

// Each Deflater and Inflater begins with this call, and ends by freeing its result. The JVM calls the same library to
// read jars, and never asks for this.
static void *allocate_stream(size_t count, size_t size) {
    void *stream = calloc(count, size);
    if (count == 1 && size == sizeof(z_stream))
        offheap_books_take(jvm_jni(), OFFHEAP_DEFLATER, (uintptr_t)stream, size);
    return stream;
}

static void free_stream(void *stream) {
    offheap_books_release((uintptr_t)stream);
    free(stream);
}

// The JDK loads a library when it first needs it, and will then find this very copy. Nothing in it runs until then.
static bool wrap(const char *name, const struct import_wrapper wrappers[3]) {
    char *folder = NULL;
    char path[PATH_MAX] = "";
    if ((*jvm.jvmti)->GetSystemProperty(jvm.jvmti, "sun.boot.library.path", &folder) == JVMTI_ERROR_NONE)
        (void)snprintf(path, sizeof path, "%.*s/%s", (int)strcspn(folder, ":"), folder, name);
    jvm_free(folder);
    if (!*path || !dlopen(path, RTLD_LAZY))
        return false;
    if (imports_wrap(path, wrappers, true) == 2)
        return true;
    imports_wrap(path, wrappers, false);
    return false;
}

bool jdk_libraries_follow_mappings(JNIEnv *jni) {
    (void)jni;
    static const struct import_wrapper wrappers[] = {
        IMPORT_WRAPPER(munmap, unmap_file), IMPORT_WRAPPER(mmap64, map_file), {0}};
    static const struct import_wrapper newer_wrappers[] = {
        IMPORT_WRAPPER(munmap, unmap_file), IMPORT_WRAPPER(mmap, map_file), {0}};
    return wrap("libnio.so", wrappers) || wrap("libnio.so", newer_wrappers);
}

bool jdk_libraries_follow_zlib(JNIEnv *jni) {
    (void)jni;
    static const struct import_wrapper wrappers[] = {
        IMPORT_WRAPPER(free, free_stream), IMPORT_WRAPPER(calloc, allocate_stream), {0}};
    return wrap("libzip.so", wrappers);
}
