// Writes a file beside its target and then renames it, so that no reader sees half of it.
#ifndef JTALLY_RUNTIME_BASE_OUTFILE_H
#define JTALLY_RUNTIME_BASE_OUTFILE_H

#include <stdbool.h>
#include <stdio.h>

struct outfile {
    FILE *stream;
    char *target;
    char *temporary; // NULL when the target is written in place
};

// A device, pipe or open descriptor (/dev/null, /dev/stdout) is written in place. A symbolic link is followed, and a
// file that is replaced keeps its permissions. Both functions return false with errno set, and leave nothing behind.
bool outfile_open(struct outfile *file, const char *path);
bool outfile_commit(struct outfile *file);

// Leaves the target as it was. Opening and discarding tells whether a path can be written.
void outfile_discard(struct outfile *file);

// The number of this process's descriptor that `path` stands for, such as 1 for /dev/stdout, or else -1.
int outfile_own_descriptor(const char *path);

// Whether `path` is written in place, so that what is written cannot be replaced.
bool outfile_is_stream(const char *path);

// Whether two paths lead to one file, which need not exist yet.
bool outfile_is_same(const char *one, const char *other);

#endif
