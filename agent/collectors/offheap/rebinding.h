// Puts a wrapper in place of one of the JDK's native methods, until the stop. No class changes. The JVM discards the
// stub through which compiled code calls the method, and keeps that code, since it never inlines such a call.
//
// A wrapper must stay harmless for good: a tool that has rebound the method since may go on calling it.
#ifndef JTALLY_AGENT_COLLECTORS_OFFHEAP_REBINDING_H
#define JTALLY_AGENT_COLLECTORS_OFFHEAP_REBINDING_H

#include "agent/base/undo.h"

#include <jni.h>

// Static, with its first three members set.
struct rebinding {
    const char *name, *descriptor;
    void (*wrapper)(void);
    void (*original)(void); // for the wrapper to call
    bool is_wrapped;
    jclass owner;
    jmethodID method;
    struct undo_entry entry;
};

// For an instance method that its class has registered. On a JVM thread. False, with nothing changed, on failure.
bool rebinding_wrap(JNIEnv *jni, const char *class_name, struct rebinding *rebinding);

#endif
