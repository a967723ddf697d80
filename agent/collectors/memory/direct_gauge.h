// The JDK's own count of the bytes in direct buffers, which is an AtomicLong in the heap. Reading that through JNI
// would add a Java thread to every program. So it is read in place, and a reading is dropped if the object was on the
// move.
#ifndef JTALLY_AGENT_COLLECTORS_MEMORY_DIRECT_GAUGE_H
#define JTALLY_AGENT_COLLECTORS_MEMORY_DIRECT_GAUGE_H

#include <jni.h>
#include <stdbool.h>
#include <stdint.h>

// Both on a JVM thread. Opening may load java.nio.Bits. `limit` is the most that the count can be.
bool direct_gauge_open(JNIEnv *jni, uint64_t limit);
void direct_gauge_close(JNIEnv *jni);

// On any thread. False, with `bytes` as it was, for a reading that is dropped.
bool direct_gauge_read(uint64_t *bytes);

#endif
