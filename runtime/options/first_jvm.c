#include "runtime/options/first_jvm.h"

#include "runtime/base/channel.h"
#include "runtime/base/clock.h"
#include "runtime/base/outfile.h"
#include "runtime/options/output_paths.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct file_state {
    char text[96]; // empty if no report stands there for another JVM to replace
};

static struct file_state state_of(const struct options *options, const char *pattern) {
    struct file_state state = {""};
    struct stat status;
    struct output_paths paths = {.options = options, .start = time(NULL)};
    char *path = *pattern ? output_paths_expand_report(&paths, pattern, options->filecount == 1 ? 0 : 1) : NULL;
    if (path && outfile_own_descriptor(path) < 0 && stat(path, &status) == 0 && !S_ISCHR(status.st_mode))
        snprintf(state.text, sizeof state.text, "/%ju-%jd.%ld/", (uintmax_t)status.st_ino,
                 (intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
    free(path);
    return state;
}

char *first_jvm_token(const struct options *options) {
    char *token;
    int length = asprintf(&token, "jtally-run-%d-%" PRIu64 "%s%s", getpid(), clock_ns(CLOCK_REALTIME),
                          state_of(options, options->file).text, state_of(options, options->data).text);
    return length < 0 ? NULL : token;
}

bool first_jvm_claim(const struct options *options, const char *token) {
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(token, "/"), token);
    int claim = channel_bind(name);
    if (claim < 0 && errno == EADDRINUSE)
        return false;
    bool first =
        strstr(token, state_of(options, options->file).text) && strstr(token, state_of(options, options->data).text);
    if (!first && claim >= 0)
        close(claim);
    return first;
}
