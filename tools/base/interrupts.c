#include "tools/base/interrupts.h"

#include "runtime/base/units.h"

static sigset_t caught, blocked_before;
static siginfo_t latest;
static bool pending;

static bool is_ignored(int number) {
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

// A blocked signal arrives even if it is ignored, as SIGINT is in a script's background job. `nohup` is respected.
void interrupts_catch(void) {
    sigemptyset(&caught);
    sigaddset(&caught, SIGINT);
    sigaddset(&caught, SIGTERM);
    if (!is_ignored(SIGHUP))
        sigaddset(&caught, SIGHUP);
    sigset_t blocked = caught;
    // A reader of our messages that goes away must not cost the results.
    sigaddset(&blocked, SIGPIPE);
    sigprocmask(SIG_BLOCK, &blocked, &blocked_before);
}

const sigset_t *interrupts_original_mask(void) {
    return &blocked_before;
}

bool interrupts_await(uint64_t nanoseconds) {
    struct timespec limit = {(time_t)(nanoseconds / UNITS_SECOND), (long)(nanoseconds % UNITS_SECOND)};
    pending = pending || sigtimedwait(&caught, &latest, &limit) > 0;
    return pending;
}

void interrupts_acknowledge(void) {
    pending = false;
}

bool interrupts_have_come(void) {
    return latest.si_signo != 0;
}

int interrupts_signal_to_pass_on(void) {
    if (is_ignored(latest.si_signo))
        return SIGTERM;
    return latest.si_signo == SIGINT && latest.si_code == SI_KERNEL ? 0 : latest.si_signo;
}
