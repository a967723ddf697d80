#include "runtime/options/lines.h"

#include "runtime/base/spelling.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_FILE_SIZE (4 << 20)

// `text` has room for one byte past the limit. A pipe with no writer reads as empty instead of holding up the JVM.
static bool read_text(const char *path, char *text, struct problem *problem) {
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (file < 0)
        return problem_set(problem, "cannot read %s: %s", path, strerror(errno));
    fcntl(file, F_SETFL, 0);
    size_t size = 0;
    ssize_t got;
    while ((got = TEMP_FAILURE_RETRY(read(file, text + size, MAX_FILE_SIZE + 1 - size))) > 0)
        size += (size_t)got;
    int cause = errno;
    close(file);
    if (got < 0)
        return problem_set(problem, "cannot read %s: %s", path, strerror(cause));
    if (size > MAX_FILE_SIZE)
        return problem_set(problem, "%s is larger than the limit of %d MB", path, MAX_FILE_SIZE >> 20);
    if (memchr(text, '\0', size))
        return problem_set(problem, "%s:1: this is UTF-16 or not text; save it as UTF-8", path);
    return true;
}

static bool each_line(const char *path, char *text, lines_handler *handle, void *context, struct problem *problem) {
    for (size_t number = 1; *text; number++) {
        char *line = text;
        char *end = line + strcspn(line, "\r\n");
        text = end + (end[0] == '\r' && end[1] == '\n' ? 2 : *end != '\0');
        *end = '\0';
        // On any line, since files get joined with cat.
        if (strncmp(line, SPELLING_BYTE_ORDER_MARK, strlen(SPELLING_BYTE_ORDER_MARK)) == 0)
            line += strlen(SPELLING_BYTE_ORDER_MARK);
        char *trimmed = name_list_trim(line);
        struct problem cause;
        if (*trimmed && *trimmed != '#' && !handle(context, trimmed, trimmed != line, &cause))
            return problem_set(problem, "%s:%zu: %s", path, number, cause.text);
    }
    return true;
}

bool lines_read(const struct options *options, const char *path, lines_handler *handle, void *context,
                struct problem *problem) {
    if (!*path)
        return true;
    char *resolved = options_resolve(options, path);
    char *text = calloc(MAX_FILE_SIZE + 1, 1);
    bool handled = resolved && text
                       ? read_text(resolved, text, problem) && each_line(resolved, text, handle, context, problem)
                       : problem_set(problem, "out of memory");
    free(text);
    free(resolved);
    return handled;
}
