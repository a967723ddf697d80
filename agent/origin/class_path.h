// Looks through the class path for the application's packages, before any of their classes is loaded.
#ifndef JTALLY_AGENT_ORIGIN_CLASS_PATH_H
#define JTALLY_AGENT_ORIGIN_CLASS_PATH_H

#include "runtime/options/app_guess.h"

#include <jni.h>

// Gives its folders to agent/origin/own_folders.h, and calls `choose` for classes in its jars that are the
// application's. The launch needs no `main_source`. This runs Java code.
void class_path_search(JNIEnv *jni, struct app_launch launch, void (*choose)(struct class_name, enum app_reason));

#endif
