// Finds out what the garbage collector has done, without asking it to do anything.
//
// JVMTI reports pauses, but not what they collected. So the agent makes canaries: objects that it lets go of one at a
// time, and whose death shows that the garbage collector has been through their part of the heap.
#ifndef JTALLY_AGENT_COLLECTORS_LIVE_HEAP_H
#define JTALLY_AGENT_COLLECTORS_LIVE_HEAP_H

#include "runtime/base/problem.h"
#include "runtime/survival/cohort.h"

#include <jni.h>

// False if this JVM's collections cannot be followed. `paused` is called at the end of each pause, within it.
bool heap_open(JNIEnv *jni, void (*paused)(void), struct problem *problem);
void heap_close(JNIEnv *jni);

// For any thread.
uint32_t heap_pauses(void);
// Where the object of a weak reference lies. 0 once it is dead, and under a garbage collector that moves it outside
// pauses.
uintptr_t heap_address(jweak handle);
// Whether a weak reference keeps a young object alive until the old generation is collected.
bool heap_keeps_young(void);

// The rest are for one thread of the JVM's.
uint64_t heap_limit(void);
uint64_t heap_committed(void);

// What has happened since the last call.
struct gc_progress {
    bool collected; // if not, the rest is not set
    bool whole, moves;
    uint32_t horizon; // see struct collection
};

struct gc_progress heap_poll(JNIEnv *jni);

// Sets the sample's fate, and moves the horizon on if its death shows that the collection reached further.
void heap_inspect(JNIEnv *jni, struct object_sample *sample, struct gc_progress *gc);

struct heap_state {
    uint64_t time_ns; // on CLOCK_MONOTONIC
    uint64_t work;    // the bytes that had been allocated until then
    uint64_t used;
};

// As the collection left it.
struct heap_state heap_after(const struct gc_progress *gc);

#endif
