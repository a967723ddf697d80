#include "runtime/base/kernel_files.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

FILE *kernel_files_open(const char *folder, const char *name) {
    char path[PATH_MAX];
    return snprintf(path, sizeof path, "%s/%s", folder, name) < (int)sizeof path ? fopen(path, "re") : NULL;
}

uint64_t kernel_files_figure(const char *folder, const char *name, const char *label) {
    FILE *file = kernel_files_open(folder, name);
    if (!file)
        return NO_FIGURE;
    uint64_t figure = NO_FIGURE;
    for (char line[256]; fgets(line, sizeof line, file);) {
        if (strncmp(line, label, strlen(label)) != 0)
            continue;
        const char *value = line + strlen(label) + strspn(line + strlen(label), " \t");
        figure = isdigit((unsigned char)*value) ? strtoull(value, NULL, 10) : NO_FIGURE;
        break;
    }
    fclose(file);
    return figure;
}
