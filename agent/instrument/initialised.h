// The names of the classes that the JVM has initialised, or is about to. Under count=lines, code that uses any other
// class gets a probe for what loading and initialising it will allocate. One name in hundreds is wrongly taken for
// known.
#ifndef JTALLY_AGENT_INSTRUMENT_INITIALISED_H
#define JTALLY_AGENT_INSTRUMENT_INITIALISED_H

#include "classfile/format/bytes.h"

#include <jni.h>

void initialised_scan_loaded_classes(JNIEnv *jni);

// On any thread.
void initialised_add(struct bytes class_name);
bool initialised_holds(struct bytes class_name);

#endif
