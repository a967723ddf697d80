#include "agent/jvm/import_slots.h"

#include "agent/base/undo.h"

#include <dlfcn.h>
#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

// Never freed: a later run uses it again.
struct patch {
    void **slot;
    void *original, *replacement;
    const char *name;
    char *library; // the path of the one that holds the slot
    char title[64];
    struct undo_entry entry;
    struct patch *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct patch *patches;

// The loader makes such a page read-only, but async-profiler makes it writable once and relies on that ever after. So
// the kernel is asked to add 0 to the slot, atomically. Unlike /proc/self/maps, that needs no free descriptor.
static bool is_read_only(void **slot) {
    uint32_t unused = 0;
    return syscall(SYS_futex, &unused, FUTEX_WAKE_OP_PRIVATE, 0, NULL, slot,
                   FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0)) < 0 &&
           errno == EFAULT;
}

static bool exchange(void **slot, void *expected, void *wanted) {
    size_t page_size = (size_t)getpagesize();
    void *page = (void *)((uintptr_t)slot & ~(page_size - 1));
    bool read_only = is_read_only(slot);
    if (mprotect(page, page_size, PROT_READ | PROT_WRITE) != 0)
        return false;
    bool exchanged = __atomic_compare_exchange_n(slot, &expected, wanted, false, __ATOMIC_RELEASE, __ATOMIC_RELAXED);
    if (read_only)
        mprotect(page, page_size, PROT_READ);
    return exchanged;
}

static const void *library_of(const void *address) {
    Dl_info where;
    return dladdr(address, &where) ? where.dli_fbase : NULL;
}

// Left alone, a slot leads to the library that defines the function or, until the first call, back into its own.
static bool is_unpatched(void **slot, const void *value, const char *name) {
    const void *library = library_of(value);
    return library == library_of((const void *)slot) || library == library_of(dlsym(RTLD_DEFAULT, name));
}

static bool restore_loaded(const struct patch *patch) {
    pthread_mutex_lock(&lock);
    bool restored = *patch->slot == patch->replacement && exchange(patch->slot, patch->replacement, patch->original);
    pthread_mutex_unlock(&lock);
    return restored || is_unpatched(patch->slot, *patch->slot, patch->name);
}

static const char *path_of(void **slot) {
    Dl_info where;
    return dladdr((const void *)slot, &where) ? where.dli_fname : "";
}

// A JNI library can have been unloaded, and its slots with it. The handle keeps that from happening meanwhile.
static bool restore(void *subject) {
    const struct patch *patch = subject;
    void *handle = dlopen(patch->library, RTLD_LAZY | RTLD_NOLOAD);
    bool restored = strcmp(path_of(patch->slot), patch->library) != 0 || restore_loaded(patch);
    if (handle)
        dlclose(handle);
    return restored;
}

static struct patch *find_patch(void **slot, const void *replacement, const char *library) {
    struct patch *patch = patches;
    while (patch && (patch->slot != slot || patch->replacement != replacement || strcmp(patch->library, library) != 0))
        patch = patch->next;
    return patch;
}

static struct patch *add_patch(void **slot, const char *name, void *replacement, const char *library) {
    struct patch *patch = malloc(sizeof *patch + strlen(library) + 1);
    if (!patch)
        return NULL;
    *patch = (struct patch){.slot = slot,
                            .replacement = replacement,
                            .name = name,
                            .library = memcpy(patch + 1, library, strlen(library) + 1),
                            .entry = {.name = patch->title, .undo = restore, .subject = patch},
                            .next = patches};
    (void)snprintf(patch->title, sizeof patch->title, "the import of %s", name);
    return patches = patch;
}

bool import_slots_fill(void **slot, const char *name, void *replacement) {
    void *value = *slot;
    if (value != replacement && !is_unpatched(slot, value, name))
        return false;
    const char *library = path_of(slot);
    pthread_mutex_lock(&lock);
    struct patch *patch = find_patch(slot, replacement, library);
    patch = patch ? patch : add_patch(slot, name, replacement, library);
    bool filled = patch && (value == replacement || exchange(slot, value, replacement));
    if (filled && value != replacement)
        patch->original = value;
    pthread_mutex_unlock(&lock);
    if (filled)
        undo_add(&patch->entry);
    return filled;
}

bool import_slots_restore(void **slot, const void *replacement) {
    const char *library = path_of(slot);
    pthread_mutex_lock(&lock);
    struct patch *patch = find_patch(slot, replacement, library);
    pthread_mutex_unlock(&lock);
    return !patch || restore(patch);
}
