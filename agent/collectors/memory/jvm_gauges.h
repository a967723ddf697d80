// What the JVM holds in each of its pools, read from its own variables. No reading calls the JVM or takes its locks.
#ifndef JTALLY_AGENT_COLLECTORS_MEMORY_JVM_GAUGES_H
#define JTALLY_AGENT_COLLECTORS_MEMORY_JVM_GAUGES_H

#include "runtime/memory/memory_claims.h"

#include <jni.h>

// On a JVM thread. Sets the limits up to LIMIT_DIRECT.
void jvm_gauges_open(JNIEnv *jni, uint64_t limits[MEMORY_LIMITS]);
void jvm_gauges_close(JNIEnv *jni);

// The rest are for one thread at a time, which the JVM need not know.
// Comes first. It reads megabytes of the JVM's library, which a starting program should not wait for.
void jvm_gauges_find_symbols(void);
// Updates what is used of the heap, metaspace, class space and direct memory. A figure that cannot be read stays.
void jvm_gauges_read(uint64_t used[MEMORY_LIMITS]);

struct landmarks jvm_gauges_landmarks(void);

// An estimate of the garbage collector's card tables and mark bitmaps.
void jvm_gauges_claim_gc_tables(const struct mapping_totals *mappings, struct memory_claims *claims);

// Sentences on what this JVM does not show, each after a space.
void jvm_gauges_write_gaps(FILE *out);

#endif
