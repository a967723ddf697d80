// Decides when a thread's next sample is due on its CPU clock, and how much time each sample stands for.
//
// Every nanosecond of the clock goes to exactly one sample, however early or late the signals come. What is left when
// a thread ends is handed to the next thread that starts, so threads that live for less than a period are sampled
// together as if they were one. Times are in nanoseconds on the thread's clock. Nothing here locks.
#ifndef JTALLY_AGENT_CLOCK_PACER_H
#define JTALLY_AGENT_CLOCK_PACER_H

#include <stdint.h>

struct pacer {
    int64_t period;
    int64_t charged; // samples stand for everything up to here
    int64_t due;
    int64_t step; // the alarm repeats at this interval until it is set again
    uint64_t random;
};

// What has fallen due: up to the first time that the alarm rang, and the repeats since then.
struct pacer_share {
    int64_t first, repeats;
};

// The first sample takes over the time `carried` from earlier threads, and is due when it stands for `planned`.
struct pacer pacer_begin(int64_t period, int64_t now, int64_t carried, int64_t planned, uint64_t seed);

// How long from `now` the alarm must be set for.
int64_t pacer_set_alarm(struct pacer *pacer, int64_t now);

// Zeros if the signal has come early.
struct pacer_share pacer_take(struct pacer *pacer, int64_t now);

// Plans the next sample about a period after the last. The distance varies, so that no loop can keep step with it.
void pacer_plan(struct pacer *pacer);

// Leaves out time that is accounted for elsewhere.
void pacer_skip(struct pacer *pacer, int64_t time);

// A number from 0 up to, but not including, `limit`.
int64_t pacer_random(uint64_t *state, int64_t limit);

#endif
