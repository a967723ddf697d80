#include "agent/base/log.h"

#include "runtime/base/clock.h"
#include "runtime/base/outfile.h"
#include "runtime/base/spelling.h"
#include "runtime/base/units.h"
#include "runtime/model/snapshot.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_HELD 16

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int log_file = -1;
static _Atomic bool is_quiet;
static char *held[MAX_HELD];
static size_t held_count, reported_count;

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

void log_set_quiet(bool quiet) {
    pthread_mutex_lock(&lock);
    is_quiet = quiet;
    while (held_count)
        free(held[--held_count]);
    reported_count = 0;
    pthread_mutex_unlock(&lock);
}

static void hold(const char *text) {
    pthread_mutex_lock(&lock);
    bool wanted = held_count < MAX_HELD;
    for (size_t i = 0; wanted && i < held_count; i++)
        wanted = strcmp(held[i], text) != 0;
    if (wanted &&
        (held[held_count] = strdup(held_count + 1 < MAX_HELD ? text : "The log has more; log.file keeps all")))
        held_count++;
    pthread_mutex_unlock(&lock);
}

bool log_add_notes(struct snapshot *snapshot) {
    bool added = true;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; added && i < held_count; i++)
        added = snapshot_add_note(snapshot, held[i]);
    reported_count = held_count;
    pthread_mutex_unlock(&lock);
    return added;
}

void log_write_unreported(FILE *out) {
    pthread_mutex_lock(&lock);
    for (; reported_count < held_count; reported_count++) {
        spell_name(out, held[reported_count], "");
        fputc('\n', out);
    }
    pthread_mutex_unlock(&lock);
}

static void write_line(const char *text) {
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

__attribute__((format(printf, 2, 0))) static void pass_to(void (*take)(const char *text), const char *format,
                                                          va_list arguments) {
    char text[2048];
    vsnprintf(text, sizeof text, format, arguments);
    take(text);
}

void log_line(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    pass_to(is_quiet ? hold : write_line, format, arguments);
    va_end(arguments);
}

void log_repeat(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (!is_quiet)
        pass_to(write_line, format, arguments);
    va_end(arguments);
}

void log_note(const char *text) {
    hold(text);
    log_repeat("Note: %s", text);
}

void log_refusal(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    pass_to(write_line, format, arguments);
    va_end(arguments);
}
