// Counts the times that program threads leave the probes' fast path for C, and estimates the CPU time spent there.
// A report says so when that time is large, since the profile has then slowed the program more than it should.
#ifndef JTALLY_RUNTIME_COUNTING_DETOURS_H
#define JTALLY_RUNTIME_COUNTING_DETOURS_H

#include "runtime/model/snapshot.h"

enum detour {
    DETOUR_COUNT,  // a count that is new to its thread, or due for a cell
    DETOUR_WALK,   // a walk of the stack, to find a caller
    DETOUR_JNI,    // an object that native code has made, where JVMTI must name the method
    DETOUR_RENAME, // Thread.setName, where threads are told apart by name
    DETOUR_KINDS,
};

// Starts from zero.
void detours_reset(void);

// From any thread, around the work. The second takes what the first has returned.
uint64_t detours_begin(enum detour kind);
void detours_end(uint64_t begun);

// How many there were of each kind, as in "12 counts in C, 3 stack walks, ...".
struct detour_counts {
    char text[320];
};
struct detour_counts detours_spell_counts(void);

// Adds a note if they took a large share of the process's CPU time. False when memory runs out.
bool detours_describe(struct snapshot *into);

#endif
