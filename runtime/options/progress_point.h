// The line that `progress=` names.
#ifndef JTALLY_RUNTIME_OPTIONS_PROGRESS_POINT_H
#define JTALLY_RUNTIME_OPTIONS_PROGRESS_POINT_H

#include <stdbool.h>
#include <stdint.h>

struct progress_point {
    char class_name[512]; // dotted
    uint16_t line;
};

// Takes `com.acme.Shop:42`, and for the class also `com/acme/Shop.java` and `Lcom/acme/Shop;`, as JCoz's users type it.
bool progress_point_parse(const char *text, struct progress_point *point);

// Whether a class with this dotted name is the one named, or is nested in it. A nested class may be typed with a dot.
bool progress_point_holds(const struct progress_point *point, const char *class_name);

#endif
