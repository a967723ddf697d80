// Ctrl-C and its relatives, for a command that has something to finish before it ends.
#ifndef JTALLY_TOOLS_BASE_INTERRUPTS_H
#define JTALLY_TOOLS_BASE_INTERRUPTS_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

// From now on SIGINT, SIGTERM and SIGHUP do not end this process, so every wait has to ask interrupts_await.
void interrupts_catch(void);

// The signals that were blocked before that, for a child.
const sigset_t *interrupts_original_mask(void);

// Sleeps for at most this long. True at once while there is an interrupt that has not been acknowledged.
bool interrupts_await(uint64_t nanoseconds);
void interrupts_acknowledge(void);

// Whether there has been any, acknowledged or not.
bool interrupts_have_come(void);

// The signal that would have the effect of the last interrupt on a child, or 0 if the terminal has sent it to the child
// too.
int interrupts_signal_to_pass_on(void);

#endif
