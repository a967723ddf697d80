#include "agent/collectors/waiting/contended_locks.h"

#include "runtime/base/units.h"

#include <string.h>

// A lock in the heap is known by its address, so after a collection it comes again as a new one.
#define FORGOTTEN_AFTER_NS UNITS_SECOND

enum {
    MOST_LOCKS = 32,
    MOST_LINES = 8, // that wait for one lock
};

static _Atomic vm_lock addresses[MOST_LOCKS];
static _Atomic lock_set wanted; // those that have time to charge

static struct contended_lock {
    uint64_t last_waited;
    struct wait_place last_holder;
    struct waiting_line {
        const char *line;
        struct figure time;
    } lines[MOST_LINES];
} locks[MOST_LOCKS];

void contended_locks_clear(void) {
    wanted = 0;
    for (size_t i = 0; i < MOST_LOCKS; i++)
        addresses[i] = 0;
}

static void charge(struct wait_tally *tally, size_t index) {
    struct contended_lock *lock = &locks[index];
    wanted &= ~((lock_set)1 << index);
    for (size_t i = 0; i < MOST_LINES && lock->lines[i].line; i++)
        wait_tally_charge_holder(tally, lock->last_holder.stack ? &lock->last_holder : NULL, lock->lines[i].line,
                                 lock->lines[i].time);
    memset(lock->lines, 0, sizeof lock->lines);
}

// A new lock takes a free place, or else that of the one that has gone longest without a waiter.
static size_t find_or_add(struct wait_tally *tally, vm_lock lock) {
    size_t stalest = 0;
    for (size_t i = 0; i < MOST_LOCKS; i++) {
        if (addresses[i] == lock)
            return i;
        if (addresses[stalest] && (!addresses[i] || locks[i].last_waited < locks[stalest].last_waited))
            stalest = i;
    }
    if (addresses[stalest])
        charge(tally, stalest);
    locks[stalest] = (struct contended_lock){0};
    addresses[stalest] = lock;
    return stalest;
}

void contended_locks_add(struct wait_tally *tally, vm_lock lock, const char *line, uint64_t time, uint64_t now) {
    struct figure figure = {time, (double)time * (double)time};
    if (!lock) {
        wait_tally_charge_holder(tally, NULL, line, figure);
        return;
    }
    size_t index = find_or_add(tally, lock);
    struct waiting_line *lines = locks[index].lines;
    size_t i = 0;
    while (i < MOST_LINES && lines[i].line && lines[i].line != line)
        i++;
    if (i == MOST_LINES) {
        charge(tally, index);
        i = 0;
    }
    lines[i].line = line;
    measure_add(&lines[i].time, figure);
    locks[index].last_waited = now;
    wanted |= (lock_set)1 << index;
}

bool contended_locks_exist(void) {
    return wanted != 0;
}

lock_set contended_locks_held(bool (*is_held_by)(vm_lock, uintptr_t), uintptr_t thread) {
    lock_set held = 0;
    for (lock_set rest = wanted; rest; rest &= rest - 1) {
        int index = __builtin_ctz(rest);
        vm_lock lock = addresses[index];
        if (lock && is_held_by(lock, thread))
            held |= (lock_set)1 << index;
    }
    return held;
}

void contended_locks_charge(struct wait_tally *tally, lock_set held, struct wait_place holder) {
    for (size_t i = 0; i < MOST_LOCKS; i++) {
        if (held >> i & 1 && addresses[i]) {
            locks[i].last_holder = holder;
            charge(tally, i);
        }
    }
}

void contended_locks_settle(struct wait_tally *tally, uint64_t now, bool for_report) {
    for (size_t i = 0; i < MOST_LOCKS; i++) {
        bool is_forgotten = now > locks[i].last_waited + FORGOTTEN_AFTER_NS;
        if (addresses[i] && (is_forgotten || for_report))
            charge(tally, i);
        if (addresses[i] && is_forgotten)
            addresses[i] = 0;
    }
}
