// glibc 2.17 has no such header, and the kernels of its time have no such system call.
#ifndef JTALLY_TOOLS_PACKAGE_OLD_GLIBC_SYS_RANDOM_H
#define JTALLY_TOOLS_PACKAGE_OLD_GLIBC_SYS_RANDOM_H

#include <fcntl.h>
#include <unistd.h>

static inline ssize_t getrandom(void *buffer, size_t size, unsigned flags) {
    (void)flags;
    int source = open("/dev/urandom", O_RDONLY | O_CLOEXEC);
    if (source < 0)
        return -1;
    ssize_t got = read(source, buffer, size);
    close(source);
    return got;
}

#endif
