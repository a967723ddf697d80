// What JNI libraries call in place of the C allocator's functions. Each calls the real one, and outside a run does
// nothing more.
#ifndef JTALLY_AGENT_COLLECTORS_NATIVE_MALLOC_WRAPPERS_H
#define JTALLY_AGENT_COLLECTORS_NATIVE_MALLOC_WRAPPERS_H

#include "agent/jvm/imports.h"

// The list has those that release first, so that it is safe to wrap only its start. NULL if this JVM does not show what
// its threads are doing.
const struct import_wrapper *malloc_wrappers_prepare(void);

#endif
