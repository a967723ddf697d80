// The source files in the folders and jars that `--source` names. Failures end the command with a message.
#ifndef JTALLY_TOOLS_EXPORT_SOURCE_SOURCE_TREE_H
#define JTALLY_TOOLS_EXPORT_SOURCE_SOURCE_TREE_H

#include <stddef.h>
#include <stdint.h>

struct source_file {
    char *path;       // within its folder or jar
    const char *name; // the last part of the path
    size_t root;      // which folder or jar, from 0
    uint64_t entry;   // its index in a jar
    const char *text; // once it has been read
};

struct source_tree {
    struct source_file *files;
    size_t count;
    struct source_root *roots;
    size_t root_count;
    struct interned *texts;
};

// `list` is separated by colons, like a class path.
void source_tree_open(struct source_tree *tree, const char *list);
void source_tree_close(struct source_tree *tree);

// UTF-8 with no byte-order mark, and with `\n` for every line ending. Equal texts are equal pointers. A file that
// cannot be read gets a warning, and is empty.
const char *source_tree_text(struct source_tree *tree, struct source_file *file);

#endif
