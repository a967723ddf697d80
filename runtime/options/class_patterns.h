// The classes that `include`, `exclude` or `library` choose. docs/reference/options.md says how a pattern is anchored.
#ifndef JTALLY_RUNTIME_OPTIONS_CLASS_PATTERNS_H
#define JTALLY_RUNTIME_OPTIONS_CLASS_PATTERNS_H

#include "runtime/base/problem.h"
#include "runtime/options/name_list.h"

struct class_patterns {
    struct selector *selectors;
    size_t count;
};

// With `exact_names`, an item that is a plain name means that class or package only. `items` must outlive the result.
bool class_patterns_build(struct class_patterns *patterns, const struct name_list *items, bool exact_names,
                          struct problem *problem);
bool class_patterns_check(const struct name_list *items, bool exact_names, struct problem *problem);
void class_patterns_free(struct class_patterns *patterns);

bool class_patterns_holds(const struct class_patterns *patterns, const char *class_name);

#endif
