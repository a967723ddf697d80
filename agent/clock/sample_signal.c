#include "agent/clock/sample_signal.h"

#include "agent/base/undo.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

// SIGURG comes first because it is ignored by default: it cannot end a process that resets its handlers, or a program
// that inherits one pending. Other profilers, JFR among them, want the last two, so those are a last resort. Real-time
// signals would pile up, and the kernel ends a process whose queue overflows.
static const int candidates[] = {SIGURG, SIGSTKFLT, SIGPWR, SIGVTALRM, SIGPROF};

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

static bool has_our_handler(int signal) {
    struct sigaction action;
    return sigaction(signal, NULL, &action) == 0 && action.sa_sigaction == on_signal;
}

// To ignore a signal discards any that a thread still has pending.
static bool remove_handlers(void *unused) {
    (void)unused;
    for (size_t i = 0; i < sizeof candidates / sizeof *candidates; i++) {
        if (has_our_handler(candidates[i])) {
            sigaction(candidates[i], &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
            sigaction(candidates[i], &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
        }
    }
    return true;
}

static bool install(int signal) {
    struct sigaction action;
    if (sigaction(signal, NULL, &action) != 0 || (action.sa_handler != SIG_DFL && action.sa_sigaction != on_signal))
        return false;
    // Go runs its code on stacks of a few kilobytes, and gives the thread another for signals.
    action = (struct sigaction){.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    // Other handlers wait until ours is done. A stack walk must be able to fault.
    sigfillset(&action.sa_mask);
    sigdelset(&action.sa_mask, SIGSEGV);
    sigdelset(&action.sa_mask, SIGBUS);
    sigdelset(&action.sa_mask, SIGFPE);
    sigdelset(&action.sa_mask, SIGILL);
    return sigaction(signal, &action, NULL) == 0;
}

bool sample_signal_is_ours(void) {
    return chosen && has_our_handler(chosen);
}

int sample_signal_open(sample_signal_handler *handler) {
    static struct undo_entry change = {.name = "the handler of the sampling signal", .undo = remove_handlers};
    for (size_t i = 0; i < sizeof candidates / sizeof *candidates && !sample_signal_is_ours(); i++)
        if (install(candidates[i]))
            chosen = candidates[i];
    if (!sample_signal_is_ours())
        return 0;
    undo_add(&change);
    current = handler;
    return chosen;
}

void sample_signal_mute(void) {
    current = NULL;
    sample_signal_await_handlers();
}

void sample_signal_await_handlers(void) {
    while (handling)
        usleep(100);
}

// Such a wait shows its own mask in place of the thread's.
static bool waits_with_mask(pid_t thread) {
    char text[256];
    (void)snprintf(text, sizeof text, "/proc/self/task/%d/syscall", thread);
    FILE *file = fopen(text, "re");
    char *rest = file ? fgets(text, sizeof text, file) : NULL;
    if (file)
        (void)fclose(file);
    unsigned long long words[7] = {0}; // the call's number, and its arguments
    for (size_t i = 0; rest && i < sizeof words / sizeof *words; i++)
        words[i] = strtoull(rest, &rest, 0);
    return (words[0] == SYS_ppoll && words[4]) || (words[0] == SYS_epoll_pwait && words[5]) ||
           (words[0] == SYS_pselect6 && words[6]) || words[0] == SYS_rt_sigsuspend || words[0] == SYS_rt_sigtimedwait;
}

bool sample_signal_is_blocked(pid_t thread) {
    static const char label[] = "SigBlk:";
    sigset_t own;
    if (thread == syscall(SYS_gettid))
        return pthread_sigmask(SIG_BLOCK, NULL, &own) == 0 && sigismember(&own, chosen);
    char line[128];
    (void)snprintf(line, sizeof line, "/proc/self/task/%d/status", thread);
    FILE *status = fopen(line, "re");
    unsigned long long blocked = 0;
    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, label, strlen(label)) == 0)
            blocked = strtoull(line + strlen(label), NULL, 16);
    if (status)
        (void)fclose(status);
    return (blocked >> (chosen - 1) & 1) || waits_with_mask(thread);
}
