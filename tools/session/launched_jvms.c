#include "tools/session/launched_jvms.h"

#include "runtime/base/channel.h"
#include "runtime/base/clock.h"
#include "runtime/base/tables.h"
#include "runtime/base/units.h"
#include "tools/analysis/load.h"
#include "tools/base/cli.h"
#include "tools/jvm/remote.h"
#include "tools/record/recording.h"

#include <dirent.h>
#include <inttypes.h>
#include <poll.h>
#include <unistd.h>

#define EXIT_PATIENCE (60 * UNITS_SECOND)

struct launched_jvm {
    pid_t pid;
    bool ended;
    bool before_window;        // it ended before the window began
    struct snapshot *baseline; // NULL if it counts from its start
    UT_hash_handle hh;
    char path[];
};

static int folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

char *launched_jvms_open(struct launched_jvms *jvms, const char *beside) {
    int folder = folder_length(beside);
    *jvms = (struct launched_jvms){0};
    cli_need_memory(asprintf(&jvms->prefix, "%.*sjtally-%" PRIx64 "-", folder, beside, clock_ns(CLOCK_REALTIME)) >= 0);
    if (strpbrk(jvms->prefix, ":,#%"))
        cli_fail("the agent cannot write into %.*s, because of the : , # or %% in it; run jtally in that folder",
                 folder, beside);
    char *option;
    cli_need_memory(asprintf(&option, "data=%s%%p.json", jvms->prefix) >= 0);
    return option;
}

static void remember(struct launched_jvms *jvms, pid_t pid) {
    struct launched_jvm *jvm;
    HASH_FIND_INT(jvms->table, &pid, jvm);
    if (jvm)
        return;
    size_t room = strlen(jvms->prefix) + sizeof "2147483647.json";
    cli_need_memory((jvm = calloc(1, sizeof *jvm + room)) != NULL);
    jvm->pid = pid;
    snprintf(jvm->path, room, "%s%d.json", jvms->prefix, pid);
    TABLE_ADD(jvms->table, &jvm->pid, sizeof pid, jvm);
    cli_need_memory(jvm != NULL);
}

static void look_for_new(struct launched_jvms *jvms) {
    const char *name = jvms->prefix + folder_length(jvms->prefix);
    char *path = strndup(jvms->prefix, (size_t)(name - jvms->prefix));
    cli_need_memory(path != NULL);
    DIR *folder = opendir(*path ? path : ".");
    free(path);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (strncmp(entry->d_name, name, strlen(name)) == 0)
            remember(jvms, (pid_t)strtol(entry->d_name + strlen(name), NULL, 10));
    }
    closedir(folder);
}

// The JVM has to be in our process namespace, or its id names some other process here. Its environment tells.
static bool has_our_options(pid_t pid, const char *prefix) {
    FILE *variables = process_open(pid, "environ");
    char *variable = NULL;
    size_t room = 0;
    bool found = false;
    while (variables && !found && getdelim(&variable, &room, '\0', variables) > 0)
        found = strstr(variable, prefix + folder_length(prefix)) != NULL;
    free(variable);
    if (variables)
        fclose(variables);
    return found;
}

static bool is_running(const struct launched_jvms *jvms, struct launched_jvm *jvm, struct target *target) {
    struct problem ignored;
    jvm->ended = jvm->ended || !process_find(jvm->pid, target, &ignored) || !has_our_options(jvm->pid, jvms->prefix);
    return !jvm->ended;
}

pid_t launched_jvms_any_running(struct launched_jvms *jvms) {
    struct target target;
    look_for_new(jvms);
    for (struct launched_jvm *jvm = jvms->table; jvm; jvm = jvm->hh.next) {
        if (is_running(jvms, jvm, &target))
            return jvm->pid;
    }
    return 0;
}

// One that is in the middle of exiting refuses requests, and has yet to write its last profile.
static void await_exit(const struct launched_jvms *jvms, struct launched_jvm *jvm, const struct problem *refusal) {
    struct target target;
    uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + (strstr(refusal->text, CHANNEL_EXITING) ? EXIT_PATIENCE : 0);
    while (is_running(jvms, jvm, &target) && clock_ns(CLOCK_MONOTONIC) < deadline)
        poll(NULL, 0, 10);
}

void launched_jvms_begin_window(struct launched_jvms *jvms) {
    look_for_new(jvms);
    for (struct launched_jvm *jvm = jvms->table; jvm; jvm = jvm->hh.next) {
        struct target target;
        struct problem problem = {""};
        if (is_running(jvms, jvm, &target) && !(jvm->baseline = recording_dump(&target, &problem)))
            await_exit(jvms, jvm, &problem);
        jvm->before_window = !jvm->baseline;
        if (jvm->before_window && !jvm->ended)
            cli_warn("leaving out a JVM: %s", problem.text);
    }
}

static void stop_counting(const struct launched_jvms *jvms, struct launched_jvm *jvm) {
    struct target target;
    struct reply reply;
    struct problem problem;
    if (!is_running(jvms, jvm, &target))
        return;
    if (remote_ask(&target, CHANNEL_STOP "\n", &reply, &problem))
        free(reply.text);
    else
        await_exit(jvms, jvm, &problem);
}

static struct snapshot *take_window(struct launched_jvm *jvm) {
    struct problem problem;
    struct snapshot *window = recording_window(jvm->baseline, load_without_warnings(jvm->path), &problem);
    jvm->baseline = NULL;
    if (!window)
        cli_warn("leaving out process %d, which wrote no profile after the delay; it may have been killed", jvm->pid);
    return window;
}

// Frees the part.
static void add_process(struct snapshot *sum, struct snapshot *part) {
    char name[HOST_NAME_MAX + 32];
    snprintf(name, sizeof name, "%" PRIu64 "@%s", part->facts.pid, part->facts.host ? part->facts.host : "");
    cli_need_memory(snapshot_merge(sum, part, name, true));
    snapshot_free(part);
}

struct snapshot *launched_jvms_collect(struct launched_jvms *jvms) {
    look_for_new(jvms);
    for (struct launched_jvm *jvm = jvms->table; jvm; jvm = jvm->hh.next)
        stop_counting(jvms, jvm);
    struct snapshot *result = NULL;
    for (struct launched_jvm *jvm = jvms->table; jvm; jvm = jvm->hh.next) {
        struct snapshot *window = jvm->before_window ? NULL : take_window(jvm);
        if (window && result && !result->processes) {
            struct snapshot *first = result;
            cli_need_memory((result = snapshot_new()) != NULL);
            add_process(result, first);
        }
        if (window && result)
            add_process(result, window);
        else if (window)
            result = window;
    }
    return result;
}

void launched_jvms_close(struct launched_jvms *jvms) {
    look_for_new(jvms);
    for (struct launched_jvm *jvm = jvms->table; jvm; jvm = jvm->hh.next) {
        unlink(jvm->path);
        snapshot_free(jvm->baseline);
    }
    TABLE_FREE(jvms->table);
    free(jvms->prefix);
}
