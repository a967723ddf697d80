#include "agent/clock/safe_timer.h"

#include "agent/base/native_thread.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    READ_BYTES = 1 << 20,
    // Nearly all of the trial's time is inside a read, so one tick would do. The second is for bad luck.
    TRIAL_TICKS = 2,
};

struct timer_trial {
    int signal, zeros;
    char *buffer;
    enum cpu_timer_kind safe;
};

// Reading /dev/zero looks for a pending signal after each page.
static bool reads_stay_whole(const struct timer_trial *trial, enum cpu_timer_kind kind) {
    int timer = cpu_timer_open((pid_t)syscall(SYS_gettid), kind, trial->signal, CPU_TIMER_NO_VALUE);
    if (timer < 0)
        return false;
    int64_t end = cpu_timer_read_clock(0) + TRIAL_TICKS * cpu_timer_tick_ns();
    cpu_timer_set_period(timer, CPU_TIMER_EVERY_TICK_NS);
    bool whole = true;
    while (whole && cpu_timer_read_clock(0) < end)
        whole = read(trial->zeros, trial->buffer, READ_BYTES) == READ_BYTES;
    cpu_timer_close(timer);
    return whole;
}

static void *run_trial(void *state) {
    struct timer_trial *trial = state;
    sigset_t ours;
    sigemptyset(&ours);
    sigaddset(&ours, trial->signal);
    pthread_sigmask(SIG_UNBLOCK, &ours, NULL);
    trial->safe = reads_stay_whole(trial, CPU_TIMER_ALL_TIME)     ? CPU_TIMER_ALL_TIME
                  : reads_stay_whole(trial, CPU_TIMER_USER_TICKS) ? CPU_TIMER_USER_TICKS
                                                                  : CPU_TIMER_NONE;
    return NULL;
}

enum cpu_timer_kind safe_timer_kind(int signal) {
    static enum cpu_timer_kind known = CPU_TIMER_NONE;
    if (known != CPU_TIMER_NONE)
        return known;
    // If there can be no trial, this kind is the one that every Linux keeps out of system calls.
    struct timer_trial trial = {signal, open("/dev/zero", O_RDONLY | O_CLOEXEC), malloc(READ_BYTES),
                                CPU_TIMER_USER_TICKS};
    pthread_t thread;
    if (trial.zeros >= 0 && trial.buffer && native_thread_start(&thread, "jtally-trial", run_trial, &trial)) {
        pthread_join(thread, NULL);
        known = trial.safe;
    }
    free(trial.buffer);
    if (trial.zeros >= 0)
        close(trial.zeros);
    return trial.safe;
}
