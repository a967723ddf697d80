#include "agent/instrument/class_dump.h"

#include "agent/base/log.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static bool save(char *path, size_t name_start, struct bytes class_file) {
    // Every dot but that of ".class" becomes a slash, so no part of the name can be "..".
    for (char *at = path + 1, *suffix = strrchr(path, '.'); at < suffix; at++) {
        if (*at != '/' && (*at != '.' || at < path + name_start))
            continue;
        *at = '\0';
        (void)mkdir(path, 0777);
        *at = '/';
    }
    FILE *file = fopen(path, "wbe");
    if (!file)
        return false;
    bool written = fwrite(class_file.data, 1, class_file.length, file) == class_file.length;
    return fclose(file) == 0 && written;
}

void class_dump(const char *folder, const char *dotted_name, struct bytes class_file) {
    static atomic_flag logged = ATOMIC_FLAG_INIT;
    char *path = NULL;
    if (asprintf(&path, "%s/%s.class", folder, dotted_name) < 0)
        return;
    if (!save(path, strlen(folder), class_file) && !atomic_flag_test_and_set(&logged))
        log_line("Cannot write %s: %s", path, strerror(errno));
    free(path);
}
