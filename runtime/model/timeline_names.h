// The locations and thread names of one timeline. A name lives for as long as a cell refers to it, so a program that
// keeps making new names does not use up the table.
#ifndef JTALLY_RUNTIME_MODEL_TIMELINE_NAMES_H
#define JTALLY_RUNTIME_MODEL_TIMELINE_NAMES_H

#include "runtime/model/timeline.h"

enum name_kind {
    NAME_LOCATION,
    NAME_THREAD,
    NAME_KINDS,
};

struct name;

struct timeline_names {
    struct name *table;
    const struct place *other[NAME_KINDS];
    size_t bytes;
    uint16_t free_numbers[TIMELINE_MAX_NAMES];
    size_t free_count;
};

bool timeline_names_init(struct timeline_names *names);
void timeline_names_destroy(struct timeline_names *names);

// Each gives a reference to release. Where there is no room for `place`, the result is timeline_names_hold_other's.
const struct place *timeline_names_hold(struct timeline_names *names, enum name_kind kind, struct place place);
const struct place *timeline_names_hold_other(struct timeline_names *names, enum name_kind kind);
const struct place *timeline_names_hold_again(const struct place *name);
void timeline_names_release(struct timeline_names *names, const struct place *name);

#endif
