// The Java array in which probes look up their cells: the heap's copy of runtime/counting/hot.h.
#ifndef JTALLY_AGENT_INSTRUMENT_HOT_ENTRIES_H
#define JTALLY_AGENT_INSTRUMENT_HOT_ENTRIES_H

#include <jni.h>
#include <stdint.h>

// A global reference, set once, before any probe counts.
extern jlongArray hot_entries;

// The hot_publisher. Its context is a JNIEnv.
void hot_entries_publish(void *jni, uint32_t index, uint64_t entry);

#endif
