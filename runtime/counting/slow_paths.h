// Counts the times that program threads leave the probes' fast path for C, and estimates the CPU time spent there.
// A report says so when that time is large, since the profile has then slowed the program more than it should.
#ifndef JTALLY_RUNTIME_COUNTING_SLOW_PATHS_H
#define JTALLY_RUNTIME_COUNTING_SLOW_PATHS_H

#include "runtime/model/snapshot.h"

enum slow_path {
    SLOW_PATH_COUNT,  // a count that is new to its thread, or due for a cell
    SLOW_PATH_WALK,   // a walk of the stack, to find a caller
    SLOW_PATH_JNI,    // an object that native code has made, where JVMTI must name the method
    SLOW_PATH_RENAME, // Thread.setName, where threads are told apart by name
    SLOW_PATH_KINDS,
};

// Starts from zero.
void slow_paths_reset(void);

// From any thread, around the work. The second takes what the first has returned.
uint64_t slow_paths_begin(enum slow_path kind);
void slow_paths_end(uint64_t begun);

// How many there were of each kind, as in "12 counts in C, 3 stack walks, ...".
struct slow_path_counts {
    char text[320];
};
struct slow_path_counts slow_paths_spell_counts(void);

// Adds a note if they took a large share of the process's CPU time. False when memory runs out.
bool slow_paths_describe(struct snapshot *into);

#endif
