#include "runtime/memory/c_allocator.h"

#include <dlfcn.h>
#include <string.h>

#define WRAP (UINT64_C(1) << 32)

// The members of struct mallinfo and mallinfo2, which older headers lack and newer ones deprecate.
enum {
    ARENA = 0,
    MAPPED = 4,
    USED = 7,
    FREE = 8,
    MEMBERS = 10,
};

struct narrow_mallinfo {
    uint32_t members[MEMBERS];
};

struct wide_mallinfo {
    size_t members[MEMBERS];
};

const char *c_allocator_replacement(void) {
    Dl_info allocator, glibc;
    if (!dladdr(dlsym(RTLD_DEFAULT, "malloc"), &allocator) ||
        !dladdr(dlsym(RTLD_DEFAULT, "gnu_get_libc_version"), &glibc) || allocator.dli_fbase == glibc.dli_fbase)
        return NULL;
    const char *slash = strrchr(allocator.dli_fname, '/');
    return slash ? slash + 1 : allocator.dli_fname;
}

uint64_t c_allocator_widen(uint32_t low_bits, uint64_t about) {
    return low_bits + (about > low_bits ? (about - low_bits + WRAP / 2) / WRAP * WRAP : 0);
}

// glibc's own, even where another library has replaced malloc: one that only watches passes the calls on.
static void *glibc_function(const char *name) {
    void *glibc = dlopen("libc.so.6", RTLD_LAZY | RTLD_NOLOAD);
    void *function = glibc ? dlsym(glibc, name) : NULL;
    if (glibc)
        dlclose(glibc);
    return function;
}

struct malloc_usage c_allocator_usage(const struct mapping_totals *mappings) {
    static struct wide_mallinfo (*wide)(void);
    static struct narrow_mallinfo (*narrow)(void);
    if (!narrow) {
        wide = (struct wide_mallinfo(*)(void))glibc_function("mallinfo2");
        narrow = (struct narrow_mallinfo(*)(void))glibc_function("mallinfo");
    }
    if (wide) {
        struct wide_mallinfo info = wide();
        return (struct malloc_usage){info.members[USED], info.members[FREE], info.members[MAPPED]};
    }
    if (!narrow)
        return (struct malloc_usage){0};
    // Nothing tells whether the free bytes have wrapped, so they are taken to be under 4 GiB.
    struct narrow_mallinfo info = narrow();
    uint64_t arenas = c_allocator_widen(info.members[ARENA], mappings->arena_size), free = info.members[FREE];
    return (struct malloc_usage){arenas > free ? arenas - free : 0, free,
                                 c_allocator_widen(info.members[MAPPED], mappings->unexplained_size)};
}
