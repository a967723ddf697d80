// The command's end of runtime/base/channel.h.
#ifndef JTALLY_TOOLS_JVM_REMOTE_H
#define JTALLY_TOOLS_JVM_REMOTE_H

#include "tools/jvm/exchange.h"
#include "tools/jvm/process.h"

// The JVM with this id, main class or jar. Fails with a message for any other process, and for one that is not ours to
// control.
struct target remote_find(const char *pid);

// A connection to the JVM's agent, or -1 if it has none.
int remote_connect(const struct target *target);
bool remote_has_agent(const struct target *target);

// Attaching rewrites every loaded class before it answers.
#define REMOTE_PATIENCE_SECONDS 300

// `request` ends with its line end. False if the agent is not there, is silent or refuses. The reply then has no text,
// and a status only if there was an answer.
bool remote_ask(const struct target *target, const char *request, struct reply *reply, struct problem *problem);
bool remote_ask_on(int connection, const struct target *target, const char *request, struct reply *reply,
                   struct problem *problem);

// The same verdict on a reply that has been received.
bool remote_accepts(const struct target *target, struct reply *reply, struct problem *problem);

// Writes the answer to `path`, or to standard output for NULL, or fails with a message.
void remote_print(const struct target *target, const char *request, const char *path);

#endif
