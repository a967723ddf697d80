// Counts what native code allocates, where a probe at the call could not tell whether it did.
#ifndef JTALLY_AGENT_COLLECTORS_ALLOCATIONS_NATIVES_H
#define JTALLY_AGENT_COLLECTORS_ALLOCATIONS_NATIVES_H

#include "runtime/options/options.h"

#include <jni.h>

// After activation_run, at the start and the end of each run.
void natives_wrap(JNIEnv *jni, const struct options *options);
void natives_unwrap(void);

#endif
