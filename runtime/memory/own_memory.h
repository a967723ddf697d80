// Reads this process's memory through /proc, where an address that is no longer mapped is an error and not a crash.
#ifndef JTALLY_RUNTIME_MEMORY_OWN_MEMORY_H
#define JTALLY_RUNTIME_MEMORY_OWN_MEMORY_H

#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <unistd.h>

// -1 if Linux refuses, as it does once a process has changed its user. The caller closes it.
static inline int own_memory_open(void) {
    return open("/proc/self/mem", O_RDONLY | O_CLOEXEC);
}

// Also for /proc/self/pagemap.
static inline bool own_memory_read(int file, uint64_t offset, void *into, size_t size) {
    return lseek(file, (off_t)offset, SEEK_SET) >= 0 && read(file, into, size) == (ssize_t)size;
}

#endif
