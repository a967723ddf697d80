// The ways in which Java code comes by memory outside the heap. Each tells offheap_books.h, and returns false if it
// cannot follow this JVM. What they rebind and redirect is undone through agent/base/undo.h.
#ifndef JTALLY_AGENT_COLLECTORS_OFFHEAP_OFFHEAP_SOURCES_H
#define JTALLY_AGENT_COLLECTORS_OFFHEAP_OFFHEAP_SOURCES_H

#include <jni.h>
#include <stdbool.h>

// Direct buffers and the foreign-memory API get theirs from Unsafe.
bool unsafe_memory_follow(JNIEnv *jni);
bool jdk_libraries_follow_mappings(JNIEnv *jni);
bool jdk_libraries_follow_zlib(JNIEnv *jni);
bool thread_stacks_follow(JNIEnv *jni);
bool class_metadata_follow(JNIEnv *jni);
bool pooled_buffers_follow(JNIEnv *jni); // this one alone changes a class
bool pooled_buffers_are_sampled(void);

void pooled_buffers_unfollow(JNIEnv *jni);
void thread_stacks_unfollow(void);
void class_metadata_unfollow(void);

#endif
