// Accounts for every way in which a Java thread blocks on another: monitors, wait, park, join and sleep.
//
// HotSpot does all of them with a condition variable, so this wraps its calls of the C library. A thread that is woken
// is excused the delay that its waker has paid, and pays the rest before it goes on.
#ifndef JTALLY_AGENT_COLLECTORS_CAUSAL_JAVA_WAITS_H
#define JTALLY_AGENT_COLLECTORS_CAUSAL_JAVA_WAITS_H

#include <jni.h>
#include <stdbool.h>
#include <stdint.h>

// On a delayed thread, which it blocks for a few milliseconds. False if this JVM's waits cannot be recognised.
bool java_waits_start(JNIEnv *jni);
void java_waits_stop(void);

#endif
