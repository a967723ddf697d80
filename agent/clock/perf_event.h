// Linux's perf events, each of which counts something for one thread and can signal that thread every so often.
#ifndef JTALLY_AGENT_CLOCK_PERF_EVENT_H
#define JTALLY_AGENT_CLOCK_PERF_EVENT_H

#include "runtime/options/counter_events.h"

#include <sys/types.h>

// What the kernel lets this process count.
enum perf_access {
    PERF_FORBIDDEN,
    PERF_USER_ONLY,
    PERF_WITH_KERNEL,
};

// When there are more events than the processor has counters, they take turns, and each runs for part of the time.
struct perf_reading {
    uint64_t count, enabled_ns, running_ns;
};

extern const struct counter_event perf_event_cpu_time;

// Whether a seccomp filter watches the calling thread. Such a filter may end the process at perf_event_open, as that of
// systemd's @system-service does, and there is no way to ask it first.
bool perf_event_is_filtered(void);
// With PERF_FORBIDDEN, errno says why.
enum perf_access perf_event_access(void);

// False, with the reason, if the event is not available here or would read zero whatever the program did.
bool perf_event_check(const struct counter_event *event, struct problem *problem);

// A descriptor for a stopped event that counts outside the kernel, or -1. With a period, it sends `signal` to the
// thread each time that one has passed. No event signals from inside the kernel, where it would cut a system call
// short.
int perf_event_open(const struct counter_event *event, pid_t thread, uint64_t period, int signal);
// The same for the counts inside the kernel, which need PERF_WITH_KERNEL.
int perf_event_open_in_kernel(const struct counter_event *event, pid_t thread);
void perf_event_close(int descriptor);

// The rest are safe in a signal handler.

void perf_event_start(int descriptor);

// A clock begins the new period at once. Other software events signal once more, at their next count, and then begin
// it.
void perf_event_set_period(int descriptor, uint64_t period);

// All zeros on failure.
struct perf_reading perf_event_read(int descriptor);

// The count, raised to what it would have been had the event run the whole time. 0 if it has never run.
uint64_t perf_reading_scaled(struct perf_reading reading);

#endif
