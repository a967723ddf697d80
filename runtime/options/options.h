// The agent's options, as the agent and the command both read them. They never change once parsed.
#ifndef JTALLY_RUNTIME_OPTIONS_OPTIONS_H
#define JTALLY_RUNTIME_OPTIONS_OPTIONS_H

#include "runtime/base/count_mode.h"
#include "runtime/base/problem.h"
#include "runtime/options/name_list.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    OPTIONS_MAX_BOUNDS = 63
};

struct rules;

// No string is NULL; one that is not set is empty.
struct options {
    // What is counted.
    enum count_mode count;
    bool count_given; // typed or in the config file, and not just the default
    bool callers;
    bool threads;
    bool reflect;
    bool size;
    bool inline_limits;
    bool check_eliminate_allocation;
    bool live;
    bool offheap, native;
    bool allocations;
    bool cpu_timers, cpu_perf;
    uint64_t cpu_ns;  // 0 for no CPU sampling
    uint64_t wall_ns; // 0 for no sampling of waits
    struct name_list counters;
    uint64_t stacks_bytes; // 0 for no sampling
    bool stacks_auto;      // `stacks_bytes` is only the first interval
    uint64_t timeline_ns;  // 0 for no timeline

    // Causal experiments.
    char *causal; // empty for none
    char *progress;
    struct name_list scope;
    uint64_t causal_duration_ns; // 0 for no limit

    // Reports.
    char *file;
    char *data;
    char *metrics_file;
    int64_t filecount;
    uint64_t interval_ns; // 0 for no periodic reports
    double threshold;     // percent
    int64_t level;
    int64_t port;
    bool file_append;
    bool lines;

    // Diagnostics.
    bool verbose;
    bool verbose_redefinition;
    bool verbose_tracked;
    bool verbose_eliminate_allocation;
    char *log_file;
    char *dump_classes_dir;
    bool help;

    // Accepted for aprof's sake, with no effect.
    bool skipdebug;
    bool noframes;
    bool unknown;
    bool track_file_replace;

    // As typed. Ask runtime/options/rules.h what they mean for a name.
    char *config_file;
    struct name_list include;
    struct name_list exclude;
    struct name_list library;
    struct name_list app;
    struct name_list operation;
    struct name_list signature;
    struct name_list aggregate;
    struct name_list track;
    char *track_file;
    struct name_list histogram;
    char *histogram_file;
    struct rules *rules;

    char *directory;        // where relative paths start; empty for the working directory
    struct name_list notes; // lines for the user about options that have no effect
};

// Whether classes are rewritten to count allocations.
static inline bool options_have_probes(const struct options *options) {
    return options->allocations && options->count != COUNT_SAMPLES;
}

// A path as typed, put under the options' directory unless it is absolute. The caller frees it.
char *options_resolve(const struct options *options, const char *path);

#endif
