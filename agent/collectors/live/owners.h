// Finds out what the samples of growing cohorts hold (runtime/survival/ownership.h). It reads their fields while the
// program runs, with no pause, and visits a bounded number of objects.
#ifndef JTALLY_AGENT_COLLECTORS_LIVE_OWNERS_H
#define JTALLY_AGENT_COLLECTORS_LIVE_OWNERS_H

#include "runtime/survival/ownership.h"

#include <jni.h>

// For the thread that changes the live set, after ownership_choose. False if the JVM or its memory does not allow it.
bool owners_examine(JNIEnv *jni, const struct live_set *live_set, struct ownership *ownership);

#endif
