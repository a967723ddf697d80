// Output paths: `%p`, `%t` and report numbers. Each function returns a string to free, or NULL when memory runs out.
#ifndef JTALLY_RUNTIME_OPTIONS_OUTPUT_PATHS_H
#define JTALLY_RUNTIME_OPTIONS_OUTPUT_PATHS_H

#include "runtime/options/options.h"

#include <time.h>

struct output_paths {
    const struct options *options;
    time_t start;
    bool per_process; // a name without %p gets `-PID` before its extension
    char *home;       // the working directory when profiling began, or NULL
};

char *output_paths_expand(const struct output_paths *paths, const char *pattern);

// Also replaces the last run of `#` by the last digits of `number`, and honours `per_process`.
char *output_paths_expand_report(const struct output_paths *paths, const char *pattern, uint64_t number);

// An expanded path, for opening. Native code may have changed the working directory since profiling began.
char *output_paths_anchor(const struct output_paths *paths, const char *path);

#endif
