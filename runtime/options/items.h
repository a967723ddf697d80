// The syntax of an option string: items, their separators and the spellings of a switch.
#ifndef JTALLY_RUNTIME_OPTIONS_ITEMS_H
#define JTALLY_RUNTIME_OPTIONS_ITEMS_H

#include "runtime/options/options.h"

// Sets each option that `text` names, in order.
bool items_apply(struct options *options, const char *text, struct problem *problem);

// The length of the first element of a list. With `patterns`, a separator within brackets is part of the element.
size_t items_element_length(const char *text, const char *separators, bool patterns);

#endif
