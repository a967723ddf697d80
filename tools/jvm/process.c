#include "tools/jvm/process.h"

#include "runtime/base/units.h"
#include "tools/base/cli.h"

#include <fnmatch.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

pid_t process_parse_id(const char *text) {
    uint64_t pid;
    if (!units_parse_count(text, &pid) || pid < 1 || pid > INT_MAX)
        cli_fail("'%s' is not a process id", text);
    return (pid_t)pid;
}

FILE *process_open(pid_t pid, const char *name) {
    char *path;
    cli_need_memory(asprintf(&path, "/proc/%d/%s", pid, name) >= 0);
    FILE *file = fopen(path, "re");
    free(path);
    return file;
}

// Ids are listed as real, effective, saved and file system.
static unsigned long effective_id(const char *value) {
    return strtoul(value + strcspn(value, "\t"), NULL, 10);
}

static void read_status(FILE *status, struct target *target, bool *ended) {
    for (char line[512]; fgets(line, sizeof line, status);) {
        line[strcspn(line, "\n")] = '\0';
        const char *last_column = strrchr(line, '\t');
        char *value = line;
        const char *key = strsep(&value, "\t");
        if (!value)
            continue;
        if (strcmp(key, "Name:") == 0) {
            snprintf(target->name, sizeof target->name, "%s", value);
        } else if (strcmp(key, "State:") == 0) {
            *ended = *value == 'Z' || *value == 'X';
            target->suspended = *value == 'T';
        } else if (strcmp(key, "Tgid:") == 0) {
            target->pid = (pid_t)strtol(value, NULL, 10);
        } else if (strcmp(key, "NStgid:") == 0) {
            target->own_pid = (pid_t)strtol(last_column + 1, NULL, 10);
        } else if (strcmp(key, "Uid:") == 0) {
            target->owner.user = (uid_t)effective_id(value);
        } else if (strcmp(key, "Gid:") == 0) {
            target->owner.group = (gid_t)effective_id(value);
        } else if (strcmp(key, "SigCgt:") == 0) {
            target->catches_quit = strtoull(value, NULL, 16) >> (SIGQUIT - 1) & 1;
        }
    }
}

bool process_find(pid_t pid, struct target *target, struct problem *problem) {
    *target = (struct target){.own_pid = pid};
    bool ended = true;
    FILE *status = process_open(pid, "status");
    if (status) {
        read_status(status, target, &ended);
        fclose(status);
    }
    if (ended)
        return problem_set(problem, "no such process: %d", pid);
    if (target->pid != pid)
        return problem_set(problem, "no such process: %d is a thread of process %d", pid, target->pid);
    if (geteuid() != 0 && geteuid() != target->owner.user)
        return problem_set(problem, "process %d belongs to another user (uid %u); run jtally as that user or as root",
                           pid, target->owner.user);
    return true;
}

bool process_is_suspended(pid_t pid) {
    struct target target;
    struct problem ignored;
    return process_find(pid, &target, &ignored) && target.suspended;
}

char *process_mapped_file(pid_t pid, const char *pattern) {
    FILE *maps = process_open(pid, "maps");
    if (!maps)
        return NULL;
    char *found = NULL;
    for (char line[PATH_MAX + 128]; !found && fgets(line, sizeof line, maps);) {
        line[strcspn(line, "\n")] = '\0';
        const char *path = strchr(line, '/');
        if (path && fnmatch(pattern, path, 0) == 0)
            cli_need_memory((found = strdup(path)) != NULL);
    }
    fclose(maps);
    return found;
}

bool process_is_hotspot(pid_t pid) {
    char *jvm = process_mapped_file(pid, "*/libjvm.so*");  // a JDK that has been upgraded adds " (deleted)"
    char *openj9 = process_mapped_file(pid, "*/libj9vm*"); // it has a libjvm.so too
    bool is_hotspot = jvm && !openj9;
    free(jvm);
    free(openj9);
    return is_hotspot;
}
