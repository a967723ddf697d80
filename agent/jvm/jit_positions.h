// Makes the JIT record which line of which inlined method each instruction comes from. By default it does so only for
// calls and safepoint polls. The code that it generates is the same.
#ifndef JTALLY_AGENT_JVM_JIT_POSITIONS_H
#define JTALLY_AGENT_JVM_JIT_POSITIONS_H

#include <jni.h>
#include <stdbool.h>

// Holds for good, for what is compiled from now on. True if this call has made the change.
bool jit_positions_record_all(void);

// Has the JVM discard the code that it has compiled so far, with no change to any class. False if it cannot.
bool jit_positions_discard_code(JNIEnv *jni);

#endif
