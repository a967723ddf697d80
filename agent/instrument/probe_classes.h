// Puts the classes of runtime/probe into the JVM, fitted to its release.
#ifndef JTALLY_AGENT_INSTRUMENT_PROBE_CLASSES_H
#define JTALLY_AGENT_INSTRUMENT_PROBE_CLASSES_H

#include "classfile/format/class.h"

#include <jni.h>

#define PROBE_CLASSES_BINDER "jtally/JTallyBinder"
#define PROBE_CLASSES_TAKEN "another copy of jtally may have been loaded into this JVM"

// What follows from the way in which this JVM first got probes. agent/probes/insertion.c sets it, before any class is
// rewritten.
extern struct probe_traits {
    bool adds_fields;    // to Thread and Class. Without them, probes use runtime/counting/directory.h.
    bool meets_old_code; // hidden classes and running methods from before the probes, which can get none
    bool permanent;      // a stop leaves the probes, so they must serve every later attach too
} probe_traits;

struct probe_classes {
    jclass chains;
    jclass tally;
    jclass state;   // JTallyFields or JTallyDirectory
    jlongArray hot; // the heap's copy of runtime/counting/hot.h, set before any probe counts
};

// Those of this JVM, which keeps them for good once they are defined.
extern struct probe_classes probe_classes;

// Defines them in the boot loader, and fills in probe_classes. False if the JVM refuses.
bool probe_classes_define(JNIEnv *jni);

// The same for an embedded class that stands alone, or NULL.
jclass probe_classes_define_one(JNIEnv *jni, const char *start, size_t size);

// Binds a native method of a boot class. False if it has no such method. For one thread at a time.
bool probe_classes_bind(JNIEnv *jni, jclass owner, const char *name, const char *descriptor, void (*function)(void));

// The hot_publisher. Its context is a JNIEnv.
void probe_classes_publish_hot(void *jni, uint32_t index, uint64_t entry);

// The name of the JDK's Unsafe class.
const char *probe_classes_unsafe(void);

// Whether this boot class is one that gains fields as the JVM starts, and does not have them yet.
bool probe_classes_extends(const struct class_file *file);
// Writes it out with those fields. The result lives in the file's arena, and has no data if that fails.
struct bytes probe_classes_extend(struct class_file *file);

#endif
