// Which classes are the application's, under the `app` option. With `auto` it is what the class path holds,
// and grows as other loaders bring their classes.
#ifndef JTALLY_AGENT_ORIGIN_APP_H
#define JTALLY_AGENT_ORIGIN_APP_H

#include "classfile/format/class.h"
#include "runtime/model/snapshot.h"
#include "runtime/options/options.h"

#include <jvmti.h>

// Before the run's first class is rewritten. Forgets an earlier run, and takes the packages that the option names.
void app_reset(const struct options *options);

// On a JVM thread that may run Java code, before loaded classes are retransformed. For `auto`, it looks at how the JVM
// was started and at the classes that it has loaded.
void app_detect(JNIEnv *jni, const struct options *options);

// The load hook shows it each class outside the JDK before it asks about that class. `domain` may be NULL.
void app_see_class(JNIEnv *jni, const struct options *options, const struct class_file *file, jobject loader,
                   jobject domain);

// Only for a run with the option. `loader` is NULL where it is not known.
bool app_holds(JNIEnv *jni, struct bytes class_name, jobject loader);

// Adds the packages to the facts, and a note on how they were chosen. False when memory runs out.
bool app_describe(const struct options *options, struct snapshot *into);

#endif
