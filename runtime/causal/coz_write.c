#include "runtime/base/spelling.h"
#include "runtime/causal/coz_file.h"

#include <inttypes.h>
#include <math.h>

enum {
    LONGEST_NAME = 4096
};

// Coz's viewer splits a field at each `=`, and puts names in its page as markup.
#define MARKUP "=<>&\""

static void put_text(FILE *out, const char *key, const char *text) {
    fprintf(out, "\t%s=", key);
    spell_name(out, text, MARKUP);
}

static void put_number(FILE *out, const char *key, uint64_t value) {
    fprintf(out, "\t%s=%" PRIu64, key, value);
}

static void put_hundredths(FILE *out, const char *key, uint64_t value) {
    fprintf(out, "\t%s=%" PRIu64 ".%02" PRIu64, key, value / 100, value % 100);
}

// The viewer works the latency out from the mean number of calls in flight. It drops the fraction in a record of text,
// and keeps it in one of JSON. It also keeps one kind of point for each name, so this one's differs.
static void put_latency_point(FILE *out, const struct coz_experiment *experiment) {
    char name[LONGEST_NAME];
    (void)snprintf(name, sizeof name, "%.*s latency", (int)(sizeof name - sizeof " latency"), experiment->point);
    double in_flight = experiment->duration ? (double)experiment->latency / (double)experiment->duration : 0;
    uint64_t billionths = (uint64_t)fmin(in_flight * 1e9, 1e18);
    fputs("{\"type\":\"latency-point\",\"name\":", out);
    spell_quoted_name(out, name, MARKUP);
    fprintf(out,
            ",\"arrivals\":%" PRIu64 ",\"departures\":%" PRIu64 ",\"difference\":%" PRIu64 ".%09" PRIu64
            ",\"latency\":%" PRIu64 "}\n",
            experiment->arrivals, experiment->visits, billionths / 1000000000, billionths % 1000000000,
            experiment->latency);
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
    fputc('\n', out);
    if (experiment->has_latency)
        put_latency_point(out, experiment);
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
