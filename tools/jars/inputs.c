#include "tools/jars/inputs.h"

#include "tools/base/cli.h"

#include <errno.h>
#include <fts.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <zip.h>

enum {
    MIB = 1 << 20,
    LARGEST_CLASS = 64 * MIB,
    LARGEST_NESTED_ARCHIVE = 512 * MIB,
    DEEPEST_NESTING = 8,
    LONGEST_PREFIX = 4 * MIB,
    // One file may unpack to this much, plus so many times its own size. Even an empty entry costs time to handle.
    UNPACKED_ALLOWANCE = 256 * MIB,
    UNPACKED_RATIO = 20,
    ENTRY_COST = 256,
};

struct walk {
    struct inputs *inputs;
    uint64_t allowance; // what the file may still unpack to
    bool refused;       // past a limit: the rest of the file is not read
};

struct location {
    const char *path, *relative;
    int depth;
};

bool inputs_has_extension(const char *name, const char *extension) {
    const char *dot = strrchr(name, '.');
    return dot && strcasecmp(dot + 1, extension) == 0;
}

bool inputs_names_archive(const char *name) {
    static const char *const extensions[] = {"jar", "war", "ear", "jmod", "zip", NULL};
    for (const char *const *extension = extensions; *extension; extension++)
        if (inputs_has_extension(name, *extension))
            return true;
    return false;
}

// macOS stores a file's attributes beside it, under the same name with "._" in front.
static bool is_wanted(const char *name) {
    return strncmp(basename(name), "._", 2) != 0 && (inputs_has_extension(name, "class") || inputs_names_archive(name));
}

static void complain(struct inputs *inputs, const char *path, const char *what, const char *why) {
    cli_warn("%s: %s: %s", path, what, why);
    inputs->failures++;
}

static void refuse(struct walk *walk, const char *path, const char *limit) {
    complain(walk->inputs, path, "past the limit", limit);
    walk->refused = true;
}

static bool fits(struct walk *walk, const char *path, bool is_class, uint64_t size) {
    if (is_class && size > LARGEST_CLASS)
        refuse(walk, path, "a class may have 64 MiB");
    else if (size > LARGEST_NESTED_ARCHIVE)
        refuse(walk, path, "an archive inside another may have 512 MiB");
    else if (size + ENTRY_COST > walk->allowance)
        refuse(walk, path, "an archive may unpack to 256 MiB plus 20 times its own size");
    else
        walk->allowance -= size + ENTRY_COST;
    return !walk->refused;
}

static char *joined(const char *outer, const char *separator, const char *inner) {
    char *path;
    cli_need_memory(asprintf(&path, "%s%s%s", outer, *outer ? separator : "", inner) >= 0);
    return path;
}

static zip_t *open_zip(const char *path, struct bytes contents, size_t start, zip_error_t *error) {
    zip_source_t *source = path ? zip_source_file_create(path, start, -1, error)
                                : zip_source_buffer_create(contents.data + start, contents.length - start, 0, error);
    zip_t *archive = source ? zip_open_from_source(source, ZIP_RDONLY, error) : NULL;
    if (!archive)
        zip_source_free(source);
    return archive;
}

// Where the zip data starts behind a launch script or a jmod's header, whose offsets may count from there.
static size_t prefix_length(struct bytes head) {
    size_t length = head.length < LONGEST_PREFIX ? head.length : LONGEST_PREFIX;
    const uint8_t *start = memmem(head.data, length, "PK\3\4", 4);
    if (!start)
        start = memmem(head.data, length, "PK\5\6", 4); // no entries
    return start ? (size_t)(start - head.data) : 0;
}

static void read_archive(struct walk *walk, struct location location, struct bytes contents);

// Reads one byte more than the entry declares, so that libzip reaches its end and checks its CRC.
static bool unpack(struct walk *walk, zip_t *archive, const zip_stat_t *entry, const char *path, uint8_t *data) {
    zip_file_t *file = zip_fopen_index(archive, entry->index, 0);
    if (!file) {
        complain(walk->inputs, path, "cannot unpack", zip_strerror(archive));
        return false;
    }
    bool whole = zip_fread(file, data, entry->size + 1) == (zip_int64_t)entry->size && zip_fread(file, data, 1) == 0;
    if (!whole)
        complain(walk->inputs, path, "cannot unpack",
                 zip_error_code_zip(zip_file_get_error(file)) ? zip_file_strerror(file) : "its size is wrong");
    zip_fclose(file);
    return whole;
}

static void read_entry(struct walk *walk, zip_t *archive, const zip_stat_t *entry, struct location outer,
                       size_t container) {
    char *path = joined(outer.path, "!/", entry->name);
    char *relative = joined(outer.relative, "/", entry->name);
    bool is_class = inputs_has_extension(entry->name, "class");
    if (!is_class && outer.depth == DEEPEST_NESTING)
        refuse(walk, path, "archives may nest 8 deep");
    if (!walk->refused && fits(walk, path, is_class, entry->size)) {
        uint8_t *data = malloc(entry->size + 1);
        cli_need_memory(data);
        struct bytes contents = {data, entry->size};
        if (unpack(walk, archive, entry, path, data)) {
            if (is_class)
                walk->inputs->visit(walk->inputs->context, &(struct input_class){path, relative, container, contents});
            else
                read_archive(walk, (struct location){path, relative, outer.depth + 1}, contents);
        }
        free(data);
    }
    free(relative);
    free(path);
}

// An outermost archive is read from its file, and `contents` is only its start.
static void read_archive(struct walk *walk, struct location location, struct bytes contents) {
    const char *file = location.depth == 1 ? location.path : NULL;
    zip_error_t error;
    zip_error_init(&error);
    // libzip would take no bytes at all for an archive with no entries.
    zip_t *archive = contents.length > 0 ? open_zip(file, contents, 0, &error) : NULL;
    if (!archive && prefix_length(contents) > 0)
        archive = open_zip(file, contents, prefix_length(contents), &error);
    if (!archive) {
        complain(walk->inputs, location.path, "not a class or a whole archive",
                 contents.length > 0 ? zip_error_strerror(&error) : "it is empty");
    } else {
        size_t container = walk->inputs->containers++;
        for (zip_int64_t i = 0; i < zip_get_num_entries(archive, 0) && !walk->refused; i++) {
            zip_stat_t entry;
            if (zip_stat_index(archive, (zip_uint64_t)i, 0, &entry) != 0)
                complain(walk->inputs, location.path, "cannot read an entry", zip_strerror(archive));
            else if (is_wanted(entry.name))
                read_entry(walk, archive, &entry, location, container);
        }
        zip_discard(archive);
    }
    zip_error_fini(&error);
}

// `relative` is empty for an operand.
static void read_file(struct inputs *inputs, const char *path, const char *relative, size_t container) {
    struct stat status;
    bool found = stat(path, &status) == 0;
    if (found && !S_ISREG(status.st_mode)) {
        complain(inputs, path, "cannot read", "not a regular file");
        return;
    }
    FILE *stream = found ? fopen(path, "rbe") : NULL;
    if (!stream) {
        complain(inputs, path, "cannot read", strerror(errno));
        return;
    }
    size_t size = (size_t)status.st_size;
    struct walk walk = {.inputs = inputs, .allowance = UNPACKED_ALLOWANCE + UNPACKED_RATIO * (uint64_t)size};
    uint8_t magic[4] = {0};
    bool is_class = (fread(magic, sizeof magic, 1, stream) == 1 && bytes_u4(magic) == 0xCAFEBABE) ||
                    inputs_has_extension(path, "class");
    if (!is_class || fits(&walk, path, true, size)) {
        size_t wanted = is_class || size < LONGEST_PREFIX ? size : LONGEST_PREFIX;
        uint8_t *data = malloc(wanted + 1);
        cli_need_memory(data);
        rewind(stream);
        struct bytes contents = {data, fread(data, 1, wanted, stream)};
        if (ferror(stream))
            complain(inputs, path, "cannot read", strerror(errno));
        else if (is_class)
            inputs->visit(inputs->context, &(struct input_class){path, relative, container, contents});
        else
            read_archive(&walk, (struct location){path, relative, 1}, contents);
        free(data);
    }
    fclose(stream);
}

static int by_name(const FTSENT **left, const FTSENT **right) {
    return strcmp((*left)->fts_name, (*right)->fts_name);
}

// Links to files are followed. Links to folders are not, since they can multiply a tree without end.
void inputs_read(struct inputs *inputs, const char *operand) {
    FTS *tree = fts_open((char *[]){(char *)operand, NULL}, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, by_name);
    if (!tree) {
        complain(inputs, operand, "cannot read", strerror(errno));
        return;
    }
    size_t container = inputs->containers++;
    for (const FTSENT *entry; (entry = fts_read(tree));) {
        const char *below = entry->fts_level > 0 ? entry->fts_path + strlen(operand) : "";
        struct stat target;
        if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR || entry->fts_info == FTS_NS)
            complain(inputs, entry->fts_path, "cannot read", strerror(entry->fts_errno));
        else if (stat(entry->fts_path, &target) == 0 && S_ISDIR(target.st_mode))
            continue;
        else if (entry->fts_level == 0 || is_wanted(entry->fts_name))
            read_file(inputs, entry->fts_path, below + strspn(below, "/"), container);
    }
    fts_close(tree);
}
