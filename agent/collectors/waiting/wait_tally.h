// Names the places where threads wait, and adds up their time. For one thread at a time.
#ifndef JTALLY_AGENT_COLLECTORS_WAITING_WAIT_TALLY_H
#define JTALLY_AGENT_COLLECTORS_WAITING_WAIT_TALLY_H

#include "agent/collectors/waiting/wait_sample.h"
#include "runtime/options/options.h"

struct wait_tally;

// For all the threads of one name.
struct thread_times {
    const char *name;
    uint64_t of[THREAD_TIMES];
    UT_hash_handle hh;
};

// It is valid as long as the tally.
struct wait_place {
    struct stored_stack *stack;
    struct wait_kind kind;
    bool is_stored_as_idle;
};

// NULL when memory runs out.
struct wait_tally *wait_tally_new(const struct options *options, struct method_numbers *methods);
void wait_tally_free(struct wait_tally *tally);

// Past a limit, new names share one record.
struct thread_times *wait_tally_thread(struct wait_tally *tally, const char *name);

struct wait_place wait_tally_place(struct wait_tally *tally, const struct thread_times *thread,
                                   const struct wait_sample *sample);
// For the wait for a processor of a thread whose stack was never seen.
struct wait_place wait_tally_unseen_place(struct wait_tally *tally, const struct thread_times *thread);

// The place's kind may have been changed since it was found.
void wait_tally_charge(struct wait_tally *tally, struct thread_times *thread, struct wait_place place,
                       struct figure time);

// The line that a place is charged to, as text that lives as long as the tally.
const char *wait_tally_line(struct wait_tally *tally, struct wait_place place);
// `line` has waited this long for a lock. `holder` is NULL if that was never found.
void wait_tally_charge_holder(struct wait_tally *tally, const struct wait_place *holder, const char *line,
                              struct figure time);

// Adds the tables. Returns that of waiting, or NULL when memory runs out.
struct measure_table *wait_tally_describe(const struct wait_tally *tally, struct snapshot *into);

#endif
