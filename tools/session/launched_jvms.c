#include "tools/session/launched_jvms.h"

#include "runtime/base/clock.h"
#include "tools/analysis/load.h"
#include "tools/base/cli.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

char *launched_jvms_open(struct launched_jvms *jvms, const char *beside) {
    const char *slash = strrchr(beside, '/');
    int folder = slash ? (int)(slash - beside) + 1 : 0;
    cli_need_memory(asprintf(&jvms->prefix, "%.*sjtally-%" PRIx64 "-", folder, beside, clock_ns(CLOCK_REALTIME)) >= 0);
    jvms->name = jvms->prefix + folder;
    if (strpbrk(jvms->prefix, ":,#%"))
        cli_fail("the agent cannot write into %.*s, because of the : , # or %% in it; run jtally in that folder",
                 folder, beside);
    char *option;
    cli_need_memory(asprintf(&option, "data=%s%%p.json", jvms->prefix) >= 0);
    return option;
}

void launched_jvms_visit(const struct launched_jvms *jvms, void (*visit)(void *context, pid_t pid), void *context) {
    char *path = strndup(jvms->prefix, (size_t)(jvms->name - jvms->prefix));
    cli_need_memory(path != NULL);
    DIR *folder = opendir(*path ? path : ".");
    free(path);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (strncmp(entry->d_name, jvms->name, strlen(jvms->name)) == 0)
            visit(context, (pid_t)strtol(entry->d_name + strlen(jvms->name), NULL, 10));
    }
    closedir(folder);
}

static char *path_of(const struct launched_jvms *jvms, pid_t pid) {
    char *path;
    cli_need_memory(asprintf(&path, "%s%d.json", jvms->prefix, pid) >= 0);
    return path;
}

struct snapshot *launched_jvms_load(const struct launched_jvms *jvms, pid_t pid) {
    char *path = path_of(jvms, pid);
    struct stat status;
    struct snapshot *profile = stat(path, &status) == 0 && status.st_size ? load_without_warnings(path) : NULL;
    free(path);
    return profile;
}

static void delete_file(void *jvms, pid_t pid) {
    char *path = path_of(jvms, pid);
    unlink(path);
    free(path);
}

void launched_jvms_delete_files(struct launched_jvms *jvms) {
    launched_jvms_visit(jvms, delete_file, jvms);
}
