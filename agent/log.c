#include "agent/log.h"

#include "runtime/spelling.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int log_file = -1;

bool log_open(const char *path) {
    int opened = *path ? open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0666) : -1;
    if (*path && opened < 0)
        return false;
    pthread_mutex_lock(&lock);
    if (log_file >= 0)
        close(log_file);
    log_file = opened;
    pthread_mutex_unlock(&lock);
    return true;
}

void log_line(const char *format, ...) {
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    // One write for the whole line, so that lines from several JVMs do not mix.
    char *line = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&line, &size);
    if (!out)
        return;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    fprintf(out, "%s: jtally: ", spell_stamp((uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000).text);
    spell_name(out, text, "");
    fputc('\n', out);
    if (fclose(out) == 0) {
        pthread_mutex_lock(&lock);
        // A log that cannot be written has nowhere to say so.
        (void)!write(log_file >= 0 ? log_file : STDERR_FILENO, line, size);
        pthread_mutex_unlock(&lock);
    }
    free(line);
}
