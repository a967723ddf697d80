#include "tools/base/library.h"

#include "tools/base/cli.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>

char *library_path(void) {
    static const char *const places[] = {".", "../lib/jtally"};
    char command[PATH_MAX];
    if (!realpath("/proc/self/exe", command))
        cli_fail("cannot tell where this command is installed: %s", strerror(errno));
    const char *folder = dirname(command);
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        char *candidate;
        cli_need_memory(asprintf(&candidate, "%s/%s/" LIBRARY_NAME, folder, places[i]) >= 0);
        char *path = realpath(candidate, NULL);
        free(candidate);
        if (path)
            return path;
    }
    cli_fail("cannot find " LIBRARY_NAME " in %s or %s/../lib/jtally", folder, folder);
}

char *library_flag(const char *options) {
    char *path = library_path();
    if (strchr(path, '='))
        cli_fail("the JVM cannot load an agent whose path holds '=': %s", path);
    char *flag;
    cli_need_memory(asprintf(&flag, "-agentpath:%s%s%s", path, *options ? "=" : "", options) >= 0);
    free(path);
    return flag;
}
