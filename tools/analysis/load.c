#include "tools/analysis/load.h"

#include "runtime/base/spelling.h"
#include "runtime/formats/profile.h"
#include "tools/analysis/gaps.h"
#include "tools/base/cli.h"
#include "tools/text/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define MAX_FILE_MIB 1024
#define MAX_FILE_BYTES ((size_t)MAX_FILE_MIB << 20)
#define FIRST_READ ((size_t)64 << 10)

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool is_text(const char *text, size_t size, struct problem *problem) {
    if (starts_with(text, "\xff\xfe") || starts_with(text, "\xfe\xff"))
        return problem_set(problem, "it is UTF-16: save it as UTF-8");
    return !memchr(text, 0, size) || problem_set(problem, "it holds binary data, so it is not a jtally profile or an "
                                                          "aprof.txt. A pprof or JFR export cannot be read back");
}

// A stream such as /dev/stdout gets each dump after the one before, and the last one counts, as in a text report.
static char *last_profile(char *text) {
    for (char *next; (next = strstr(text, "\n}\n{\"format\""));)
        text = next + strlen("\n}\n");
    return text;
}

struct snapshot *load_parse(char *text, size_t size, struct problem *problem) {
    if (!is_text(text, size, problem))
        return NULL;
    size_t skipped = starts_with(text, SPELLING_BYTE_ORDER_MARK) ? strlen(SPELLING_BYTE_ORDER_MARK) : 0;
    char first = text[skipped + strspn(text + skipped, " \t\r\n")];
    if (!first) {
        problem_set(problem, "it is empty");
        return NULL;
    }
    if (first != '{')
        return text_reader_parse(text + skipped, problem);
    const char *profile = last_profile(text + skipped);
    return profile_parse(profile, size - (size_t)(profile - text), problem);
}

static _Noreturn void refuse_size(const char *path) {
    cli_fail("cannot read %s: it is over the limit of %d MiB", path, MAX_FILE_MIB);
}

static void check_reading(gzFile file, const char *path) {
    int error;
    gzerror(file, &error);
    if (error != Z_OK)
        cli_fail("cannot read %s: %s", path,
                 error == Z_ERRNO       ? strerror(errno)
                 : error == Z_BUF_ERROR ? "it is truncated: the gzip data ends early"
                 : error == Z_MEM_ERROR ? "out of memory"
                                        : "its gzip data is damaged");
}

// zlib reads a file that is not compressed as it is.
static gzFile open_input(const char *path) {
    int descriptor = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0)
        cli_fail("cannot read %s: %s", path, strerror(errno));
    if (S_ISREG(status.st_mode) && (size_t)status.st_size > MAX_FILE_BYTES)
        refuse_size(path);
    gzFile file = gzdopen(descriptor, "r");
    cli_need_memory(file);
    return file;
}

// Stops early at binary data, which the parser will refuse whatever follows.
static char *read_all(gzFile file, const char *path, size_t *size) {
    char *text = NULL;
    *size = 0;
    for (size_t room = FIRST_READ;; room = room * 2 < MAX_FILE_BYTES ? room * 2 : MAX_FILE_BYTES + 1) {
        char *longer = realloc(text, room + 1);
        if (!longer)
            cli_fail("cannot read %s: out of memory", path);
        text = longer;
        size_t count = gzfread(text + *size, 1, room - *size, file);
        check_reading(file, path);
        bool binary = memchr(text + *size, 0, count) != NULL;
        *size += count;
        text[*size] = '\0';
        if (*size > MAX_FILE_BYTES)
            refuse_size(path);
        if (binary || *size < room)
            return text;
    }
}

struct snapshot *load_without_warnings(const char *path) {
    gzFile file = open_input(path);
    size_t size;
    char *text = read_all(file, path, &size);
    gzclose(file);
    struct problem problem;
    struct snapshot *snapshot = load_parse(text, size, &problem);
    free(text);
    if (!snapshot)
        cli_fail("cannot read %s: %s", path, problem.text);
    return snapshot;
}

struct snapshot *load_profile(const char *path) {
    struct snapshot *snapshot = load_without_warnings(path);
    gaps_warn(snapshot, path);
    return snapshot;
}
