// Finds the file that a class was compiled from. A profile holds no file names, so this goes by what files declare.
#ifndef JTALLY_TOOLS_EXPORT_SOURCE_SOURCE_MATCH_H
#define JTALLY_TOOLS_EXPORT_SOURCE_SOURCE_MATCH_H

#include "tools/export/source/source_tree.h"

// How much of `com.acme.Shop$Cart.add` names its top-level class, `com.acme.Shop`. 0 if it is no method's name.
size_t source_match_class_length(const char *method);

// NULL if there is none, or, with a warning, if the first folder or jar that has one has several that differ.
struct source_file *source_match(struct source_tree *tree, const char *top_level_class);

#endif
