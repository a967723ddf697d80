// Learns which of the JDK's classes have subclasses ("heirs") in the program, for the probes at their methods' entries
// (classfile/instrument/entries.h). A class can load before or after its ancestors. What is learnt lasts for good, as
// probes do.
#ifndef JTALLY_AGENT_INSTRUMENT_HEIRS_H
#define JTALLY_AGENT_INSTRUMENT_HEIRS_H

#include "classfile/instrument/policy.h"

#include <jni.h>

// False if classfile/instrument/inheritable.txt is known to have every method that can be inherited from this class.
bool heirs_may_inherit_unlisted(struct bytes jdk_class);

// For each class that the load hook rewrites.
void heirs_see_class(JNIEnv *jni, const struct class_file *file, const struct rewrite_policy *policy);

// For the classes that are loaded already. The hook never sees those that have no code.
void heirs_scan_loaded_classes(JNIEnv *jni);

#endif
