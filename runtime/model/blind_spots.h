// Bounds on the bytes that are in no row, by where they could belong. A row that is only a guess
// (runtime/model/estimates.h) does not lower them.
#ifndef JTALLY_RUNTIME_MODEL_BLIND_SPOTS_H
#define JTALLY_RUNTIME_MODEL_BLIND_SPOTS_H

#include "runtime/model/snapshot.h"

// A spot's place is a method that was running at the attach, or one of these. Those of one thread overlap.
#define BLIND_LISTED "<listed code>"    // the classes and methods that the snapshot lists as not counted
#define BLIND_ANY_CODE "<any code>"     // a method that cannot be named
#define BLIND_UNSAMPLED "<not sampled>" // of a selection: its part of the bytes that samples put elsewhere
#define BLIND_ALL_CODE "<all code>"     // all the above together
#define BLIND_JVM "<the JVM>"           // the JVM's own objects, where they are more than loading classes explains

struct blind_spot {
    const char *place;
    const char *thread;    // NULL without +threads
    uint64_t bytes;        // at most this many
    uint64_t thread_bytes; // the JVM's figure for the threads concerned, which bounds the part of any window
    UT_hash_handle hh;
};

// Copies the strings. A repeated place and thread adds up. False when memory runs out.
bool blind_spots_add(struct snapshot *snapshot, const struct blind_spot *spot);

// Adds those of `from`: as far as they can fall after `earlier`, if that is not NULL.
bool blind_spots_copy(struct snapshot *into, const struct snapshot *from, const struct snapshot *earlier);

// Of all threads.
uint64_t blind_spots_bytes(const struct snapshot *snapshot, const char *place);

// For a profile `from` that has no spots of its own: whatever the JVM reports beyond its rows could belong to any code
// that ran uncounted. The two may be the same.
bool blind_spots_infer(struct snapshot *into, const struct snapshot *from);

#endif
