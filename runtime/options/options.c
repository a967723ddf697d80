#include "runtime/options/options.h"

#include <stdio.h>
#include <string.h>

char *options_resolve(const struct options *options, const char *path) {
    const char *directory = *path == '/' ? "" : options->directory;
    const char *slash = *directory && strcmp(directory, "/") != 0 ? "/" : "";
    char *resolved;
    return asprintf(&resolved, "%s%s%s", directory, slash, path) < 0 ? NULL : resolved;
}
