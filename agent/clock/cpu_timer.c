// These are the bare system calls, because older C libraries keep their wrappers in a library of their own.
#include "agent/clock/cpu_timer.h"

#include "runtime/base/units.h"

#include <signal.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum thread_clock_kind {
    ALL_TICKS,
    USER_TICKS,
    EXACT_TIME,
};

// This is how Linux numbers the clocks of a thread. Thread 0 is the caller.
static clockid_t clock_of(pid_t thread, enum thread_clock_kind kind) {
    enum {
        PER_THREAD = 4
    };
    return (clockid_t)(~(unsigned)thread << 3 | PER_THREAD | kind);
}

static int64_t read_clock(clockid_t clock) {
    struct timespec now;
    return clock_gettime(clock, &now) == 0 ? now.tv_sec * (int64_t)UNITS_SECOND + now.tv_nsec : -1;
}

int cpu_timer_open(pid_t thread, enum cpu_timer_kind kind, int signal, int value) {
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = signal, .sigev_value.sival_int = value};
    event._sigev_un._tid = thread;
    int timer = -1;
    clockid_t clock = clock_of(thread, kind == CPU_TIMER_ALL_TIME ? EXACT_TIME : USER_TICKS);
    return syscall(SYS_timer_create, clock, &event, &timer) == 0 ? timer : -1;
}

void cpu_timer_close(int timer) {
    syscall(SYS_timer_delete, timer);
}

void cpu_timer_set_period(int timer, uint64_t period_ns) {
    struct timespec period = {(time_t)(period_ns / UNITS_SECOND), (long)(period_ns % UNITS_SECOND)};
    syscall(SYS_timer_settime, timer, 0, &(struct itimerspec){period, period}, NULL);
}

int64_t cpu_timer_read_clock(pid_t thread) {
    return read_clock(clock_of(thread, EXACT_TIME));
}

int64_t cpu_timer_tick_ns(void) {
    struct timespec tick = {0};
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    return tick.tv_nsec;
}

int64_t cpu_timer_kernel_ticks(pid_t thread) {
    int64_t all = read_clock(clock_of(thread, ALL_TICKS));
    return all - read_clock(clock_of(thread, USER_TICKS));
}
