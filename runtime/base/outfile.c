#include "runtime/base/outfile.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_LINKS 40

static int folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

static bool names_descriptor(const char *path) {
    return strncmp(path, "/proc/", strlen("/proc/")) == 0 || strncmp(path, "/dev/fd/", strlen("/dev/fd/")) == 0;
}

// Not realpath: the file at the end of the links need not exist yet.
static char *follow_links(const char *path) {
    char *current = strdup(path);
    for (int links = 0; current && links < MAX_LINKS && !names_descriptor(current); links++) {
        char link[PATH_MAX];
        ssize_t length = readlink(current, link, sizeof link);
        if (length <= 0)
            break;
        char *next;
        if (asprintf(&next, "%.*s%.*s", link[0] == '/' ? 0 : folder_length(current), current, (int)length, link) < 0)
            next = NULL;
        free(current);
        current = next;
    }
    return current;
}

int outfile_own_descriptor(const char *path) {
    char own_folder[32];
    snprintf(own_folder, sizeof own_folder, "/proc/%d/fd/", getpid());
    const char *const folders[] = {"/dev/fd/", "/proc/self/fd/", own_folder};
    char *target = follow_links(path);
    int descriptor = -1;
    for (size_t i = 0; target && i < sizeof folders / sizeof *folders; i++) {
        const char *number = target + folder_length(target);
        if (strlen(folders[i]) == (size_t)(number - target) && strncmp(target, folders[i], strlen(folders[i])) == 0 &&
            *number && !number[strspn(number, "0123456789")])
            descriptor = (int)strtol(number, NULL, 10);
    }
    free(target);
    return descriptor;
}

bool outfile_is_stream(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && (!S_ISREG(status.st_mode) || outfile_own_descriptor(path) >= 0);
}

static bool is_same_inode(const char *one, const char *other) {
    struct stat first;
    struct stat second;
    return stat(one, &first) == 0 && stat(other, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

// Cuts both paths down to their folders.
static bool have_same_folder_and_name(char *one, char *other) {
    char *first_name = one + folder_length(one);
    char *second_name = other + folder_length(other);
    if (strcmp(first_name, second_name) != 0)
        return false;
    *first_name = *second_name = '\0';
    return is_same_inode(*one ? one : ".", *other ? other : ".");
}

bool outfile_is_same(const char *one, const char *other) {
    char *first = follow_links(one);
    char *second = follow_links(other);
    bool same = is_same_inode(one, other) || (first && second && have_same_folder_and_name(first, second));
    free(first);
    free(second);
    return same;
}

// Does not wait for a pipe that nobody reads. One of the process's own descriptors is shared, position and all.
static int open_in_place(const char *path) {
    int own = outfile_own_descriptor(path);
    if (own >= 0)
        return fcntl(own, F_DUPFD_CLOEXEC, 0);
    int descriptor = open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (descriptor >= 0)
        fcntl(descriptor, F_SETFL, O_APPEND);
    return descriptor;
}

// Not mkstemp: that ignores the umask, which a process with threads cannot safely read.
static int open_temporary(struct outfile *file, const struct stat *replaced) {
    uint64_t random;
    char *name;
    if (replaced && faccessat(AT_FDCWD, file->target, W_OK, AT_EACCESS) != 0)
        return -1;
    if (getrandom(&random, sizeof random, 0) != sizeof random ||
        asprintf(&name, "%.*s.jtally-%016" PRIx64, folder_length(file->target), file->target, random) < 0)
        return -1;
    int descriptor = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, replaced ? 0600 : 0666);
    if (descriptor < 0) {
        free(name);
        return -1;
    }
    file->temporary = name;
    if (replaced)
        fchmod(descriptor, replaced->st_mode & 0777);
    return descriptor;
}

bool outfile_open(struct outfile *file, const char *path) {
    *file = (struct outfile){0};
    // stat lets the kernel refuse a link that another user planted in a shared folder, before we follow it by hand.
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if ((!exists && (errno != ENOENT || !*path)) || !(file->target = follow_links(path)))
        return false;
    bool in_place = exists && (!S_ISREG(status.st_mode) || names_descriptor(file->target));
    int descriptor = in_place ? open_in_place(path) : open_temporary(file, exists ? &status : NULL);
    if (descriptor >= 0 && !(file->stream = fdopen(descriptor, "w")))
        close(descriptor);
    if (!file->stream)
        outfile_discard(file);
    return file->stream != NULL;
}

bool outfile_commit(struct outfile *file) {
    bool written = !ferror(file->stream);
    written = fclose(file->stream) == 0 && written;
    file->stream = NULL;
    if (written && file->temporary && (written = rename(file->temporary, file->target) == 0)) {
        free(file->temporary);
        file->temporary = NULL;
    }
    outfile_discard(file);
    return written;
}

void outfile_discard(struct outfile *file) {
    int cause = errno;
    if (file->stream)
        fclose(file->stream);
    if (file->temporary)
        unlink(file->temporary);
    free(file->temporary);
    free(file->target);
    *file = (struct outfile){0};
    errno = cause;
}
