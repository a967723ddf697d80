#include "agent/collectors/causal/causal_log.h"

#include "agent/base/log.h"
#include "agent/collectors/causal/scope_lines.h"
#include "runtime/base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int file = -1;
static uint64_t opened;

struct coz_batch {
    FILE *out; // NULL if memory has run out
    char *text;
    size_t size;
};

static bool begin(struct coz_batch *batch) {
    *batch = (struct coz_batch){0};
    return (batch->out = open_memstream(&batch->text, &batch->size)) != NULL;
}

// Half a record would make the whole file unreadable, so it is taken off again.
static bool append(struct coz_batch *batch) {
    ssize_t written = batch->out && fclose(batch->out) == 0 ? write(file, batch->text, batch->size) : -1;
    bool whole = written == (ssize_t)batch->size;
    if (!whole)
        log_line("cannot write the results of causal experiments: %s", strerror(written < 0 ? errno : ENOSPC));
    if (!whole && written > 0 && ftruncate(file, lseek(file, 0, SEEK_CUR) - written) != 0)
        log_line("the last line of that file is cut short");
    free(batch->text);
    return whole;
}

static uint64_t elapsed(void) {
    return clock_ns(CLOCK_MONOTONIC) - opened;
}

bool causal_log_open(const char *path) {
    struct coz_batch batch;
    opened = clock_ns(CLOCK_MONOTONIC);
    // Without O_NONBLOCK, a named pipe that nobody reads would keep the program waiting.
    if ((file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NONBLOCK, 0666)) < 0)
        return false;
    if (begin(&batch))
        coz_write_startup(batch.out, clock_ns(CLOCK_REALTIME), (uint64_t)getpid());
    return append(&batch);
}

bool causal_log_experiment(const struct coz_experiment *experiment) {
    struct coz_batch batch;
    if (begin(&batch))
        coz_write_experiment(batch.out, experiment);
    return append(&batch);
}

bool causal_log_samples(void) {
    struct coz_batch batch;
    if (begin(&batch))
        coz_write_runtime(batch.out, elapsed());
    for (size_t i = 0; batch.out && i < scope_lines_count(); i++)
        coz_write_samples(batch.out, scope_lines_at(i)->name, scope_lines_at(i)->samples);
    return append(&batch);
}

void causal_log_message(const char *message) {
    struct coz_batch batch;
    log_repeat("%s", message);
    if (begin(&batch))
        coz_write_message(batch.out, elapsed(), message);
    append(&batch);
}

void causal_log_close(const char *reason) {
    struct coz_batch batch;
    if (file < 0)
        return;
    if (begin(&batch))
        coz_write_shutdown(batch.out, clock_ns(CLOCK_REALTIME), (uint64_t)getpid(), reason);
    append(&batch);
    close(file);
    file = -1;
}
