// Sends the classes that are already loaded through the load hook again.
#ifndef JTALLY_AGENT_INSTRUMENT_RETRANSFORM_H
#define JTALLY_AGENT_INSTRUMENT_RETRANSFORM_H

#include "runtime/options/options.h"

#include <jvmti.h>

// With the hook off, this restores their original bytecode. A class that the JVM refuses stays as it is, and is listed
// as uncounted. Returns whether it took them all.
bool retransform_all(jvmtiEnv *jvmti, JNIEnv *jni, const struct options *options);

#endif
