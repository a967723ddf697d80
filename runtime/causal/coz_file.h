// Coz's profile format: a record on each line, as a word and then tab-separated `key=value` fields.
// docs/reference/profile-format.md lists the records, and the fields that jtally adds, which Coz's viewer passes over.
#ifndef JTALLY_RUNTIME_CAUSAL_COZ_FILE_H
#define JTALLY_RUNTIME_CAUSAL_COZ_FILE_H

#include "runtime/base/problem.h"
#include "runtime/causal/causal_results.h"

#include <stdio.h>

#define COZ_LONGEST_LINE 65536

// The `reason` of a `shutdown` record.
#define COZ_ENDED_CLEAR "clear"
#define COZ_ENDED_TIME_UP "time-up"
#define COZ_ENDED_STOPPED "stopped"
#define COZ_ENDED_FAILED "failed"

// Times are virtual, in nanoseconds.
struct coz_experiment {
    const char *line, *point;
    unsigned percent;
    uint64_t duration, samples, visits;
    double crowding;
    bool has_latency;
    uint64_t arrivals, latency; // the second is the time of all calls within the experiment
};

// None of these follows the locale. Times since 1970 are in nanoseconds.
void coz_write_startup(FILE *out, uint64_t wall_time, uint64_t pid);
void coz_write_experiment(FILE *out, const struct coz_experiment *experiment);
void coz_write_runtime(FILE *out, uint64_t elapsed);
void coz_write_samples(FILE *out, const char *line, uint64_t count);
void coz_write_message(FILE *out, uint64_t elapsed, const char *message);
void coz_write_shutdown(FILE *out, uint64_t wall_time, uint64_t pid, const char *reason);

// Hears what jtally's agent says of its run. Any member may be NULL.
struct coz_listener {
    void (*started)(void *context, uint64_t pid);
    void (*said)(void *context, const char *message);
    void (*ended)(void *context, uint64_t pid, const char *reason);
    void *context;
};

// Start with {.results = ...}, and free `selected` at the end.
struct coz_reader {
    struct causal_results *results;
    struct coz_listener listener;
    uint64_t line_number, records;
    char *selected; // the line of the latest experiment, or NULL before the first
    double speedup, duration;
};

// Reads the next line, and may change it. It takes Coz's text and JSON records, and JCoz's with their log prefix.
// False if the line is damaged or memory runs out; the problem then names the line.
bool coz_read_line(struct coz_reader *reader, char *line, struct problem *problem);

#endif
