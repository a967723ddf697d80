// Compares a class file with the code that a loaded class really runs.
#ifndef JTALLY_AGENT_ATTACH_RUNNING_CODE_H
#define JTALLY_AGENT_ATTACH_RUNNING_CODE_H

#include "classfile/format/bytes.h"

#include <jni.h>

// Whether every method in the file has the code that it has in the JVM. False too if the JVM will not say.
bool running_code_is(jclass type, struct bytes class_file);

#endif
