// Names the classes, fields and methods of a walk through the heap, as they are asked for.
#ifndef JTALLY_AGENT_COLLECTORS_LIVE_CLASS_NAMES_H
#define JTALLY_AGENT_COLLECTORS_LIVE_CLASS_NAMES_H

#include "runtime/options/options.h"
#include "runtime/survival/root_paths.h"

#include <jvmti.h>

struct class_names;

// Adds each loaded class to the empty graph, and tags it with its number. NULL on failure.
struct class_names *class_names_new(JNIEnv *jni, jvmtiEnv *jvmti, const struct options *options,
                                    struct heap_graph *graph);
void class_names_free(struct class_names *names);

// These three make no call into the JVM, and so can be used during the walk.
bool class_names_is_primitive_array(const struct class_names *names, uint32_t type);
bool class_names_is_unloadable(const struct class_names *names, uint32_t type);
// The number that the namer knows this method by.
uint32_t class_names_add_method(struct class_names *names, jmethodID method);

struct heap_namer class_names_namer(struct class_names *names);

#endif
