// Follows a causal run through the .coz file that its agents write, and shows the ranking so far.
#ifndef JTALLY_TOOLS_EXPERIMENT_CAUSAL_WATCH_H
#define JTALLY_TOOLS_EXPERIMENT_CAUSAL_WATCH_H

#include "runtime/causal/coz_file.h"

#include <sys/types.h>

enum {
    CAUSAL_WATCH_MOST_JVMS = 64
};

struct causal_watch {
    const char *path;
    FILE *file;
    struct coz_reader reader;
    struct causal_results results; // of earlier runs too
    uint64_t earlier_experiments;
    pid_t jvms[CAUSAL_WATCH_MOST_JVMS]; // that have started and not said that they have ended
    size_t jvm_count;
    bool has_started, has_complained, is_clear;
    bool has_failed; // experiments could not be stored
    uint64_t opened, next_standing;
};

// Reads what the file holds already, having made it if need be. Fails with a message if it cannot be written.
void causal_watch_open(struct causal_watch *watch, const char *path);
void causal_watch_close(struct causal_watch *watch);

// Takes in what is new. True once there is no more to wait for, because the ranking is clear, the run has failed or
// every agent has ended.
bool causal_watch_update(struct causal_watch *watch);

// True if an agent has said what is wrong, and no experiment has come of half a minute.
bool causal_watch_is_hopeless(const struct causal_watch *watch);

#endif
