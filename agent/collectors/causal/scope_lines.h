// Charges each sample, and each wait that no other thread ends, to the nearest line in scope, and makes the selected
// line virtually faster.
//
// The signal handler counts by method number and line. Naming them takes locks, so scope_lines_update does that later.
#ifndef JTALLY_AGENT_COLLECTORS_CAUSAL_SCOPE_LINES_H
#define JTALLY_AGENT_COLLECTORS_CAUSAL_SCOPE_LINES_H

#include "agent/clock/cpu_sampler.h"
#include "agent/collectors/causal/delayed_threads.h"
#include "runtime/options/options.h"

enum {
    // Each sample adds a whole period of delay at once. With a longer period, those steps would make threads collide at
    // a lock more often than in the faster program.
    SCOPE_LINES_PERIOD_NS = 250000,
    SCOPE_LINES_MOST = 8192,
    SCOPE_LINES_NONE = SCOPE_LINES_MOST,
};

struct scope_line {
    const char *name;          // `com.acme.Shop:42`, with the top-level class, which stands for the file
    uint64_t time_ns, samples; // running or waiting
};

extern const struct sampler_subscriber scope_lines_subscriber;

// The subscriber may be called between these two. False when memory runs out.
bool scope_lines_open(const struct options *options);
void scope_lines_close(void);

// On a thread that has just slept, or waited for a file or for another process. A wait for another thread is left out:
// it ends sooner only if that thread's lines are faster.
void scope_lines_add_wait(struct delayed_thread *thread, int64_t waited);
// The sum of those on lines in scope, since the last call.
uint64_t scope_lines_take_waits(void);

// The rest are for one thread at a time.

// Names what has been sampled since the last call, and brings the lines' figures up to date.
void scope_lines_update(void);

// A line keeps its number for the whole run.
size_t scope_lines_count(void);
const struct scope_line *scope_lines_at(size_t number);

void scope_lines_select(size_t number, unsigned percent);

// Lists the packages outside the JDK that samples have found, for a scope that they never find. "" if there is none.
const char *scope_lines_other_packages(void);

#endif
