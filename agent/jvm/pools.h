// How full the JVM's own memory pools are. Asking loads no class, so it is safe in a JVM that has no room for one.
#ifndef JTALLY_AGENT_JVM_POOLS_H
#define JTALLY_AGENT_JVM_POOLS_H

#include <jni.h>
#include <stdbool.h>
#include <stdint.h>

// In bytes. A pool with no limit, or one that this JVM does not show, has the limit 0.
struct pool_usage {
    uint64_t used, limit;
};

struct metaspace_usage {
    struct pool_usage whole, class_space;
    bool measured; // otherwise only the limits are known, as in a runtime without the module jdk.management
};

// Only limits that the user has set count: the JVM's own are out of any program's reach.
struct metaspace_usage pools_metaspace(JNIEnv *jni);

// What is used includes garbage.
struct pool_usage pools_heap(void);

struct pool_usage pools_code_cache(void);

#endif
