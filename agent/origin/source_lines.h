// Keeps the source maps of Kotlin, Scala 3 and JSP classes, so that sites and stack frames name the same lines.
// HotSpot drops them, unless a debugger was there from its start.
#ifndef JTALLY_AGENT_ORIGIN_SOURCE_LINES_H
#define JTALLY_AGENT_ORIGIN_SOURCE_LINES_H

#include "classfile/format/class.h"
#include "runtime/model/snapshot.h"

#include <jvmti.h>

// Before loaded classes are retransformed: asks their loaders for the class files of those that may have had a map.
void source_lines_recover(JNIEnv *jni);

// For the load hook. Sets `file->source_map`, from the class's own attribute or, if it is `retransformed`, from before.
void source_lines_prepare(struct class_file *file, jobject loader, bool retransformed);

// The source line for one that the method's line table gives.
uint16_t source_lines_translate(jmethodID method, uint16_t line);
// The same on a thread that cannot call the JVM. Of several classes with one name, it takes the latest.
uint16_t source_lines_translate_by_name(struct bytes class_name, uint16_t line);

// Notes it if any class had to go without its map. False when memory runs out.
bool source_lines_describe(struct snapshot *into);

#endif
