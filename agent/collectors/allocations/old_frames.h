// Charges a method that was running before the attach. It keeps its old code, which stores no caller and does not say
// when it returns.
//
// At first each allocation walks the stack. That is too slow for a busy loop, so there the thread stores the method's
// number with CALLER_UNCONFIRMED, and walks now and then. Old code is never entered again: if a walk still finds the
// frame, it has been there all along, and the counts so far are its own. Those that no walk confirms, because the
// method has returned or a report has come first, are reported with an unknown caller.
#ifndef JTALLY_AGENT_COLLECTORS_ALLOCATIONS_OLD_FRAMES_H
#define JTALLY_AGENT_COLLECTORS_ALLOCATIONS_OLD_FRAMES_H

#include "runtime/counting/counters.h"

#include <jni.h>

// The number holds for this allocation only, and must not be stored.
#define OLD_FRAMES_ONCE (UINT32_C(1) << 31)

// For the start of a run.
void old_frames_reset(void);

// For a walk that has found such a method, `depth` frames from the top. Adds OLD_FRAMES_ONCE or CALLER_UNCONFIRMED.
uint32_t old_frames_answer(uint32_t number, jint depth);

// Whether this is the very frame for which the thread last got CALLER_UNCONFIRMED.
bool old_frames_is_same(uint32_t number, jint depth);

// Once old_frames_is_same has said so, for the counter that has just been added to.
void old_frames_confirm(JNIEnv *jni, jobject carrier, struct counter_table *table, struct counter *counter);

#endif
