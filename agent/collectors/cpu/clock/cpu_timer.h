// A thread's CPU clock, and POSIX timers that run on it. The kernel looks at such a timer only at its own ticks, which
// are 1 to 10 ms apart.
#ifndef JTALLY_AGENT_COLLECTORS_CPU_CLOCK_CPU_TIMER_H
#define JTALLY_AGENT_COLLECTORS_CPU_CLOCK_CPU_TIMER_H

#include <stdint.h>
#include <sys/types.h>

// A stopped timer that will send `signal` to the thread with `value`, or -1.
int cpu_timer_open(pid_t thread, int signal, int value);
void cpu_timer_close(int timer);

// The rest are safe in a signal handler.

void cpu_timer_set_period(int timer, uint64_t period_ns);

// In nanoseconds, or -1 if the thread has ended.
int64_t cpu_timer_read_clock(pid_t thread);

// The time between two of the kernel's ticks.
int64_t cpu_timer_tick_ns(void);

// How often the calling thread has left its processor so far.
int64_t cpu_timer_switches(void);

// Grows whenever a tick finds the calling thread in the kernel.
int64_t cpu_timer_kernel_ticks(void);

#endif
