// A thread's CPU clock, and POSIX timers that run on it. The kernel looks at such a timer only at its own ticks, which
// are 1 to 10 ms apart.
#ifndef JTALLY_AGENT_CLOCK_CPU_TIMER_H
#define JTALLY_AGENT_CLOCK_CPU_TIMER_H

#include <stdint.h>
#include <sys/types.h>

enum {
    CPU_TIMER_EVERY_TICK_NS = 500000, // shorter than any kernel's tick
    CPU_TIMER_NO_VALUE = -1,
};

enum cpu_timer_kind {
    CPU_TIMER_NONE,
    CPU_TIMER_USER_TICKS, // stands still while the thread is in the kernel
    CPU_TIMER_ALL_TIME,
};

// A stopped timer that will send `signal` to the thread with `value`, or -1.
int cpu_timer_open(pid_t thread, enum cpu_timer_kind kind, int signal, int value);
void cpu_timer_close(int timer);

// The rest are safe in a signal handler.

void cpu_timer_set_period(int timer, uint64_t period_ns);

// In nanoseconds, or -1 if the thread has ended.
int64_t cpu_timer_read_clock(pid_t thread);

// The time between two of the kernel's ticks.
int64_t cpu_timer_tick_ns(void);

// Grows whenever a tick finds the thread in the kernel.
int64_t cpu_timer_kernel_ticks(pid_t thread);

#endif
