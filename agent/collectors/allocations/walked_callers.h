// Finds the number of a caller that no probe has stored, by walking the stack.
#ifndef JTALLY_AGENT_COLLECTORS_ALLOCATIONS_WALKED_CALLERS_H
#define JTALLY_AGENT_COLLECTORS_ALLOCATIONS_WALKED_CALLERS_H

#include <jni.h>
#include <stdint.h>

// For the start of a run, since a caller's record depends on the options.
void walked_callers_reset(void);

// `stored` is the thread's caller, which the JDK's own code may have been entered without. It stands if other library
// code is nearer than the program's. CALLER_FORGOTTEN never stands. Returns CALLER_NONE if there is no caller.
uint32_t walked_callers_find(JNIEnv *jni, uint32_t stored);

#endif
