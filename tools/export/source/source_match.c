#include "tools/export/source/source_match.h"

#include "tools/base/cli.h"

#include <stdlib.h>
#include <string.h>

struct wanted_class {
    const char *name;         // with no package
    char *folder;             // `com/acme/`, or empty
    struct pattern *packaged; // finds the package's declaration or, for a class with no package, that of any
    struct pattern *declared; // finds the class's
};

size_t source_match_class_length(const char *method) {
    const char *end = memrchr(method, '.', strcspn(method, "("));
    if (!end || *method == '<')
        return 0;
    const char *dot = memrchr(method, '.', (size_t)(end - method));
    const char *name = dot ? dot + 1 : method;
    const char *nested = name < end ? memchr(name + 1, '$', (size_t)(end - name - 1)) : NULL;
    return (size_t)((nested ? nested : end) - method);
}

static struct pattern *pattern_around(const char *before, const char *literal, size_t length, const char *after) {
    char *source;
    cli_need_memory(asprintf(&source, "%s\\Q%.*s\\E%s", before, (int)length, literal, after) >= 0);
    struct pattern *pattern = cli_pattern("--source", source);
    free(source);
    return pattern;
}

// Kotlin puts the top-level functions of Cart.kt in a class CartKt.
static bool is_named_for(const struct source_file *file, const struct wanted_class *wanted) {
    size_t stem = (size_t)(strrchr(file->name, '.') - file->name);
    if (strncmp(file->name, wanted->name, stem) != 0)
        return false;
    return !wanted->name[stem] || (strcmp(wanted->name + stem, "Kt") == 0 && strcmp(file->name + stem, ".kt") == 0);
}

static bool is_in_package_folder(const struct source_file *file, const struct wanted_class *wanted) {
    size_t length = strlen(wanted->folder);
    size_t before_name = (size_t)(file->name - file->path);
    return length ? before_name >= length && strncmp(file->name - length, wanted->folder, length) == 0 : !before_name;
}

static bool holds(struct source_tree *tree, struct source_file *file, const struct wanted_class *wanted, bool by_name) {
    if (by_name ? !is_named_for(file, wanted) : !is_in_package_folder(file, wanted))
        return false;
    const char *text = source_tree_text(tree, file);
    return *text && pattern_search(wanted->packaged, text) == (*wanted->folder != '\0') &&
           (by_name || pattern_search(wanted->declared, text));
}

// False if files differ.
static bool find(struct source_tree *tree, const struct wanted_class *wanted, bool by_name,
                 struct source_file **found) {
    for (struct source_file *file = tree->files; file < tree->files + tree->count; file++) {
        if ((*found && file->root != (*found)->root) || !holds(tree, file, wanted, by_name))
            continue;
        if (*found && file->text != (*found)->text) {
            cli_warn("the page leaves out the source of %s, which could be %s or %s; give --source the right folder",
                     wanted->name, (*found)->path, file->path);
            return false;
        }
        *found = file;
    }
    return true;
}

struct source_file *source_match(struct source_tree *tree, const char *top_level_class) {
    // No source can spell such a name, and it could end the quotation in a pattern.
    if (strchr(top_level_class, '\\') || strlen(top_level_class) > PATH_MAX)
        return NULL;
    const char *dot = strrchr(top_level_class, '.');
    size_t package_length = dot ? (size_t)(dot - top_level_class) : 0;
    struct wanted_class wanted = {.name = dot ? dot + 1 : top_level_class};
    wanted.folder = strndup(top_level_class, (size_t)(wanted.name - top_level_class));
    cli_need_memory(wanted.folder);
    for (char *at = wanted.folder; (at = strchr(at, '.'));)
        *at = '/';
    wanted.packaged =
        pattern_around("(?m)^[ \\t]*package\\s+", top_level_class, package_length, dot ? "(?![\\w.])" : "");
    wanted.declared = pattern_around("(?m)^(?:[\\w@-]+[ \\t]+)*(?:class|interface|enum|record|object|trait)\\s+",
                                     wanted.name, strlen(wanted.name), "\\b");

    // A class that is not public may stand in a file of another name.
    struct source_file *found = NULL;
    bool clear = find(tree, &wanted, true, &found) && (found || find(tree, &wanted, false, &found));
    free(wanted.folder);
    pattern_free(wanted.packaged);
    pattern_free(wanted.declared);
    return clear ? found : NULL;
}
