#include "agent/collectors/cpu/clock/sample_signal.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

// Other profilers, JFR among them, want the last two, so those are a last resort. Real-time signals would pile up
// during a long system call, and the kernel ends a process whose queue overflows.
static const int candidates[] = {SIGSTKFLT, SIGPWR, SIGVTALRM, SIGPROF};

static _Atomic int chosen;
static sample_signal_handler *_Atomic current;
static _Atomic unsigned handling;

static void on_signal(int signal, siginfo_t *info, void *context) {
    (void)signal;
    int error = errno;
    handling++;
    sample_signal_handler *handler = current;
    if (handler)
        handler(info, context);
    handling--;
    errno = error;
}

static void mask(int how) {
    sigset_t ours;
    sigemptyset(&ours);
    sigaddset(&ours, chosen);
    pthread_sigmask(how, &ours, NULL);
}

// Older kernels begin a fork again whenever a signal arrives, so that of a large process might never end.
static void before_fork(void) {
    mask(SIG_BLOCK);
}

static void after_fork(void) {
    mask(SIG_UNBLOCK);
}

static bool install(int signal) {
    struct sigaction action;
    if (sigaction(signal, NULL, &action) != 0 || action.sa_handler != SIG_DFL)
        return false;
    action = (struct sigaction){.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    // Other handlers wait until ours is done. A stack walk must be able to fault.
    sigfillset(&action.sa_mask);
    sigdelset(&action.sa_mask, SIGSEGV);
    sigdelset(&action.sa_mask, SIGBUS);
    sigdelset(&action.sa_mask, SIGFPE);
    sigdelset(&action.sa_mask, SIGILL);
    return sigaction(signal, &action, NULL) == 0;
}

bool sample_signal_is_ours(void) {
    struct sigaction action;
    return chosen && sigaction(chosen, NULL, &action) == 0 && action.sa_sigaction == on_signal;
}

int sample_signal_open(sample_signal_handler *handler) {
    bool is_first = !chosen;
    for (size_t i = 0; i < sizeof candidates / sizeof *candidates && !sample_signal_is_ours(); i++)
        if (install(candidates[i]))
            chosen = candidates[i];
    if (!sample_signal_is_ours())
        return 0;
    if (is_first)
        pthread_atfork(before_fork, after_fork, after_fork);
    current = handler;
    return chosen;
}

void sample_signal_close(void) {
    current = NULL;
    while (handling)
        usleep(100);
}
