// The private channel between the command and a profiled JVM, and the other conventions that the two share.
//
// The agent listens on an abstract Unix socket, so there is no file to plant, swap or leave behind. The name ends in
// random digits, so nobody can take it first; the command finds it in /proc, and each side asks the kernel who the
// other is. A request is one line. The reply is text, a NUL, and CHANNEL_DONE or CHANNEL_REFUSED.
#ifndef JTALLY_RUNTIME_BASE_CHANNEL_H
#define JTALLY_RUNTIME_BASE_CHANNEL_H

#include <stdbool.h>
#include <sys/types.h>

#define CHANNEL_ATTACH "ATTACH " // then the directory for relative paths, a tab, and the options
#define CHANNEL_STOP "STOP"
#define CHANNEL_DUMP "DUMP"
#define CHANNEL_PROFILE "PROFILE"
#define CHANNEL_HOLDERS "HOLDERS " // then the most objects to walk, a space, and a pattern for locations
#define CHANNEL_FOLLOW "FOLLOW"    // is answered only when profiling ends, with the last profile
#define CHANNEL_DONE '+'
#define CHANNEL_REFUSED '-'
#define CHANNEL_MAX_REQUEST 65536
#define CHANNEL_EXITING "the JVM is exiting"
#define CHANNEL_NOT_ATTACHED "jtally is not attached; `jtally attach` starts it"

// As the options of Agent_OnAttach: open the channel and wait for a request, whose reply can say what went wrong.
#define CHANNEL_OPEN_ONLY "open-channel"

// `jtally run` sets these. runtime/options/first_jvm.h explains the token.
#define CHANNEL_RUN_DIRECTORY "JTALLY_RUN_DIRECTORY"
#define CHANNEL_RUN_TOKEN "JTALLY_RUN_TOKEN"

// A socket with this abstract name, or -1 with errno set.
int channel_bind(const char *name);

// This process's listening socket, which does not block, or -1 with errno set.
int channel_listen(void);

// A connection to the process's agent, or -1 if it has none. `own_pid` is the id that the process knows itself by.
int channel_connect(pid_t pid, pid_t own_pid);

// Whether `pid` holds the other end of a connected Unix socket.
bool channel_leads_to(int connection, pid_t pid);

#endif
