// Finds a kind of CPU timer whose signal cannot end a system call early.
//
// A signal that becomes pending while its thread is in the kernel cuts a copy or a write short, whatever SA_RESTART
// says. Kernels with CONFIG_POSIX_CPU_TIMERS_TASK_WORK (5.9 on x86-64) fire CPU timers only as the thread returns to
// the program, so any timer is safe. Older ones fire them in the tick, so only a timer that counts user ticks is.
#ifndef JTALLY_AGENT_CLOCK_SAFE_TIMER_H
#define JTALLY_AGENT_CLOCK_SAFE_TIMER_H

#include "agent/clock/cpu_timer.h"

// The first call tries the timers on a thread of our own, for a few ticks. `signal` must have a handler.
// CPU_TIMER_NONE if no kind is safe, as in some sandboxes that emulate Linux.
enum cpu_timer_kind safe_timer_kind(int signal);

#endif
