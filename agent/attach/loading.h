// A class that passed the load hook before it was switched, and is not yet among the loaded ones, would escape both the
// hook and the retransformation that follows.
#ifndef JTALLY_AGENT_ATTACH_LOADING_H
#define JTALLY_AGENT_ATTACH_LOADING_H

#include <jni.h>
#include <stdbool.h>

// Waits a short while for such classes. Returns false if one may remain, and lists it as uncounted.
bool loading_await(JNIEnv *jni);

#endif
