#include "agent/base/native_thread.h"

#include <errno.h>
#include <signal.h>

#define STACK_SIZE (2 << 20)

bool native_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument) {
    // The kernel ends the process if a thread blocks a signal that it causes itself. Other tools cause SIGTRAP with
    // their breakpoints, and a seccomp filter can cause SIGSYS.
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGFPE);
    sigdelset(&blocked, SIGILL);
    sigdelset(&blocked, SIGTRAP);
    sigdelset(&blocked, SIGSYS);

    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    int error = pthread_create(thread, &attributes, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    if (!error)
        pthread_setname_np(*thread, name);
    errno = error;
    return !error;
}
