#include "runtime/options/output_paths.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// As HotSpot spells %t in the names of its own logs.
static void write_start(FILE *out, time_t start) {
    struct tm local;
    char text[32];
    if (localtime_r(&start, &local) && strftime(text, sizeof text, "%Y-%m-%d_%H-%M-%S", &local))
        fputs(text, out);
}

char *output_paths_expand(const struct output_paths *paths, const char *pattern) {
    char *expanded = NULL;
    size_t size;
    FILE *out = open_memstream(&expanded, &size);
    if (!out)
        return NULL;
    for (const char *at = pattern; *at; at++) {
        if (at[0] != '%' || !at[1] || !strchr("pt%", at[1]))
            fputc(*at, out);
        else if (*++at == 'p')
            fprintf(out, "%d", getpid());
        else if (*at == 't')
            write_start(out, paths->start);
        else
            fputc('%', out);
    }
    char *resolved = fclose(out) == 0 && expanded ? options_resolve(paths->options, expanded) : NULL;
    free(expanded);
    return resolved;
}

static char *with_process(const char *pattern) {
    const char *slash = strrchr(pattern, '/');
    const char *name = slash ? slash + 1 : pattern;
    const char *dot = strrchr(name, '.');
    const char *extension = dot && dot != name ? dot : name + strlen(name);
    char *result;
    return asprintf(&result, "%.*s-%%p%s", (int)(extension - pattern), pattern, extension) < 0 ? NULL : result;
}

char *output_paths_expand_report(const struct output_paths *paths, const char *pattern, uint64_t number) {
    bool shareable = strstr(pattern, "%p") ||
                     (strncmp(pattern, "/dev/", strlen("/dev/")) == 0 && !strchr(pattern + strlen("/dev/"), '/'));
    char *numbered = paths->per_process && !shareable ? with_process(pattern) : strdup(pattern);
    if (!numbered)
        return NULL;
    const char *last = strrchr(numbered, '#');
    for (size_t end = last ? (size_t)(last - numbered) + 1 : 0; end && numbered[end - 1] == '#'; end--, number /= 10)
        numbered[end - 1] = (char)('0' + number % 10);
    char *path = output_paths_expand(paths, numbered);
    free(numbered);
    return path;
}

char *output_paths_anchor(const struct output_paths *paths, const char *path) {
    // A folder that was renamed, or whose parents are closed to this user, can be reached only from within.
    if (*path == '/' || !paths->home || access(paths->home, X_OK) != 0)
        return strdup(path);
    char *anchored;
    return asprintf(&anchored, "%s/%s", paths->home, path) < 0 ? NULL : anchored;
}
