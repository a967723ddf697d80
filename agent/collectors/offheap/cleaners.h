// Tells memory that is still in use from memory that only waits for the garbage collector and its cleaners.
#ifndef JTALLY_AGENT_COLLECTORS_OFFHEAP_CLEANERS_H
#define JTALLY_AGENT_COLLECTORS_OFFHEAP_CLEANERS_H

#include <jni.h>
#include <stdbool.h>
#include <stdint.h>

// On a JVM thread.
void cleaners_watch(JNIEnv *jni);
void cleaners_unwatch(void);

// When the latest collections began whose garbage has been cleaned up by now, on CLOCK_MONOTONIC. 0 for none.
struct cleaned_collections {
    uint64_t any_ns, whole_ns;
};

// These two do not call the JVM. The first may wait a tenth of a second for the cleaners.
struct cleaned_collections cleaners_done(void);
// Whether the thread is one on which the JDK runs cleaners and finalizers.
bool cleaners_include_current_thread(void);

#endif
