// Tells JTallyChains which of the JDK's sites a fused StringBuilder chain stands for.
#ifndef JTALLY_AGENT_INSTRUMENT_FUSION_H
#define JTALLY_AGENT_INSTRUMENT_FUSION_H

#include "runtime/options/options.h"

#include <jni.h>
#include <stdbool.h>

// Whether chains may be left for C2 to fuse. If not, they are probed like other code, which stops the fusion.
bool fusion_is_modelled(const struct options *options);

// Once the JDK's classes hold their probes.
void fusion_prepare(JNIEnv *jni, const struct options *options, jclass chains);

#endif
