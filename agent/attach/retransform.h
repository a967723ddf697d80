// Sends the classes that are already loaded through the late hook.
#ifndef JTALLY_AGENT_ATTACH_RETRANSFORM_H
#define JTALLY_AGENT_ATTACH_RETRANSFORM_H

#include "runtime/options/options.h"

#include <jni.h>

enum retransform_outcome {
    RETRANSFORM_ALL,
    RETRANSFORM_MOST,      // the others stay as they are, and are listed as uncounted
    RETRANSFORM_CUT_SHORT, // for lack of memory, as `problem` says
};

enum retransform_outcome retransform_add_probes(JNIEnv *jni, const struct options *options, struct problem *problem);
enum retransform_outcome retransform_remove_probes(JNIEnv *jni, const struct options *options, struct problem *problem);

#endif
