// The locations and thread names of one timeline. A name lives for as long as a cell refers to it, so a program that
// keeps making new names does not use up the table.
#ifndef JTALLY_RUNTIME_TIMELINE_NAMES_H
#define JTALLY_RUNTIME_TIMELINE_NAMES_H

#include "runtime/timeline.h"

enum name_kind {
    NAME_LOCATION,
    NAME_THREAD,
    NAME_KINDS,
};

struct name;

struct names {
    struct name *table;
    const struct place *other[NAME_KINDS];
    size_t bytes;
    uint16_t free_numbers[TIMELINE_MAX_NAMES];
    size_t free_count;
};

bool names_init(struct names *names);
void names_destroy(struct names *names);

// Both give a reference to release. Where there is no room for `place`, the result is names_hold_other's.
const struct place *names_hold(struct names *names, enum name_kind kind, struct place place);
const struct place *names_hold_other(struct names *names, enum name_kind kind);
void names_release(struct names *names, const struct place *name);

#endif
