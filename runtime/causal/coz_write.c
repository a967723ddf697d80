#include "runtime/base/spelling.h"
#include "runtime/causal/coz_file.h"

#include <inttypes.h>

// Coz's viewer splits a field at each `=`, and puts names in its page as markup.
static void put_text(FILE *out, const char *key, const char *text) {
    fprintf(out, "\t%s=", key);
    spell_name(out, text, "=<>&\"");
}

static void put_number(FILE *out, const char *key, uint64_t value) {
    fprintf(out, "\t%s=%" PRIu64, key, value);
}

static void put_hundredths(FILE *out, const char *key, uint64_t value) {
    fprintf(out, "\t%s=%" PRIu64 ".%02" PRIu64, key, value / 100, value % 100);
}

// The viewer reads a whole number, and averages those of many experiments. So the mean number of calls in flight is
// rounded up or down by chance, for which the last digits of the duration serve.
static uint64_t calls_in_flight(const struct coz_experiment *experiment) {
    double chance = (double)(experiment->duration % 997) / 997;
    return (uint64_t)((double)experiment->latency / (double)experiment->duration + chance);
}

void coz_write_startup(FILE *out, uint64_t wall_time, uint64_t pid) {
    fprintf(out, "startup\ttime=%" PRIu64 "\tpid=%" PRIu64 "\n", wall_time, pid);
}

void coz_write_experiment(FILE *out, const struct coz_experiment *experiment) {
    fputs("experiment", out);
    put_text(out, "selected", experiment->line);
    put_hundredths(out, "speedup", experiment->percent);
    put_number(out, "duration", experiment->duration);
    put_number(out, "selected-samples", experiment->samples);
    put_hundredths(out, "crowding", (uint64_t)(100 * experiment->crowding));
    fputs("\nthroughput-point", out);
    put_text(out, "name", experiment->point);
    put_number(out, "delta", experiment->visits);
    if (experiment->has_latency) {
        // The viewer keeps one kind of point for each name.
        fputs("\nlatency-point", out);
        put_text(out, "name", experiment->point);
        fputs(" latency", out);
        put_number(out, "arrivals", experiment->arrivals);
        put_number(out, "departures", experiment->visits);
        put_number(out, "difference", calls_in_flight(experiment));
        put_number(out, "latency", experiment->latency);
    }
    fputc('\n', out);
}

void coz_write_runtime(FILE *out, uint64_t elapsed) {
    fprintf(out, "runtime\ttime=%" PRIu64 "\n", elapsed);
}

void coz_write_samples(FILE *out, const char *line, uint64_t count) {
    fputs("samples", out);
    put_text(out, "location", line);
    put_number(out, "count", count);
    fputc('\n', out);
}

void coz_write_message(FILE *out, uint64_t elapsed, const char *message) {
    fprintf(out, "runtime\ttime=%" PRIu64 "\tmessage=", elapsed);
    spell_name(out, message, "");
    fputc('\n', out);
}

void coz_write_shutdown(FILE *out, uint64_t wall_time, uint64_t pid, const char *reason) {
    fprintf(out, "shutdown\ttime=%" PRIu64 "\tpid=%" PRIu64 "\treason=%s\n", wall_time, pid, reason);
}
