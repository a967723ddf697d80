// Keeps the samples of one thread in step with its clocks.
//
// The clocks say exactly how long the thread ran, how long it waited for a processor, and so how long it was blocked.
// Only samples say where. A sample stands for the time since the one before, which is fair to every line. The clocks
// may change that by a small part, so that chance does not pile up, and what they cannot mend is left over.
#ifndef JTALLY_RUNTIME_WAITING_THREAD_ACCOUNT_H
#define JTALLY_RUNTIME_WAITING_THREAD_ACCOUNT_H

#include <stdint.h>

// In nanoseconds. A clock that could not be read is negative.
struct clock_reading {
    int64_t time, cpu, queued;
};

// Set `last` to begin, and the rest to zero.
struct thread_account {
    struct clock_reading last;
    int64_t blocked_owed, queued_owed; // by the clocks, less what has been charged; either may be negative
};

// Returns how far each clock has moved.
struct clock_reading thread_account_advance(struct thread_account *account, struct clock_reading now);

// What to charge for a sample that found the thread blocked, and that stands for `period`.
int64_t thread_account_blocked_sample(struct thread_account *account, int64_t period);

struct wait_shares {
    int64_t blocked, queued;
};

// What to charge for a time in which the thread did not run, and which lies within the step that the clocks last made.
// Towards its end, the thread may have been awake and waiting for a processor.
struct wait_shares thread_account_stretch(struct thread_account *account, int64_t stretch, struct clock_reading step);

// Takes all the wait for a processor that has not been charged.
int64_t thread_account_take_queued(struct thread_account *account);

#endif
