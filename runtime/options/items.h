// The syntax of an option string: items, their separators and the spellings of a switch.
#ifndef JTALLY_RUNTIME_OPTIONS_ITEMS_H
#define JTALLY_RUNTIME_OPTIONS_ITEMS_H

#include "runtime/options/options.h"

// Sets each option that `text` names, in order.
bool items_apply(struct options *options, const char *text, struct problem *problem);

#endif
