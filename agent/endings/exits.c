#include "agent/endings/exits.h"

#include "agent/base/context.h"
#include "agent/base/undo.h"
#include "agent/endings/rescuer.h"
#include "agent/jvm/hotspot.h"
#include "agent/jvm/imports.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

// The JVM handles the first three itself, except under -Xrs. SIGQUIT is left alone, because the JDK's tools take a
// handler for it as leave to attach.
#define FATAL(signal) \
    { .number = (signal), .entry.name = "the handler of " #signal }
static struct fatal_signal {
    int number;
    struct undo_entry entry;
} fatal_signals[] = {FATAL(SIGHUP),  FATAL(SIGINT),  FATAL(SIGTERM), FATAL(SIGABRT),
                     FATAL(SIGALRM), FATAL(SIGUSR1), FATAL(SIGXCPU)};

static pid_t watched_process; // a child shares our handlers until it runs its own program
static _Atomic bool doomed;   // some thread would have ended the process by now, were it not waiting for the report

static void before_certain_death(enum dump_reason reason) {
    if (getpid() != watched_process)
        return;
    doomed = true;
    rescuer_ask_and_wait(reason);
}

static void at_exit(void) {
    if (getpid() != watched_process)
        return;
    rescuer_ask_and_wait(DUMP_AT_ABRUPT_EXIT);
    // The thread that came first decides the exit status.
    while (doomed)
        pause();
}

static _Noreturn void exit_after_report(int status) {
    before_certain_death(DUMP_AT_ABRUPT_EXIT);
    _exit(status);
}

static _Noreturn void abort_after_report(void) {
    before_certain_death(DUMP_AT_SIGNAL);
    abort();
}

void exits_watch_calls(void) {
    if (!watched_process)
        (void)atexit(at_exit);
    watched_process = getpid();
    // Newer JDKs end with _exit under -XX:+ExitOnOutOfMemoryError, before they tell any agent of the error.
    imports_redirect("_exit", (void (*)(void))exit_after_report);
    imports_redirect("abort", abort_after_report);
}

static bool is_handled_by(int number, void (*handler)(int)) {
    struct sigaction current;
    return sigaction(number, NULL, &current) == 0 && current.sa_handler == handler;
}

// Go runs its code on small stacks, and gives each of its threads another one for handlers.
static void set_handler(int number, void (*handler)(int)) {
    sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART | SA_ONSTACK}, NULL);
}

static void on_fatal_signal(int number) {
    // A handler that the program has added since may pass the signal on to the one that it found.
    if (!is_handled_by(number, on_fatal_signal) && !is_handled_by(number, SIG_DFL))
        return;
    before_certain_death(DUMP_AT_SIGNAL);
    set_handler(number, SIG_DFL);
    (void)raise(number);
}

// Under -Xcheck:jni, JDK 8 reports a handler for this signal on the program's standard output.
static bool is_checked_by_jvm(int number) {
    return number == SIGUSR1 && jvm.release == 8 && hotspot_is_on("CheckJNICalls");
}

static bool release_signal(void *subject) {
    int number = ((const struct fatal_signal *)subject)->number;
    if (is_handled_by(number, on_fatal_signal))
        set_handler(number, SIG_DFL);
    return is_handled_by(number, SIG_DFL);
}

void exits_watch_signals(void) {
    // The kernel spares a container's first process the signals that it does not handle.
    if (getpid() == 1)
        return;
    for (size_t i = 0; i < sizeof fatal_signals / sizeof *fatal_signals; i++) {
        struct fatal_signal *fatal = &fatal_signals[i];
        if (!is_handled_by(fatal->number, SIG_DFL) || is_checked_by_jvm(fatal->number))
            continue;
        set_handler(fatal->number, on_fatal_signal);
        fatal->entry.undo = release_signal;
        fatal->entry.subject = fatal;
        undo_add(&fatal->entry);
    }
}
