// What /proc says about another process.
#ifndef JTALLY_TOOLS_JVM_PROCESS_H
#define JTALLY_TOOLS_JVM_PROCESS_H

#include "runtime/base/problem.h"
#include "tools/container/inside.h"

#include <stdio.h>
#include <sys/types.h>

struct target {
    pid_t pid;
    pid_t own_pid; // as the process knows itself, which differs in a container
    struct identity owner;
    bool suspended;
    bool catches_quit;
    char name[32];
};

// Fails with a message unless `text` is a whole number that could be a process id.
pid_t process_parse_id(const char *text);

// False unless the process lives, and is ours or we are root.
bool process_find(pid_t pid, struct target *target, struct problem *problem);

// As by SIGSTOP.
bool process_is_suspended(pid_t pid);

// Opens /proc/PID/`name`, or returns NULL.
FILE *process_open(pid_t pid, const char *name);

// The path of a mapped file that matches the shell pattern, to be freed, or NULL.
char *process_mapped_file(pid_t pid, const char *pattern);

bool process_is_hotspot(pid_t pid);

#endif
