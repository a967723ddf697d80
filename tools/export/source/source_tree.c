#include "tools/export/source/source_tree.h"

#include "runtime/base/array.h"
#include "runtime/base/interned.h"
#include "runtime/base/spelling.h"
#include "tools/base/cli.h"

#include <errno.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <zip.h>

enum {
    LARGEST_FILE = 4 << 20,
    MOST_ENTRIES = 1000000,
};

struct source_root {
    char *path;
    zip_t *jar; // NULL for a folder
};

static bool is_source(const char *name) {
    static const char *const extensions[] = {".java", ".kt", ".scala", ".groovy", NULL};
    const char *dot = strrchr(name, '.');
    for (const char *const *extension = extensions; dot && *extension; extension++)
        if (strcasecmp(dot, *extension) == 0)
            return true;
    return false;
}

// `entry` counts everything in the folder or jar, source or not.
static void add_file(struct source_tree *tree, const char *path, uint64_t entry) {
    size_t root = tree->root_count - 1;
    if (entry >= MOST_ENTRIES)
        cli_fail("--source %s holds more than %s files", tree->roots[root].path, spell_number(MOST_ENTRIES).text);
    if (!path || !is_source(path))
        return;
    char *copy = strdup(path);
    cli_need_memory(
        copy && ARRAY_APPEND(tree->files, tree->count, (struct source_file){copy, basename(copy), root, entry, NULL}));
}

static void list_folder(struct source_tree *tree, char *folder) {
    FTS *walk = fts_open((char *[]){folder, NULL}, FTS_LOGICAL | FTS_NOCHDIR, NULL);
    cli_need_memory(walk);
    uint64_t seen = 0;
    for (FTSENT *entry; (entry = fts_read(walk)); seen++) {
        const char *within = entry->fts_path + strlen(folder);
        if (entry->fts_level > 0 && entry->fts_name[0] == '.')
            fts_set(walk, entry, FTS_SKIP);
        else if (entry->fts_info == FTS_DNR)
            cli_warn("cannot read %s: %s", entry->fts_path, strerror(entry->fts_errno));
        else
            add_file(tree, entry->fts_info == FTS_F ? within + strspn(within, "/") : NULL, seen);
    }
    fts_close(walk);
}

static void add_root(struct source_tree *tree, const char *path) {
    cli_need_memory(ARRAY_APPEND(tree->roots, tree->root_count, (struct source_root){.path = strdup(path)}));
    struct source_root *root = &tree->roots[tree->root_count - 1];
    cli_need_memory(root->path);
    struct stat status;
    if (stat(path, &status) != 0)
        cli_fail("cannot read --source %s: %s", path, strerror(errno));
    if (S_ISDIR(status.st_mode)) {
        list_folder(tree, root->path);
        return;
    }
    root->jar = S_ISREG(status.st_mode) ? zip_open(path, ZIP_RDONLY, NULL) : NULL;
    if (!root->jar)
        cli_fail("--source takes a folder or a jar of sources, and %s is neither", path);
    for (zip_int64_t entry = 0; entry < zip_get_num_entries(root->jar, 0); entry++)
        add_file(tree, zip_get_name(root->jar, (zip_uint64_t)entry, 0), (uint64_t)entry);
}

void source_tree_open(struct source_tree *tree, const char *list) {
    *tree = (struct source_tree){0};
    char *copy = strdup(list);
    cli_need_memory(copy);
    char *rest = NULL;
    for (char *path = strtok_r(copy, ":", &rest); path; path = strtok_r(NULL, ":", &rest))
        add_root(tree, path);
    free(copy);
    if (!tree->count)
        cli_fail("--source %s holds no Java, Kotlin, Scala or Groovy source file", list);
}

void source_tree_close(struct source_tree *tree) {
    for (size_t i = 0; i < tree->count; i++)
        free(tree->files[i].path);
    for (size_t i = 0; i < tree->root_count; i++) {
        if (tree->roots[i].jar)
            zip_discard(tree->roots[i].jar);
        free(tree->roots[i].path);
    }
    free(tree->files);
    free(tree->roots);
    interned_free(&tree->texts);
}

// How many bytes it read, or -1.
static int64_t read_file(const struct source_root *root, const struct source_file *file, char *buffer, size_t room) {
    int64_t size = -1;
    if (root->jar) {
        zip_file_t *entry = zip_fopen_index(root->jar, file->entry, 0);
        if (entry) {
            size = zip_fread(entry, buffer, room);
            zip_fclose(entry);
        }
        return size;
    }
    char *path;
    cli_need_memory(asprintf(&path, "%s/%s", root->path, file->path) >= 0);
    FILE *in = fopen(path, "re");
    if (in) {
        size = (int64_t)fread(buffer, 1, room, in);
        size = ferror(in) ? -1 : size;
        fclose(in);
    }
    free(path);
    return size;
}

// Compilers count CRLF, and CR alone, as one line ending.
static void unify_line_endings(char *text) {
    char *to = text;
    for (const char *from = text; *from; from++)
        if (from[0] != '\r' || from[1] != '\n')
            *to++ = (char)(*from == '\r' ? '\n' : *from);
    *to = '\0';
}

const char *source_tree_text(struct source_tree *tree, struct source_file *file) {
    if (file->text)
        return file->text;
    char *buffer = calloc(1, LARGEST_FILE + 2);
    cli_need_memory(buffer);
    int64_t size = read_file(&tree->roots[file->root], file, buffer, LARGEST_FILE + 1);
    const char *fault = size < 0                         ? "it cannot be read"
                        : size > LARGEST_FILE            ? "it is larger than 4 MiB"
                        : (int64_t)strlen(buffer) < size ? "it is not UTF-8 text"
                                                         : NULL;
    if (fault) {
        cli_warn("the page leaves out %s: %s", file->path, fault);
        *buffer = '\0';
    }
    unify_line_endings(buffer);
    size_t mark = strlen(SPELLING_BYTE_ORDER_MARK);
    file->text = interned_add(&tree->texts, buffer + (strncmp(buffer, SPELLING_BYTE_ORDER_MARK, mark) ? 0 : mark));
    cli_need_memory(file->text);
    free(buffer);
    return file->text;
}
