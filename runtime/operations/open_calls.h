// The calls of operations that each thread is in the middle of, and what they come to as they end.
//
// Every `total` is the running total of bytes of the calling platform thread. A virtual thread takes its calls along
// from one carrier to the next, and what a carrier allocates for others meanwhile is no part of them.
#ifndef JTALLY_RUNTIME_OPERATIONS_OPEN_CALLS_H
#define JTALLY_RUNTIME_OPERATIONS_OPEN_CALLS_H

#include "runtime/operations/call_sizes.h"
#include "runtime/operations/call_times.h"
#include "runtime/waiting/seen_waits.h"

// A call that began before a start or a stop is never counted. False if the system has no room for thread state.
bool open_calls_start(void);
void open_calls_stop(void);

// What it takes to time calls. It must never be freed.
struct call_timing {
    struct call_times *(*times_of)(uint32_t number); // may give NULL
    struct seen_waits *(*seen_by_this_thread)(void); // the same
};

// Before a start, for that run. NULL times nothing.
void open_calls_time(const struct call_timing *wanted);

// Returns a ticket for open_calls_leave. `sizes` must never be freed, and `number` is any that goes with it.
uint32_t open_calls_enter(struct call_sizes *sizes, uint32_t number, uint64_t total);

// Also ends the calls within it whose own ends were missed. Does nothing for a ticket that is 0 or has been used.
void open_calls_leave(uint32_t ticket, uint64_t total);

// On the carrier.
void open_calls_mount(int64_t virtual_thread, uint64_t total);
void open_calls_unmount(int64_t virtual_thread, uint64_t total);

// For the sampler, on any thread: whether a virtual thread has left its carrier within a call, and what it waits for.
bool open_calls_is_unmounted_within(int64_t virtual_thread);
void open_calls_see_unmounted(int64_t virtual_thread, enum wait_cause cause, uint64_t time);

// The calls since the start that were not counted, because memory ran out.
uint64_t open_calls_lost(void);

#endif
