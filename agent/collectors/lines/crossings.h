// Finds the calls that name one of the program's types and yet can reach code with no probes: a method that is
// inherited from a library or native, or that a proxy, a lambda or a library's subclass implements. It sets their flags
// (classfile/instrument/metering.h) as each class is prepared, which is before any of its methods can run.
#ifndef JTALLY_AGENT_COLLECTORS_LINES_CROSSINGS_H
#define JTALLY_AGENT_COLLECTORS_LINES_CROSSINGS_H

#include "runtime/options/options.h"

#include <jni.h>

// Once the application's packages are known. It looks at the classes that are loaded already too.
bool crossings_start(JNIEnv *jni, const struct options *options);
void crossings_stop(void);

#endif
