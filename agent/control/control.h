// The agent's end of runtime/base/channel.h. Once open, it stays open, so that a later attach needs no help from the
// JVM.
#ifndef JTALLY_AGENT_CONTROL_CONTROL_H
#define JTALLY_AGENT_CONTROL_CONTROL_H

#include <jni.h>
#include <stdbool.h>

// Does nothing if it is open already. False with errno set on failure.
// `prefer_hidden` is for a JVM in a container: see channel_listen_hidden.
bool control_open(JavaVM *vm, bool prefer_hidden);

// Whether this library, loaded from another path and so with state of its own, is in the process already.
bool control_belongs_to_another_copy(void);

#endif
