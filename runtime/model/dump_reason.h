// Why a dump was written, which tells whether the end of its run is in it. A snapshot holds the reason by its name, so
// that one from a newer jtally passes through unchanged.
#ifndef JTALLY_RUNTIME_MODEL_DUMP_REASON_H
#define JTALLY_RUNTIME_MODEL_DUMP_REASON_H

#include <stdbool.h>

// From the dump that lacks most of its run to the one that lacks least.
enum dump_reason {
    DUMP_AT_START,
    DUMP_ON_LOW_MEMORY,
    DUMP_PERIODIC,
    DUMP_UNKNOWN, // the first release recorded none
    DUMP_ON_REQUEST,
    DUMP_WINDOW,
    DUMP_AT_SIGNAL,
    DUMP_AT_ABRUPT_EXIT,
    DUMP_AT_STOP,
    DUMP_AT_EXIT,
    DUMP_REASONS,
};

// NULL stands for DUMP_UNKNOWN in both.
const char *dump_reason_name(enum dump_reason reason);
enum dump_reason dump_reason_of(const char *name);

// Goes on from "written ", as in "written at start-up". NULL for DUMP_UNKNOWN.
const char *dump_reason_words(enum dump_reason reason);

// True if the agent wrote the dump unasked, and meant to replace it.
bool dump_reason_lacks_end(enum dump_reason reason);

// True if the agent writes nothing after it.
bool dump_reason_is_last(enum dump_reason reason);

// The name of the reason for a sum of two dumps, which lacks whatever either of them lacks.
const char *dump_reason_of_sum(const char *one, const char *other);

#endif
