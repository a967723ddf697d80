// What the sources use and glibc 2.17 lacks. The tarball's build puts this in front of every file.
#ifndef JTALLY_TOOLS_PACKAGE_OLD_GLIBC_ADDITIONS_H
#define JTALLY_TOOLS_PACKAGE_OLD_GLIBC_ADDITIONS_H

#include <errno.h>
#include <stdlib.h>

static inline void *reallocarray(void *memory, size_t count, size_t size) {
    size_t total = 0;
    if (!__builtin_mul_overflow(count, size, &total))
        return realloc(memory, total);
    errno = ENOMEM;
    return NULL;
}

#endif
