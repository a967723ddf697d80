// The classes that `include`, `exclude` or `library` choose. docs/options.md says how a pattern is anchored.
#ifndef JTALLY_RUNTIME_OPTIONS_CLASS_PATTERNS_H
#define JTALLY_RUNTIME_OPTIONS_CLASS_PATTERNS_H

#include "runtime/base/problem.h"
#include "runtime/options/name_list.h"

struct selection {
    struct selector *selectors;
    size_t count;
};

// With `exact_names`, an item that is a plain name means that class or package only. `items` must outlive the result.
bool selection_build(struct selection *selection, const struct name_list *items, bool exact_names,
                     struct problem *problem);
bool selection_check(const struct name_list *items, bool exact_names, struct problem *problem);
void selection_free(struct selection *selection);

bool selection_holds(const struct selection *selection, const char *class_name);

#endif
