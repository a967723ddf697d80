#include "agent/base/log.h"

#include "runtime/base/clock.h"
#include "runtime/base/outfile.h"
#include "runtime/base/spelling.h"
#include "runtime/base/units.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int log_file = -1;

// Opened anew, a file behind /dev/stdout would get a second position, and the program would overwrite the log.
static int open_for_log(const char *path) {
    int own = outfile_own_descriptor(path);
    return own >= 0 ? fcntl(own, F_DUPFD_CLOEXEC, 0)
                    : open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0666);
}

bool log_open(const char *path) {
    int opened = *path ? open_for_log(path) : -1;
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
    fprintf(out, "%s: jtally: ", spell_stamp(clock_ns(CLOCK_REALTIME) / UNITS_MILLISECOND).text);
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
