// When the observer reads next, and whether the time of a reading can be trusted.
//
// A reading has no one moment: its counters are read somewhere between the clock's value before it and the one after.
// That is harmless while every reading takes about as long. One that was interrupted takes longer, and its moment is
// uncertain by the difference.
#ifndef JTALLY_RUNTIME_SAMPLING_PACE_H
#define JTALLY_RUNTIME_SAMPLING_PACE_H

#include <stdbool.h>
#include <stdint.h>

// All in nanoseconds. Set the first two, and leave the others 0 at the origin.
struct pace {
    uint64_t period;
    uint64_t rest;         // the least time between two readings, as a multiple of their usual length
    uint64_t usual_length; // follows the median length of a reading
    uint64_t last_trusted;
    uint64_t next;
};

// False if the uncertainty is more than a tenth of the time since the last trusted reading. If true, `last_trusted` is
// now the moment of this one.
bool pace_judge(struct pace *pace, uint64_t before, uint64_t after);

// The time for the next reading. Readings that were missed are not made up for.
uint64_t pace_next(struct pace *pace, uint64_t now);

#endif
