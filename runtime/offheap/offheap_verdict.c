#include "runtime/offheap/offheap_verdict.h"

#include <math.h>
#include <sys/param.h>

enum {
    LEAST_LEAK = 256 << 10,
    SHORTEST_MS = 500,
    LONG_ENOUGH_MS = 10 * 60 * 1000, // however long the run
    HOUR_MS = 60 * 60 * 1000,
    LEAST_UNENDED = 10,
    LEAST_LATE_PART = 20, // of what is held, one part in this many has come in the last quarter
};

#define LEAST_PART_OF_RUN 0.3
#define LEAST_QUARTER 0.08      // of the whole gain, of which an even pace gives 0.25
#define LEAST_LAST_TO_FIRST 0.4 // below this, it slows as a cache does that fills
#define LEAST_LATE_TO_EARLY 0.7 // the same, for a leak that is seen only late in the run
#define IDLE_WORK 0.05          // since the line last took memory, over the work while it did

static bool awaits_collector(const struct offheap_account *account, enum offheap_release release) {
    // A stream is meant to be ended, and ever more of them that are not is a leak whatever becomes of them.
    if (account->kind == OFFHEAP_DEFLATER || account->kind == OFFHEAP_INFLATER)
        return false;
    return release == OFFHEAP_BY_COLLECTOR || account->collected > 0;
}

struct offheap_trial offheap_verdict_open(const struct offheap_account *account, struct offheap_moment now,
                                          struct offheap_collections collections) {
    struct offheap_moment first = account->first_taken, last = account->last_taken;
    // A leak that stops with the load has not been mended.
    bool is_idle = (double)(now.work - MIN(last.work, now.work)) < IDLE_WORK * (double)(last.work - first.work);
    uint64_t end = is_idle ? MIN(last.ms, now.ms) : now.ms;
    enum offheap_release release = offheap_kinds[account->kind].release;
    uint64_t settled = awaits_collector(account, release) ? collections.whole_ms
                       : release == OFFHEAP_BY_EITHER     ? collections.any_ms
                                                          : end;
    return (struct offheap_trial){account, now.ms, first.ms, MAX(end, first.ms), MAX(first.ms, MIN(settled, end)), {0}};
}

void offheap_verdict_see(struct offheap_trial *trial, uint64_t taken_ms, uint64_t bytes) {
    if (taken_ms >= trial->start_ms && taken_ms < trial->settled_ms)
        trial->held_of_quarter[(taken_ms - trial->start_ms) * OFFHEAP_QUARTERS /
                               (trial->settled_ms - trial->start_ms)] += bytes;
}

// In bytes a millisecond, or 0 unless the gains are steady and the time is long enough to tell.
static double steady_rate(const struct offheap_trial *trial, const uint64_t gains[OFFHEAP_QUARTERS], uint64_t ms) {
    double total = 0, least = INFINITY;
    for (size_t i = 0; i < OFFHEAP_QUARTERS; i++) {
        total += (double)gains[i];
        least = fmin(least, (double)gains[i]);
    }
    bool is_long =
        ms >= LONG_ENOUGH_MS || (ms >= SHORTEST_MS && (double)ms >= LEAST_PART_OF_RUN * (double)trial->run_ms);
    bool is_steady = total >= LEAST_LEAK && least >= LEAST_QUARTER * total &&
                     (double)gains[OFFHEAP_QUARTERS - 1] >= LEAST_LAST_TO_FIRST * (double)gains[0];
    return is_long && is_steady ? total / (double)ms : 0;
}

static double floor_rate(const struct offheap_trial *trial, uint64_t from, uint64_t to) {
    uint64_t gains[OFFHEAP_QUARTERS], before = offheap_account_floor(trial->account, from);
    for (size_t i = 0; i < OFFHEAP_QUARTERS; i++) {
        uint64_t floor = offheap_account_floor(trial->account, from + (to - from) * (i + 1) / OFFHEAP_QUARTERS);
        gains[i] = floor - before;
        before = floor;
    }
    return steady_rate(trial, gains, to - from);
}

struct offheap_growth {
    double rate;
    uint64_t since_ms;
};

// Against the later half of the time before, since the start may have built a table.
static bool has_slowed(const struct offheap_trial *trial, uint64_t since, double rate) {
    uint64_t ms = (since - trial->start_ms) / 2;
    uint64_t gain = offheap_account_floor(trial->account, since) - offheap_account_floor(trial->account, since - ms);
    return rate * (double)ms < LEAST_LATE_TO_EARLY * (double)gain;
}

// A leak may begin after a healthy start. The last rise of a sawtooth looks the same, but does not top those before.
static struct offheap_growth find_leak(const struct offheap_trial *trial) {
    uint64_t start = trial->start_ms, end = trial->settled_ms;
    double rate = steady_rate(trial, trial->held_of_quarter, end - start);
    if (rate > 0 || (rate = floor_rate(trial, start, end)) > 0)
        return (struct offheap_growth){rate, start};
    const uint64_t lengths[] = {(end - start) * 3 / 4, (end - start) / 2, (end - start) / 3, LONG_ENOUGH_MS};
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++) {
        uint64_t since = end - lengths[i];
        rate = lengths[i] < end - start ? floor_rate(trial, since, end) : 0;
        uint64_t half_gain = (uint64_t)(rate * (double)lengths[i] / 2);
        if (rate > 0 && !has_slowed(trial, since, rate) &&
            trial->account->held > offheap_account_peak(trial->account, since) + half_gain)
            return (struct offheap_growth){rate, since};
    }
    return (struct offheap_growth){0};
}

// What the line has taken since the last collection may be garbage, so it counts only as far as the rate explains it.
static uint64_t leaked_bytes(const struct offheap_trial *trial, struct offheap_growth leak) {
    const struct offheap_account *account = trial->account;
    uint64_t settled = offheap_account_floor(account, trial->settled_ms);
    uint64_t before = leak.since_ms > trial->start_ms ? offheap_account_floor(account, leak.since_ms) : 0;
    double since = leak.rate * (double)(trial->end_ms - trial->settled_ms);
    return (account->collected ? MIN(account->held, settled + (uint64_t)since) : account->held) - before;
}

bool offheap_verdict_give(const struct offheap_trial *trial, struct figure figures[OFFHEAP_VERDICT_MEASURES]) {
    const struct offheap_account *account = trial->account;
    bool is_stream = account->kind == OFFHEAP_DEFLATER || account->kind == OFFHEAP_INFLATER;
    // It must not have stopped growing since the collection that shows it.
    uint64_t lately = trial->end_ms - (trial->end_ms - trial->start_ms) / OFFHEAP_QUARTERS;
    bool goes_on = trial->settled_ms >= lately ||
                   account->held > offheap_account_floor(account, lately) + account->held / LEAST_LATE_PART;
    bool may_leak = goes_on && account->blocks >= offheap_kinds[account->kind].least_blocks;
    struct offheap_growth leak = may_leak ? find_leak(trial) : (struct offheap_growth){0};
    double rate = leak.rate;
    if (rate > 0)
        figures[OFFHEAP_LEAKING].value = leaked_bytes(trial, leak);
    else if (may_leak && (rate = floor_rate(trial, trial->start_ms, trial->end_ms)) > 0)
        figures[OFFHEAP_UNSETTLED].value = account->held;
    if (is_stream && account->collected >= LEAST_UNENDED)
        figures[OFFHEAP_UNENDED].value = account->collected;
    figures[OFFHEAP_GROWTH].value = (uint64_t)(rate * HOUR_MS);
    figures[OFFHEAP_BLOCKS].value = account->blocks;
    figures[OFFHEAP_PEAK].value = account->peak;
    return rate > 0 || figures[OFFHEAP_UNENDED].value;
}
