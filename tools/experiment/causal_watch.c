#include "tools/experiment/causal_watch.h"

#include "runtime/base/clock.h"
#include "runtime/base/units.h"
#include "tools/base/cli.h"
#include "tools/causal/causal_text.h"
#include "tools/causal/coz_input.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define STANDING_PERIOD (10 * UNITS_SECOND)
#define RESERVED_BYTES 8192 // many experiments' worth
#define PATIENCE (30 * UNITS_SECOND)

static void on_start(void *context, uint64_t pid) {
    struct causal_watch *watch = context;
    watch->has_started = true;
    if (watch->jvm_count < CAUSAL_WATCH_MOST_JVMS)
        watch->jvms[watch->jvm_count++] = (pid_t)pid;
}

static void on_message(void *context, const char *message) {
    struct causal_watch *watch = context;
    watch->has_complained = true;
    cli_warn("%s", message);
}

static void on_end(void *context, uint64_t pid, const char *reason) {
    struct causal_watch *watch = context;
    watch->is_clear |= strcmp(reason, COZ_ENDED_CLEAR) == 0;
    if (strcmp(reason, COZ_ENDED_FAILED) == 0) {
        cli_warn("the experiments were cut short, because the JVM ran out of memory or could not write %s",
                 watch->path);
        watch->has_failed = true;
    }
    for (size_t i = watch->jvm_count; i-- > 0;)
        if (watch->jvms[i] == (pid_t)pid)
            watch->jvms[i] = watch->jvms[--watch->jvm_count];
}

// On a full disk an agent could not even write that it has failed, so room is taken ahead of it.
static bool reserve_room(const struct causal_watch *watch) {
    return fallocate(fileno(watch->file), FALLOC_FL_KEEP_SIZE, ftello(watch->file), RESERVED_BYTES) == 0 ||
           (errno != ENOSPC && errno != EDQUOT);
}

void causal_watch_open(struct causal_watch *watch, const char *path) {
    *watch = (struct causal_watch){.path = path, .reader.results = &watch->results};
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        cli_fail("cannot write %s: it is not a plain file", path);
    if (!(watch->file = fopen(path, "a+e")))
        cli_fail("cannot write %s: %s", path, strerror(errno));
    coz_input_read_more(watch->file, path, &watch->reader);
    // The first new record must not run on from a last line that has no end.
    if (getc(watch->file) != EOF)
        cli_fail("cannot add to %s: its last line has no end", path);
    clearerr(watch->file);
    if (!reserve_room(watch))
        cli_fail("cannot write %s: %s", path, strerror(errno));
    watch->earlier_experiments = watch->results.experiments;
    if (watch->earlier_experiments)
        cli_warn("adding to the experiments that %s holds already; remove it if the program has changed", path);
    watch->reader.listener = (struct coz_listener){on_start, on_message, on_end, watch};
    watch->opened = clock_ns(CLOCK_MONOTONIC);
    watch->next_standing = watch->opened + STANDING_PERIOD;
}

void causal_watch_close(struct causal_watch *watch) {
    fclose(watch->file);
    free(watch->reader.selected);
    causal_results_free(&watch->results);
}

bool causal_watch_update(struct causal_watch *watch) {
    off_t before = ftello(watch->file);
    coz_input_read_more(watch->file, watch->path, &watch->reader);
    if (!watch->has_failed && ftello(watch->file) != before && !reserve_room(watch)) {
        cli_warn("the experiments were cut short: cannot add to %s: %s", watch->path, strerror(errno));
        watch->has_failed = true;
    }
    if (clock_ns(CLOCK_MONOTONIC) >= watch->next_standing && watch->results.experiments > watch->earlier_experiments) {
        watch->next_standing = clock_ns(CLOCK_MONOTONIC) + STANDING_PERIOD;
        // On a terminal, this goes over the progress bar, which is then drawn again below it.
        fputs(isatty(STDERR_FILENO) ? "\r\033[Kjtally: " : "jtally: ", stderr);
        causal_text_write_standing(stderr, &watch->results);
    }
    return watch->is_clear || watch->has_failed || (watch->has_started && !watch->jvm_count);
}

bool causal_watch_is_hopeless(const struct causal_watch *watch) {
    return watch->has_complained && watch->results.experiments == watch->earlier_experiments &&
           clock_ns(CLOCK_MONOTONIC) - watch->opened > PATIENCE;
}
