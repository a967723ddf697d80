#include "runtime/causal/delays.h"

#include "runtime/base/clock.h"
#include "runtime/base/units.h"

// A sleep overruns by about this much, so a smaller debt waits until it has grown.
#define SHORTEST_PAUSE ((int64_t)(100 * UNITS_MICROSECOND))
#define LONGEST_SLEEP ((int64_t)(5 * UNITS_MILLISECOND))

// Both only grow. Every account counts as having paid at least what is forgiven.
static _Atomic int64_t owed, forgiven;

static int64_t at_least_forgiven(int64_t paid) {
    int64_t least = forgiven;
    return paid > least ? paid : least;
}

static int64_t add_to(struct delay_account *account, int64_t amount) {
    int64_t before = account->paid;
    int64_t after;
    do
        after = at_least_forgiven(before) + amount;
    while (!atomic_compare_exchange_weak(&account->paid, &before, after));
    return after;
}

int64_t delays_owed_by_all(void) {
    return owed;
}

int64_t delays_paid(const struct delay_account *account) {
    return at_least_forgiven(account->paid);
}

int64_t delays_debt(const struct delay_account *account) {
    return owed - delays_paid(account);
}

// Threads that run the line at the same time need not wait for one another, so only the one that leads adds to the
// debt.
void delays_speed_up(struct delay_account *account, int64_t removed) {
    int64_t paid = add_to(account, removed);
    for (int64_t most = owed; paid > most && !atomic_compare_exchange_weak(&owed, &most, paid);) {
    }
}

void delays_charge_all(int64_t removed) {
    owed += removed;
}

void delays_credit(struct delay_account *account, int64_t paused) {
    add_to(account, paused);
}

void delays_woken(struct delay_account *account, int64_t waker_paid, struct delay_wait wait) {
    if (waker_paid - delays_paid(account) > wait.blocked - wait.waking)
        delays_speed_up(account, wait.blocked);
    else
        account->paid = waker_paid;
}

void delays_pay(struct delay_account *account) {
    int64_t target = owed;
    for (int64_t left; (left = target - delays_paid(account)) >= SHORTEST_PAUSE;) {
        uint64_t start = clock_ns(CLOCK_MONOTONIC);
        int64_t forgiven_before = forgiven;
        nanosleep(&(struct timespec){.tv_nsec = left < LONGEST_SLEEP ? left : LONGEST_SLEEP}, NULL);
        if (forgiven == forgiven_before)
            add_to(account, (int64_t)(clock_ns(CLOCK_MONOTONIC) - start));
    }
}

void delays_forgive(void) {
    forgiven = owed;
}
