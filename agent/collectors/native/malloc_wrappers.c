#include "agent/collectors/native/malloc_wrappers.h"

#include "agent/base/context.h"
#include "agent/collectors/offheap/offheap_books.h"
#include "agent/jvm/hotspot.h"
#include "agent/jvm/java_threads.h"

#include <dlfcn.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

static int64_t state_at;
static int32_t in_native;

// The JVM may itself call such a library, as it does zlib, and must not be entered again then.
static bool find_asker(JNIEnv **jni) {
    const struct java_thread *thread = java_threads_current();
    *jni = thread ? jvm_jni() : NULL;
    return !*jni || *(const volatile int32_t *)(thread->address + (uintptr_t)state_at) == in_native;
}

static void *taken(void *block, size_t bytes) {
    JNIEnv *jni = NULL;
    if (block && offheap_books_are_open() && find_asker(&jni))
        offheap_books_take(jni, OFFHEAP_MALLOC, (uintptr_t)block, bytes);
    return block;
}

static void wrapped_free(void *block) {
    offheap_books_release((uintptr_t)block);
    free(block);
}

static void *wrapped_realloc(void *old, size_t bytes) {
    JNIEnv *jni = NULL;
    uint64_t moving = offheap_books_begin_move((uintptr_t)old);
    void *block = realloc(old, bytes);
    bool counts = !block || (offheap_books_are_open() && find_asker(&jni));
    offheap_books_end_move(jni, OFFHEAP_MALLOC, moving, (uintptr_t)block, counts ? bytes : 0);
    return block;
}

// The oldest C library that jtally runs on has no reallocarray. No allocator can give SIZE_MAX bytes.
static void *wrapped_reallocarray(void *old, size_t count, size_t size) {
    size_t bytes = 0;
    return wrapped_realloc(old, __builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes);
}

static void *wrapped_malloc(size_t bytes) {
    return taken(malloc(bytes), bytes);
}

static void *wrapped_calloc(size_t count, size_t size) {
    return taken(calloc(count, size), count * size);
}

static void *wrapped_aligned_alloc(size_t alignment, size_t bytes) {
    return taken(aligned_alloc(alignment, bytes), bytes);
}

static void *wrapped_memalign(size_t alignment, size_t bytes) {
    return taken(memalign(alignment, bytes), bytes);
}

static void *wrapped_valloc(size_t bytes) {
    return taken(valloc(bytes), bytes);
}

static int wrapped_posix_memalign(void **block, size_t alignment, size_t bytes) {
    int error = posix_memalign(block, alignment, bytes);
    if (!error)
        taken(*block, bytes);
    return error;
}

static char *wrapped_strdup(const char *text) {
    return taken(strdup(text), strlen(text) + 1);
}

static char *wrapped_strndup(const char *text, size_t most) {
    return taken(strndup(text, most), strnlen(text, most) + 1);
}

// C++'s operators by their mangled names, with a size, an alignment or nothrow after the first argument. All of those
// go in registers, so one signature serves.
// clang-format off
#define DELETES(EACH) \
    EACH(_ZdlPv) EACH(_ZdlPvm) EACH(_ZdlPvRKSt9nothrow_t) EACH(_ZdlPvSt11align_val_t) EACH(_ZdlPvmSt11align_val_t) \
    EACH(_ZdaPv) EACH(_ZdaPvm) EACH(_ZdaPvRKSt9nothrow_t) EACH(_ZdaPvSt11align_val_t) EACH(_ZdaPvmSt11align_val_t) \
    EACH(_ZdlPvSt11align_val_tRKSt9nothrow_t) EACH(_ZdaPvSt11align_val_tRKSt9nothrow_t)
#define NEWS(EACH) \
    EACH(_Znwm) EACH(_ZnwmRKSt9nothrow_t) EACH(_ZnwmSt11align_val_t) EACH(_ZnwmSt11align_val_tRKSt9nothrow_t) \
    EACH(_Znam) EACH(_ZnamRKSt9nothrow_t) EACH(_ZnamSt11align_val_t) EACH(_ZnamSt11align_val_tRKSt9nothrow_t)
// clang-format on

typedef void *cpp_operator(uintptr_t first, uintptr_t second, uintptr_t third);

#define DEFINE_DELETE(name)                                                         \
    static cpp_operator *real##name;                                                \
    static void wrapped##name(uintptr_t block, uintptr_t second, uintptr_t third) { \
        offheap_books_release(block);                                               \
        real##name(block, second, third);                                           \
    }
#define DEFINE_NEW(name)                                                             \
    static cpp_operator *real##name;                                                 \
    static void *wrapped##name(uintptr_t bytes, uintptr_t second, uintptr_t third) { \
        return taken(real##name(bytes, second, third), bytes);                       \
    }
#define LISTED(name) {IMPORT_WRAPPER(name, wrapped##name), &real##name},

DELETES(DEFINE_DELETE)
NEWS(DEFINE_NEW)

static const struct allocator_function {
    struct import_wrapper wrapper;
    cpp_operator **real; // NULL for C's
} functions[] = {{IMPORT_WRAPPER(free, wrapped_free), NULL},
                 DELETES(LISTED) // all that release come first
                 {IMPORT_WRAPPER(realloc, wrapped_realloc), NULL},
                 {IMPORT_WRAPPER(reallocarray, wrapped_reallocarray), NULL},
                 {IMPORT_WRAPPER(malloc, wrapped_malloc), NULL},
                 {IMPORT_WRAPPER(calloc, wrapped_calloc), NULL},
                 {IMPORT_WRAPPER(aligned_alloc, wrapped_aligned_alloc), NULL},
                 {IMPORT_WRAPPER(memalign, wrapped_memalign), NULL},
                 {IMPORT_WRAPPER(valloc, wrapped_valloc), NULL},
                 {IMPORT_WRAPPER(posix_memalign, wrapped_posix_memalign), NULL},
                 {IMPORT_WRAPPER(strdup, wrapped_strdup), NULL},
                 {IMPORT_WRAPPER(__strdup, wrapped_strdup), NULL},
                 {IMPORT_WRAPPER(strndup, wrapped_strndup), NULL},
                 NEWS(LISTED)};

enum {
    FUNCTIONS = sizeof functions / sizeof *functions
};

// The C++ library's operators call malloc, and are seen there. Those of an allocator such as jemalloc do not.
static cpp_operator *operator_of_allocator(const char *name) {
    Dl_info of_operator, of_malloc;
    void *address = dlsym(RTLD_DEFAULT, name);
    cpp_operator *function = NULL;
    if (address && dladdr(address, &of_operator) && dladdr(dlsym(RTLD_DEFAULT, "malloc"), &of_malloc) &&
        of_operator.dli_fbase == of_malloc.dli_fbase)
        memcpy((void *)&function, (void *)&address, sizeof function);
    return function;
}

const struct import_wrapper *malloc_wrappers_prepare(void) {
    static struct import_wrapper wrappers[FUNCTIONS + 1];
    if (wrappers[0].name)
        return wrappers;
    state_at = hotspot_offset("JavaThread", "_thread_state");
    in_native = hotspot_constant("_thread_in_native");
    if (state_at < 0 || in_native < 0)
        return NULL;
    size_t count = 0;
    for (const struct allocator_function *function = functions; function < functions + FUNCTIONS; function++)
        if (!function->real || (*function->real = operator_of_allocator(function->wrapper.name)))
            wrappers[count++] = function->wrapper;
    return wrappers;
}
