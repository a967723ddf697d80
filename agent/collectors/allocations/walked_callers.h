// Finds the number of a caller that no probe has stored, by walking the stack.
#ifndef JTALLY_AGENT_COLLECTORS_ALLOCATIONS_WALKED_CALLERS_H
#define JTALLY_AGENT_COLLECTORS_ALLOCATIONS_WALKED_CALLERS_H

#include <jni.h>
#include <stdbool.h>
#include <stdint.h>

// For the start of a run, since a caller's record depends on the options.
void walked_callers_reset(void);

// `stored` is the thread's caller, which the JDK's own code may have been entered without. It stands if other library
// code is nearer than the program's. CALLER_FORGOTTEN never stands. Returns CALLER_NONE if there is no caller.
uint32_t walked_callers_find(JNIEnv *jni, uint32_t stored);

// A method that was running before the attach does not put the caller back as it returns. So its number, which has
// no line, comes with this bit, which says to use it once and not to store it.
#define WALKED_CALLERS_FLEETING (UINT32_C(1) << 31)

// Walks are too slow for such a method's endless loop. After many, its number is stored after all.
// This tells such a number, which must be checked now and then, since the method may have returned.
bool walked_callers_may_be_stale(uint32_t caller);

#endif
