// Charges what library code allocates for one of the program's native methods to that method. The call that led there
// stored nothing unless it was in the same class, so the thread's caller is replaced for the length of each JNI call.
#ifndef JTALLY_AGENT_COLLECTORS_ALLOCATIONS_UPCALLS_H
#define JTALLY_AGENT_COLLECTORS_ALLOCATIONS_UPCALLS_H

#include <jni.h>
#include <stdbool.h>
#include <stdint.h>

struct upcall {
    bool replaced;
    uint32_t caller_before;
};

// At the start of a run, and at its end.
void upcalls_start(void);
void upcalls_stop(void);

// `from` is the address that JNI was called from. `target` is the method that will run, or NULL if that is not known.
struct upcall upcalls_begin(JNIEnv *jni, const void *from, jmethodID target);
// Leaves an exception pending if there is one.
void upcalls_end(JNIEnv *jni, struct upcall upcall);

#endif
