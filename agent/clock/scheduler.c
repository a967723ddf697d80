#include "agent/clock/scheduler.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    TEXT_BYTES = 64 // as far as the fields that are read here
};

static void read_start(pid_t thread, const char *name, char text[TEXT_BYTES]) {
    (void)snprintf(text, TEXT_BYTES, "/proc/self/task/%d/%s", thread, name);
    int file = open(text, O_RDONLY | O_CLOEXEC);
    ssize_t length = file < 0 ? 0 : read(file, text, TEXT_BYTES - 1);
    text[length > 0 ? length : 0] = '\0';
    if (file >= 0)
        close(file);
}

// `RAN QUEUED TURNS`, all zero in a kernel that keeps no such figures.
int64_t scheduler_queued_ns(pid_t thread) {
    char text[TEXT_BYTES];
    read_start(thread, "schedstat", text);
    const char *space = strchr(text, ' ');
    return space && strcmp(text, "0 0 0\n") != 0 ? strtoll(space, NULL, 10) : -1;
}

// `ID (NAME) STATE`, where the name may hold anything.
bool scheduler_is_runnable(pid_t thread) {
    char text[TEXT_BYTES];
    read_start(thread, "stat", text);
    const char *end = strrchr(text, ')');
    return end && strncmp(end, ") R", strlen(") R")) == 0;
}
