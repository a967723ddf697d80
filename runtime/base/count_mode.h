// How a run measures allocation: the option `count`, and the kind of profile that it gives.
#ifndef JTALLY_RUNTIME_BASE_COUNT_MODE_H
#define JTALLY_RUNTIME_BASE_COUNT_MODE_H

#include <stdbool.h>

// From the most exact to the least.
enum count_mode {
    COUNT_OBJECTS, // every class is rewritten
    COUNT_LINES,   // only the application's are, and samples divide what a library call made
    COUNT_SAMPLES, // none is, and every figure is an estimate
};

const char *count_mode_name(enum count_mode mode);

// In any letter case. False for no such mode.
bool count_mode_parse(const char *name, enum count_mode *mode);

#endif
