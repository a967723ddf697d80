// Tells the versions of a redefined method apart. They share one id, but their lines and offsets can differ.
#ifndef JTALLY_AGENT_JVM_METHOD_VERSION_H
#define JTALLY_AGENT_JVM_METHOD_VERSION_H

#include "agent/base/context.h"
#include "runtime/base/clock.h"
#include "runtime/base/units.h"

enum {
    METHOD_VERSION_LAST_BY_ADDRESS = 25
};

// For a method on the calling thread's stack. Up to JDK 25 an id points to the address of the present version. Later
// ids show nothing, so there the answer changes every second, which bounds how long a remembered line can be stale.
static inline uint32_t method_version(jmethodID method) {
    if (jvm.release > METHOD_VERSION_LAST_BY_ADDRESS)
        return (uint32_t)(clock_ns(CLOCK_MONOTONIC_COARSE) / UNITS_SECOND);
    return (uint32_t)(*(const volatile uintptr_t *)(const void *)method / sizeof(uintptr_t));
}

#endif
