// Finds the line that is taking memory, from the current thread's stack. It calls no Java code.
#ifndef JTALLY_AGENT_COLLECTORS_OFFHEAP_TAKERS_H
#define JTALLY_AGENT_COLLECTORS_OFFHEAP_TAKERS_H

#include "classfile/format/arena.h"
#include "runtime/offheap/offheap_kinds.h"
#include "runtime/options/options.h"
#include "runtime/stacks/frame.h"

#include <jvmti.h>

// It has no padding, so it can be hashed and compared as bytes.
struct taker {
    jmethodID site, called, caller; // any may be NULL
    jmethodID library;              // with no caller: the nearest method that is not the JDK's
    int32_t site_at, caller_at;
    uint32_t versions;
    uint32_t kind; // an enum offheap_kind
};

// Before each run.
void takers_reset(void);

// The stack may tell the kind more exactly: OFFHEAP_UNSAFE can turn out to be a direct buffer, a segment or a pool, and
// OFFHEAP_DEFLATER an Inflater. False if the memory is the agent's own, or is no zlib stream after all.
bool takers_find(JNIEnv *jni, const struct options *options, enum offheap_kind kind, struct taker *taker);

// The names live in the arena, or in `label`.
struct row_key takers_name(JNIEnv *jni, const struct options *options, const struct taker *taker, struct arena *arena,
                           char label[PACKAGES_LABEL_SIZE]);

#endif
