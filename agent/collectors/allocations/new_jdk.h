// Warns about a JDK that is newer than any tested. C2 skips the bytecode of an intrinsic, so jtally counts each one
// that allocates at its call, by name. If the JDK has moved such an intrinsic to another method, its objects go
// missing.
#ifndef JTALLY_AGENT_COLLECTORS_ALLOCATIONS_NEW_JDK_H
#define JTALLY_AGENT_COLLECTORS_ALLOCATIONS_NEW_JDK_H

#include "agent/collectors/collector.h"

extern const struct collector new_jdk_collector;

#endif
