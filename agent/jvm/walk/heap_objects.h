// Reads the fields of Java objects by their addresses, with no call into the JVM.
//
// The garbage collector can move an object at any moment. What is read then is wrong, but does no harm.
#ifndef JTALLY_AGENT_JVM_WALK_HEAP_OBJECTS_H
#define JTALLY_AGENT_JVM_WALK_HEAP_OBJECTS_H

#include <jni.h>
#include <stdbool.h>
#include <stdint.h>

// On a JVM thread, after peek_prepare. The rest need it to have succeeded.
bool heap_objects_prepare(JNIEnv *jni);

// The offset of an instance field, or 0 if there is none. This initialises the class.
uintptr_t heap_objects_field(JNIEnv *jni, jclass type, const char *name, const char *descriptor);

// These are safe in a signal handler, and with any address.
uintptr_t heap_objects_reference(uintptr_t object, uintptr_t field);
// `slot` is where HotSpot keeps a reference outside the heap.
uintptr_t heap_objects_in_handle(uintptr_t slot);

#endif
