// Finds the number of a caller that no probe has stored, by walking the stack.
#ifndef JTALLY_AGENT_COLLECTORS_ALLOCATIONS_WALKED_CALLERS_H
#define JTALLY_AGENT_COLLECTORS_ALLOCATIONS_WALKED_CALLERS_H

#include "runtime/options/options.h"

#include <jvmti.h>
#include <stdbool.h>
#include <stdint.h>

// Before classes are retransformed. Until its class has been replaced, a running method does not show as old, and its
// line would be stored for good. So no walk finds anything from now until walked_callers_reset.
void walked_callers_suspend(void);

// For the start of a run, since a caller's record depends on the options.
void walked_callers_reset(void);

// `stored` is the thread's caller, which the JDK's own code may have been entered without. It stands if other library
// code is nearer than the program's. CALLER_FORGOTTEN never stands. Returns CALLER_NONE if there is no caller.
// The number of a method that was running before the attach comes with a bit from old_frames.h.
uint32_t walked_callers_find(JNIEnv *jni, uint32_t stored);

// For a caller with CALLER_UNCONFIRMED. If the thread has left that frame, this puts the present caller in its place,
// for one use, and returns false.
bool walked_callers_recheck(JNIEnv *jni, uint32_t *caller);

// The number of a native method's call of `called`, which may be NULL. It needs no walk.
uint32_t walked_callers_number_native(JNIEnv *jni, const struct options *options, jvmtiFrameInfo frame,
                                      jmethodID called);

#endif
