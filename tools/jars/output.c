#include "tools/jars/output.h"

#include "runtime/base/problem.h"
#include "tools/base/cli.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zip.h>

// Where a class goes below OUT, to be freed. A lone class goes by its own name. A leading slash is dropped.
static char *path_below(const struct spooled *spooled) {
    struct arena arena = {0};
    const char *name = *spooled->relative ? spooled->relative : bytes_to_utf8(&arena, bytes_of(spooled->name));
    char *path = NULL;
    cli_need_memory(name && asprintf(&path, "%s%s", name + strspn(name, "/"), *spooled->relative ? "" : ".class") >= 0);
    arena_release(&arena);
    return path;
}

// Backslashes count too, since a jar may be unpacked on Windows.
static bool climbs(const char *path) {
    for (size_t length; *path; path += length + strspn(path + length, "/\\")) {
        length = strcspn(path, "/\\");
        if (length == 2 && strncmp(path, "..", 2) == 0)
            return true;
    }
    return false;
}

static void refuse_climbing_names(const struct spool *spool, const char *out) {
    for (size_t i = 0; i < spool->count; i++) {
        char *path = path_below(&spool->classes[i]);
        if (climbs(path))
            cli_fail("%s: the name %s would lead outside %s", spool->classes[i].path, path, out);
        free(path);
    }
}

static void write_class(const struct spool *spool, const char *out) {
    if (spool->count != 1)
        cli_fail("%s can hold one class, but there are %zu; name a folder or a jar", out, spool->count);
    struct bytes bytes = spool_bytes(spool, spool->classes, SPOOL_AFTER);
    fwrite(bytes.data, 1, bytes.length, cli_open_output(out));
    cli_close_output();
}

// libzip writes beside the target and renames. Of two entries with one name, a JVM reads the later.
static void write_archive(const struct spool *spool, const char *out) {
    static const uint8_t no_entries[22] = {'P', 'K', 5, 6};
    if (spool->count == 0) { // libzip would delete the file instead
        fwrite(no_entries, 1, sizeof no_entries, cli_open_output(out));
        cli_close_output();
        return;
    }
    zip_error_t error;
    zip_error_init(&error);
    zip_source_t *file = zip_source_file_create(out, 0, -1, &error);
    zip_t *archive = file ? zip_open_from_source(file, ZIP_CREATE | ZIP_TRUNCATE, &error) : NULL;
    if (!archive)
        cli_fail("cannot write %s: %s", out, zip_error_strerror(&error));
    for (size_t i = 0; i < spool->count; i++) {
        struct bytes bytes = spool_bytes(spool, &spool->classes[i], SPOOL_AFTER);
        char *path = path_below(&spool->classes[i]);
        zip_source_t *source = zip_source_buffer(archive, bytes.data, bytes.length, 0);
        zip_int64_t index = source ? zip_file_add(archive, path, source, ZIP_FL_OVERWRITE) : -1;
        if (index < 0 || zip_set_file_compression(archive, (zip_uint64_t)index, ZIP_CM_DEFLATE, 1) != 0)
            cli_fail("cannot write %s into %s: %s", path, out, zip_strerror(archive));
        free(path);
    }
    if (zip_close(archive) != 0)
        cli_fail("cannot write %s: %s", out, zip_strerror(archive));
}

static bool write_file(int folder, char *path, struct bytes bytes) {
    for (char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        bool made = mkdirat(folder, path, 0777) == 0 || errno == EEXIST;
        *slash = '/';
        if (!made)
            return false;
    }
    int descriptor = openat(folder, path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    FILE *file = descriptor >= 0 ? fdopen(descriptor, "wb") : NULL;
    if (!file)
        return false;
    bool written = fwrite(bytes.data, 1, bytes.length, file) == bytes.length;
    return fclose(file) == 0 && written;
}

static int remove_below(const char *path, const struct stat *status, int kind, struct FTW *position) {
    (void)status;
    (void)kind;
    return position->level > 0 ? remove(path) : 0;
}

static int stop_below(const char *path, const struct stat *status, int kind, struct FTW *position) {
    (void)path;
    (void)status;
    (void)kind;
    return position->level;
}

static bool fill_folder(const struct spool *spool, const char *out, struct problem *problem) {
    int folder = open(out, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool written = folder >= 0 || problem_set(problem, "%s: %s", strerror(errno), out);
    for (size_t i = 0; written && i < spool->count; i++) {
        char *path = path_below(&spool->classes[i]);
        written = write_file(folder, path, spool_bytes(spool, &spool->classes[i], SPOOL_AFTER)) ||
                  problem_set(problem, "%s: %s", strerror(errno), path);
        free(path);
    }
    if (folder >= 0)
        close(folder);
    return written;
}

// An empty folder holds no link that could lead outside it, and nothing that a failure would have to restore.
static void write_folder(const struct spool *spool, const char *out) {
    bool created = mkdir(out, 0777) == 0;
    char *inside;
    cli_need_memory(asprintf(&inside, "%s/.", out) >= 0);
    int entries = created || errno == EEXIST ? nftw(inside, stop_below, 1, FTW_PHYS) : -1;
    if (entries != 0)
        cli_fail("cannot write into %s: %s", out, entries < 0 ? strerror(errno) : "the folder is not empty");
    struct problem problem;
    if (!fill_folder(spool, inside, &problem)) {
        nftw(inside, remove_below, 16, FTW_PHYS | FTW_DEPTH);
        if (created)
            rmdir(out);
        cli_fail("cannot write into %s: %s", out, problem.text);
    }
    free(inside);
}

void output_write(const struct spool *spool, const char *out) {
    bool is_class = inputs_has_extension(out, "class");
    if (!is_class)
        refuse_climbing_names(spool, out);
    // Writing is brief, so a signal can wait until the output is whole or gone.
    sigset_t every;
    sigset_t previous;
    sigfillset(&every);
    sigprocmask(SIG_BLOCK, &every, &previous);
    if (is_class)
        write_class(spool, out);
    else if (inputs_names_archive(out))
        write_archive(spool, out);
    else
        write_folder(spool, out);
    sigprocmask(SIG_SETMASK, &previous, NULL);
}
