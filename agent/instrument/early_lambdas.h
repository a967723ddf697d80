// The JDK links lambdas before jtally's own start, while it resolves modules or runs an earlier agent. Some of them,
// such as those of Collectors, serve the program for the rest of its life, and can get probes only as they are made.
#ifndef JTALLY_AGENT_INSTRUMENT_EARLY_LAMBDAS_H
#define JTALLY_AGENT_INSTRUMENT_EARLY_LAMBDAS_H

#include <jni.h>

typedef jbyteArray JNICALL hidden_class_rewriter(JNIEnv *jni, jclass self, jclass host, jbyteArray class_file);

// For the load hook, until the probes' native methods are bound. Binds `rewrite` just before the first lambda is made.
void early_lambdas_see_class(JNIEnv *jni, const char *class_name, hidden_class_rewriter *rewrite);

#endif
