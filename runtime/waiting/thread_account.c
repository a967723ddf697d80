#include "runtime/waiting/thread_account.h"

#include "runtime/base/units.h"

// Time that a hypervisor has stolen looks like blocked time that no sample finds, so both of these are small.
#define MOST_OWED_NS ((int64_t)UNITS_SECOND / 4)
#define CORRECTED_PART 8

static int64_t within(int64_t value, int64_t least, int64_t most) {
    return value < least ? least : value > most ? most : value;
}

static int64_t move(int64_t *last, int64_t now) {
    int64_t step = *last >= 0 && now > *last ? now - *last : 0;
    *last = now > *last ? now : *last;
    return step;
}

static int64_t blocked_in(struct clock_reading step) {
    return step.time - step.cpu - step.queued;
}

struct clock_reading thread_account_advance(struct thread_account *account, struct clock_reading now) {
    struct clock_reading *last = &account->last;
    struct clock_reading step = {move(&last->time, now.time), move(&last->cpu, now.cpu),
                                 move(&last->queued, now.queued)};
    account->blocked_owed = within(account->blocked_owed, -MOST_OWED_NS, MOST_OWED_NS) + blocked_in(step);
    account->queued_owed += step.queued;
    return step;
}

int64_t thread_account_blocked_sample(struct thread_account *account, int64_t period) {
    int64_t leeway = account->last.queued < 0 ? 0 : period / CORRECTED_PART;
    int64_t amount = within(account->blocked_owed, period - leeway, period + leeway);
    account->blocked_owed -= amount;
    return amount;
}

struct wait_shares thread_account_stretch(struct thread_account *account, int64_t stretch, struct clock_reading step) {
    int64_t most = within(account->blocked_owed, stretch - stretch / CORRECTED_PART, stretch);
    struct wait_shares shares = {.blocked = within(blocked_in(step), 0, most)};
    shares.queued = within(account->queued_owed, 0, stretch - shares.blocked);
    account->blocked_owed -= shares.blocked;
    account->queued_owed -= shares.queued;
    return shares;
}

int64_t thread_account_take_queued(struct thread_account *account) {
    int64_t amount = account->queued_owed > 0 ? account->queued_owed : 0;
    account->queued_owed -= amount;
    return amount;
}
