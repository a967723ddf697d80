// A set of methods, as `track`, `track.file` and `signature` name them. An empty set is NULL.
#ifndef JTALLY_RUNTIME_OPTIONS_METHODS_H
#define JTALLY_RUNTIME_OPTIONS_METHODS_H

#include "runtime/options/options.h"

struct methods;

// Each item is `Class.method` or `Class.*`.
bool methods_check(const struct name_list *items, struct problem *problem);

enum {
    METHODS_MOST_OPERATIONS = 100
};

// The same for `operation`, where each item is one method.
bool methods_check_operations(const struct name_list *items, struct problem *problem);
bool methods_add_list(struct methods **set, const struct name_list *items, struct problem *problem);

bool methods_add_track_file(struct methods **set, const struct options *options, struct problem *problem);
void methods_free(struct methods *set);

bool methods_hold(const struct methods *set, const char *class_name, const char *method);

// The same for equal sets, in any order.
uint64_t methods_checksum(const struct methods *set);

#endif
