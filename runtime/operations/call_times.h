// How long the calls of one operation took, and on what. Any thread may add or read at any time, with no lock.
//
// Clocks give a call's duration and its CPU time. The rest is divided by the samples that fell within the call and, as
// far as those do not cover it, by the samples of calls that took about as long.
#ifndef JTALLY_RUNTIME_OPERATIONS_CALL_TIMES_H
#define JTALLY_RUNTIME_OPERATIONS_CALL_TIMES_H

#include "runtime/model/operations.h"

// In nanoseconds.
struct call_clocks {
    uint64_t time, cpu;
    uint64_t seen[WAIT_CAUSES]; // by samples
};

struct call_times;

// NULL when memory runs out.
struct call_times *call_times_new(void);
// These two only while nothing adds.
void call_times_free(struct call_times *times);
void call_times_clear(struct call_times *times);

void call_times_add(struct call_times *times, const struct call_clocks *spent);

// Declares OPERATION_TIMES_TABLE if need be, and adds this operation's rows. False when memory runs out.
bool call_times_describe(const struct call_times *times, const char *operation, struct snapshot *into);

#endif
