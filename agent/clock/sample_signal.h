// The signal that interrupts a thread for a sample. It is one that nothing else in the process handles.
#ifndef JTALLY_AGENT_CLOCK_SAMPLE_SIGNAL_H
#define JTALLY_AGENT_CLOCK_SAMPLE_SIGNAL_H

#include <signal.h>
#include <stdbool.h>

#define SAMPLE_SIGNAL_CANDIDATES "SIGURG, SIGSTKFLT, SIGPWR, SIGVTALRM and SIGPROF"

typedef void sample_signal_handler(const siginfo_t *info, void *context);

// The signal's number, or 0 if every candidate has a handler already. Ours is on the undo list, so nothing may still be
// set to send the signal at a stop. The handler may run on a small alternate stack.
int sample_signal_open(sample_signal_handler *handler);
// Returns once no thread is in the handler, which is not called again.
void sample_signal_mute(void);
// Returns once every call of the handler that is under way has ended.
void sample_signal_await_handlers(void);
// False if something else has put its own handler in the place of ours.
bool sample_signal_is_ours(void);
bool sample_signal_is_blocked(pid_t thread);

#endif
