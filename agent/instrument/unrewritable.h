// Some loaded classes can never get probes: the JVM retransforms no hidden class, and the class of each lambda and
// method reference is one. This reads their code, so that the constructors that they call can count for them
// (classfile/instrument/announcements.h). What they allocate in other ways is listed as uncounted.
#ifndef JTALLY_AGENT_INSTRUMENT_UNREWRITABLE_H
#define JTALLY_AGENT_INSTRUMENT_UNREWRITABLE_H

#include "classfile/format/pool.h"
#include "runtime/options/options.h"

#include <jni.h>

// Before the load hook is turned on. It finds nothing unless classes will be retransformed.
void unrewritable_scan(JNIEnv *jni, const struct options *options, bool retransforms);

// Once every other class has its probes: lists those that make something that no constructor counts.
void unrewritable_list_missed(JNIEnv *jni, const struct options *options);

// Whether the scan found anything for the two functions below.
bool unrewritable_exist(void);

// Whether such a class makes objects of this one.
bool unrewritable_construct(struct bytes class_name);

// Whether such a class has a method of this name and descriptor that leads into library code or a constructor.
bool unrewritable_implement(const struct member *method);

#endif
