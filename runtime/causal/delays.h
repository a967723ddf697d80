// The bookkeeping that makes one line virtually faster, by delaying every thread that is not running it.
//
// Each thread has a clock of its own: real time, less the delay that it has `paid`. Time on the chosen line counts as
// paid, because that time would be gone if the line were faster. The most that any thread has paid is what every thread
// owes, and a thread pays the rest by pausing. The program then behaves, on those clocks, as the faster one would.
//
// Times are in nanoseconds. Nothing here locks or allocates, and all but delays_pay is safe in a signal handler.
#ifndef JTALLY_RUNTIME_CAUSAL_DELAYS_H
#define JTALLY_RUNTIME_CAUSAL_DELAYS_H

#include <stdatomic.h>
#include <stdint.h>

// All zero is an account that has paid for every earlier experiment.
struct delay_account {
    _Atomic int64_t paid;
};

int64_t delays_owed_by_all(void);
int64_t delays_paid(const struct delay_account *account);
int64_t delays_debt(const struct delay_account *account);

// The thread has spent this much time that the speed-up would have removed.
void delays_speed_up(struct delay_account *account, int64_t removed);

// The same for time that belongs to no thread, such as a collection. Credit the threads that it held up.
void delays_charge_all(int64_t removed);

// The thread has been held up for this long.
void delays_credit(struct delay_account *account, int64_t paused);

// In real time.
struct delay_wait {
    int64_t blocked; // from when the thread blocked until it ran again
    int64_t waking;  // the last part of that, after it had been told to wake; 0 if unknown
};

// A thread that had paid `waker_paid` has woken this one, which is excused that much. If that is more than the time it
// was blocked, the faster program would not have blocked here at all, and only the blocked time is excused.
void delays_woken(struct delay_account *account, int64_t waker_paid, struct delay_wait wait);

// Pauses the calling thread until it has paid what it owes now. It returns within a few milliseconds of delays_forgive.
void delays_pay(struct delay_account *account);

// Cancels every debt.
void delays_forgive(void);

#endif
