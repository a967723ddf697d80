// Waits for a time, with a progress bar on a terminal, until the user or the program ends the wait.
#ifndef JTALLY_TOOLS_SESSION_WAITING_H
#define JTALLY_TOOLS_SESSION_WAITING_H

#include <stdbool.h>
#include <stdint.h>

enum waiting_end {
    WAITING_TIME_UP,
    WAITING_INTERRUPTED,
    WAITING_PROGRAM_ENDED,
};

struct waiting {
    const char *activity; // `Recording`; NULL to wait in silence
    uint64_t limit;       // in nanoseconds; 0 for none
    bool (*has_ended)(void *context);
    void *context;
};

// The value of a flag such as --duration, or 0 for NULL. Fails with a message unless it is a time with its unit.
uint64_t waiting_parse_time(const char *flag, const char *text);

// After interrupts_catch. It acknowledges the interrupt that ends it.
enum waiting_end waiting_for(const struct waiting *wait);

#endif
