// The locks that threads are waiting for. Each keeps its waiters' time until a sample shows where its holder is.
//
// For one thread at a time, except where it says otherwise.
#ifndef JTALLY_AGENT_COLLECTORS_WAITING_CONTENDED_LOCKS_H
#define JTALLY_AGENT_COLLECTORS_WAITING_CONTENDED_LOCKS_H

#include "agent/collectors/waiting/wait_tally.h"
#include "agent/jvm/walk/vm_locks.h"

// Forgets them all.
void contended_locks_clear(void);

// `line` is from wait_tally_line. `lock` may be 0, for one that names no holder.
void contended_locks_add(struct wait_tally *tally, vm_lock lock, const char *line, uint64_t time, uint64_t now);

// A bit for each of the locks that this thread holds. Any thread may ask, and in a signal handler too.
typedef uint32_t lock_set;
lock_set contended_locks_held(bool (*is_held_by)(vm_lock, uintptr_t), uintptr_t thread);

bool contended_locks_exist(void);
void contended_locks_charge(struct wait_tally *tally, lock_set held, struct wait_place holder);

// Ends a round of samples. Time whose holder has not been found for long, or with `for_report` at all, goes to the
// last holder that was.
void contended_locks_settle(struct wait_tally *tally, uint64_t now, bool for_report);

#endif
