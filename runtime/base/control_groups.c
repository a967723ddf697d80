// A group's path says nothing about where its files are: a container mounts its own group at /sys/fs/cgroup, and a
// sidecar mounts another there. But Linux gives both a group's path and each mount's root relative to the cgroup
// namespace of whoever reads them, as in "/../other". So the two can be compared, whichever process the mount is of.
#include "runtime/base/control_groups.h"

#include <glob.h>
#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

struct controller {
    const char *filesystem;
    const char *name; // in /proc/PID/cgroup and among the mount's options; empty in version 2
    const char *usage;
    struct {
        const char *file, *label;
    } limits[2];
    const char *reclaimable[2]; // lines of memory.stat
};

// Above memory.high, Linux slows a group to a crawl. The hierarchical limit covers ancestors that are out of sight.
static const struct controller controllers[][2] = {
    [GROUP_MEMORY] = {{"cgroup2",
                       "",
                       "memory.current",
                       {{"memory.max", ""}, {"memory.high", ""}},
                       {"inactive_file ", "active_file "}},
                      {"cgroup",
                       "memory",
                       "memory.usage_in_bytes",
                       {{"memory.limit_in_bytes", ""}, {"memory.stat", "hierarchical_memory_limit "}},
                       {"total_inactive_file ", "total_active_file "}}},
    [GROUP_THREADS] = {{"cgroup2", "", "pids.current", {{"pids.max", ""}}, {NULL}},
                       {"cgroup", "pids", "pids.current", {{"pids.max", ""}}, {NULL}}},
};

struct group_search {
    const struct controller *controller;
    pid_t pid;
    char group[PATH_MAX];
    struct allowance tightest;
};

static bool is_listed(char *list, const char *name) {
    for (const char *item; (item = strsep(&list, ","));)
        if (strcmp(item, name) == 0)
            return true;
    return false;
}

// A line is `ID:CONTROLLERS:PATH`.
static bool find_group(const char *process, struct group_search *search) {
    FILE *groups = kernel_files_open(process, "cgroup");
    if (!groups)
        return false;
    bool found = false;
    for (char line[PATH_MAX]; !found && fgets(line, sizeof line, groups);) {
        line[strcspn(line, "\n")] = '\0';
        char *path = line;
        strsep(&path, ":");
        char *names = strsep(&path, ":");
        if ((found = path && is_listed(names, search->controller->name)))
            (void)snprintf(search->group, sizeof search->group, "%s", strcmp(path, "/") == 0 ? "" : path);
    }
    fclose(groups);
    return found;
}

static struct allowance read_group(const char *folder, const struct controller *controller) {
    struct allowance group = {kernel_files_figure(folder, controller->usage, ""), NO_FIGURE};
    for (size_t i = 0; i < 2 && controller->limits[i].file; i++) {
        uint64_t limit = kernel_files_figure(folder, controller->limits[i].file, controller->limits[i].label);
        group.limit = limit < group.limit ? limit : group.limit;
    }
    for (size_t i = 0; group.used != NO_FIGURE && i < 2 && controller->reclaimable[i]; i++) {
        uint64_t cached = kernel_files_figure(folder, "memory.stat", controller->reclaimable[i]);
        group.used -= cached <= group.used ? cached : 0;
    }
    return group;
}

// The first `top` bytes of the folder's name are the mount point.
static void read_with_ancestors(struct group_search *search, char *folder, size_t top) {
    for (char *end = strchr(folder, '\0'); end && end >= folder + top; end = strrchr(folder, '/')) {
        *end = '\0';
        struct allowance group = read_group(folder, search->controller);
        if (allowance_left(group) < allowance_left(search->tightest))
            search->tightest = group;
    }
}

static bool has_member(const char *folder, pid_t pid) {
    FILE *members = kernel_files_open(folder, "cgroup.procs");
    if (!members)
        return false;
    bool found = false;
    for (char line[32]; !found && fgets(line, sizeof line, members);)
        found = strtol(line, NULL, 10) == pid;
    fclose(members);
    return found;
}

// Moves past the steps up that a path starts with, and counts them.
static size_t skip_ascent(const char **path) {
    size_t steps = 0;
    for (; strncmp(*path, "/..", 3) == 0 && ((*path)[3] == '/' || !(*path)[3]); *path += 3)
        steps++;
    return steps;
}

// A mount can start above the reader's namespace, which hides the names of the folders in between. And another mount
// can cover it. So only a folder that lists the process is taken for its group.
static void read_mount(struct group_search *search, const char *viewer, const char *root, const char *mount_point) {
    static const char any_folders[] = "/*/*/*/*/*/*/*/*";
    const char *group = search->group;
    root = strcmp(root, "/") == 0 ? "" : root;
    size_t root_ascent = skip_ascent(&root), group_ascent = skip_ascent(&group), shared = strlen(root);
    size_t hidden = root_ascent - group_ascent;
    if (root_ascent < group_ascent || hidden > strlen(any_folders) / 2 || (hidden && shared) ||
        strncmp(group, root, shared) != 0 || (group[shared] && group[shared] != '/'))
        return;
    char pattern[PATH_MAX];
    if (snprintf(pattern, sizeof pattern, "%s/root%s%.*s%s", viewer, mount_point, (int)hidden * 2, any_folders,
                 group + shared) >= (int)sizeof pattern)
        return;
    size_t top = strlen(viewer) + strlen("/root") + strlen(mount_point);
    if (!hidden) {
        if (has_member(pattern, search->pid))
            read_with_ancestors(search, pattern, top);
        return;
    }
    glob_t found = {0};
    if (glob(pattern, GLOB_NOESCAPE | GLOB_NOSORT | GLOB_ONLYDIR, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc; i++)
            if (has_member(found.gl_pathv[i], search->pid))
                read_with_ancestors(search, found.gl_pathv[i], top);
    globfree(&found);
}

// mountinfo writes a space or a backslash in a path as three octal digits.
static char *unescape(char *path) {
    char *to = path;
    for (const char *from = path; *from; to++) {
        bool escaped = *from == '\\' && strspn(from + 1, "01234567") >= 3;
        *to = (char)(escaped ? (from[1] - '0') << 6 | (from[2] - '0') << 3 | (from[3] - '0') : *from);
        from += escaped ? 4 : 1;
    }
    *to = '\0';
    return path;
}

static char *word_after(char **text, int skipped) {
    for (; skipped > 0; skipped--)
        strsep(text, " \n");
    return strsep(text, " \n");
}

// A line is `ID PARENT DEVICE ROOT MOUNT_POINT OPTIONS... - FILESYSTEM SOURCE OPTIONS`.
static void read_mounts(struct group_search *search, const char *viewer) {
    FILE *mounts = kernel_files_open(viewer, "mountinfo");
    if (!mounts)
        return;
    const struct controller *controller = search->controller;
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, mounts) > 0;) {
        char *rest = line;
        char *root = word_after(&rest, 3), *mount_point = word_after(&rest, 0);
        rest = rest ? strstr(rest, " - ") : NULL;
        char *filesystem = word_after(&rest, 2), *options = word_after(&rest, 1);
        if (root && mount_point && filesystem && options && strcmp(filesystem, controller->filesystem) == 0 &&
            (!*controller->name || is_listed(options, controller->name)))
            read_mount(search, viewer, unescape(root), unescape(mount_point));
    }
    free(line);
    fclose(mounts);
}

// The process's mounts may show its group alone, and the reader's may show the ancestors, or nothing of it.
struct allowance control_groups_tightest(const char *process, const char *reader, pid_t pid,
                                         enum group_resource resource) {
    struct group_search search = {.pid = pid, .tightest = {NO_FIGURE, NO_FIGURE}};
    for (size_t version = 0; version < 2; version++) {
        search.controller = &controllers[resource][version];
        if (!find_group(process, &search))
            continue;
        read_mounts(&search, process);
        if (strcmp(process, reader) != 0)
            read_mounts(&search, reader);
    }
    return search.tightest;
}
