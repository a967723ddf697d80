// Whether the JVM can afford a visit: probes put into its loaded classes, and later taken out.
// Each refusal gives the figures.
#ifndef JTALLY_AGENT_ATTACH_ROOM_H
#define JTALLY_AGENT_ATTACH_ROOM_H

#include "agent/attach/candidates.h"

// Before anything is changed: for adding the probes, running with them, and taking them out again. After klass_open.
bool room_for_visit(JNIEnv *jni, const struct options *options, struct problem *problem);

// Whether the user has limited metaspace.
bool room_is_limited(JNIEnv *jni);

// Whether metaspace still has room for new versions of these classes.
bool room_for_batch(JNIEnv *jni, const struct candidate *batch, size_t count, struct problem *problem);

#endif
