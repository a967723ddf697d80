// The report and profile files of one profiling session.
#ifndef JTALLY_AGENT_CONTROL_REPORTS_H
#define JTALLY_AGENT_CONTROL_REPORTS_H

#include "agent/control/destination.h"
#include "runtime/formats/prometheus.h"
#include "runtime/formats/text.h"
#include "runtime/model/dump_reason.h"
#include "runtime/options/output_paths.h"

#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>

struct reports {
    struct output_paths paths;
    char *arguments;
    char host[HOST_NAME_MAX + 1];
    char jvm[256];
    char command[1024];
    uint64_t start_ms; // since 1970
    uint64_t start_ns; // on the monotonic clock

    pthread_mutex_t writing; // guards the rest, and is taken before any lock that a snapshot needs
    bool begun, ended;
    struct snapshot *previous; // the totals in the last text report, from which LAST counts
    struct report_file {
        const char *option;
        const char *pattern;
        struct destination destination;
        _Atomic uint64_t written;
        bool failing;
    } text, data, metrics;

    pthread_mutex_t series_lock; // no other lock is taken under it
    struct prometheus_series series;
};

// Refuses a path that cannot be written, and one file that is named twice. Call reports_close either way.
bool reports_open(struct reports *reports, const struct output_paths *paths, struct problem *problem);
void reports_close(struct reports *reports);

// Learns the JVM's name and command. Needs a JVM thread.
void reports_begin(struct reports *reports);

// Writes each file once more, unless a last report has been written. A failure is logged when it begins and when it
// ends. Before reports_begin, it can only empty the files of an earlier run.
bool reports_write(struct reports *reports, enum dump_reason reason, struct problem *problem);

// The totals so far, with the facts that only the shell knows, or NULL. Any thread may ask; LAST is not disturbed.
struct snapshot *reports_snapshot(const struct reports *reports);

// The file and the port show the same series. Any thread may ask.
bool reports_write_metrics(struct reports *reports, FILE *out, const struct snapshot *total);

struct text_style reports_style(const struct reports *reports);

// Lists the files last written, one a line, each after `label`.
void reports_list(const struct reports *reports, const char *label, FILE *out);

#endif
