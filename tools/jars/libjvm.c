#include "tools/jars/libjvm.h"

#include "tools/base/cli.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static char *pattern_below(const char *home) {
    char *pattern = NULL;
    size_t size;
    FILE *out = open_memstream(&pattern, &size);
    cli_need_memory(out);
    for (; *home; home++)
        fprintf(out, "%s%c", strchr("\\*?[{},", *home) ? "\\" : "", *home);
    fputs("/{lib,jre/lib/*,lib/*}/{server,client}/libjvm.so", out);
    cli_need_memory(fclose(out) == 0);
    return pattern;
}

// `path` is a home, or leads to its bin/java. Java 8 keeps the library below jre and the processor's name.
static char *find_beside(const char *path) {
    char *home = path ? realpath(path, NULL) : NULL;
    if (!home)
        return NULL;
    struct stat status;
    if (strcmp(basename(home), "java") == 0 && stat(home, &status) == 0 && !S_ISDIR(status.st_mode))
        *strrchr(home, '/') = '\0';
    if (strcmp(basename(home), "bin") == 0)
        *strrchr(home, '/') = '\0';
    char *pattern = pattern_below(home);
    glob_t found = {0};
    char *library = glob(pattern, GLOB_BRACE, NULL, &found) == 0 ? strdup(found.gl_pathv[0]) : NULL;
    globfree(&found);
    free(pattern);
    free(home);
    return library;
}

char *libjvm_find(const char *java) {
    if (java && strcmp(java, "java") != 0)
        return find_beside(java);
    char *library = NULL;
    for (const char *folder = getenv("PATH"); folder && *folder && !library; folder += strspn(folder, ":")) {
        size_t length = strcspn(folder, ":");
        char *command;
        cli_need_memory(asprintf(&command, "%.*s/java", (int)length, folder) >= 0);
        library = find_beside(command);
        free(command);
        folder += length;
    }
    return library ? library : find_beside(getenv("JAVA_HOME"));
}
