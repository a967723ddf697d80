// The private channel between the command and a profiled JVM, and the other conventions that the two share.
//
// The agent listens on an abstract Unix socket, so there is no file to plant, swap or leave behind. The name ends in
// random digits, so nobody can take it first; the command finds it in /proc, and each side asks the kernel who the
// other is. A request is one line. The reply is text, a NUL, and an `enum channel_status`.
//
// A connection serves one request, unless that is CHANNEL_LEASE. It is then a *lease*, and takes one request after
// another. Profiling that was started over a lease stops when the last lease has ended: by CHANNEL_RELEASE, by closing
// as its command dies, or by CHANNEL_LEASE_SECONDS without a request. A lease stops no other profiling.
#ifndef JTALLY_RUNTIME_BASE_CHANNEL_H
#define JTALLY_RUNTIME_BASE_CHANNEL_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define CHANNEL_ATTACH "ATTACH " // then the directory for relative paths, a tab, and the options
#define CHANNEL_STOP "STOP"
#define CHANNEL_DUMP "DUMP"
#define CHANNEL_PROFILE "PROFILE"
#define CHANNEL_HOLDERS "HOLDERS "            // then OBJECTS,PAUSE_NS, a space, and a pattern for locations
#define CHANNEL_BRIEF_PROFILE "BRIEF-PROFILE" // for frequent use: it may lack the list of methods
#define CHANNEL_FOLLOW "FOLLOW"               // is answered only when profiling ends, with the last profile
#define CHANNEL_CARRY "CARRY"                 // after a reply with no text, the agent sends parcels on this connection
#define CHANNEL_ATTACH_CARRIED "ATTACH-CARRIED " // as CHANNEL_ATTACH, with the reports sent as such parcels
#define CHANNEL_LEASE "LEASE"                    // on a lease, it only renews
#define CHANNEL_SOLE_LEASE "SOLE-LEASE"          // what it starts ends with it, whatever other leases there are
#define CHANNEL_RELEASE "RELEASE"                // is answered once the profiling that it ends has stopped
#define CHANNEL_MAX_REQUEST 65536
#define CHANNEL_MAX_LEASES 16
#define CHANNEL_LEASE_SECONDS 30
#define CHANNEL_NOT_ATTACHED "jtally is not attached; `jtally attach` starts it"

// All but the first are refusals, whose text says why. The last four also tell the agent's state.
enum channel_status {
    CHANNEL_DONE = '+',
    CHANNEL_REFUSED = '-',
    CHANNEL_IDLE = 'i',
    CHANNEL_PROFILING = 'p',
    CHANNEL_CHANGING = 'c', // it is starting or stopping
    CHANNEL_EXITING = 'x',
};

// As the options of Agent_OnAttach: open the channel and wait for a request, whose reply can say what went wrong.
#define CHANNEL_OPEN_ONLY "open-channel"
#define CHANNEL_OPEN_HIDDEN "open-hidden-channel"

// `jtally run` sets these. runtime/options/first_jvm.h explains the token.
#define CHANNEL_RUN_DIRECTORY "JTALLY_RUN_DIRECTORY"
#define CHANNEL_RUN_TOKEN "JTALLY_RUN_TOKEN"
// `record` and `causal` add this. The agent then leaves standard error to the program, as it does when attached.
#define CHANNEL_RUN_QUIETLY "JTALLY_RUN_QUIETLY"

// A socket with this abstract name, or -1 with errno set.
int channel_bind(const char *name);

enum channel_action {
    CHANNEL_TRY, // only says whether the file could be written
    CHANNEL_REPLACE,
    CHANNEL_APPEND,
};

// A report on its way out of a container. Its text follows, and the answer is an int32_t: 0 or an errno value.
struct channel_parcel {
    uint64_t size;
    uint32_t action;
    char path[4092];
};

// This process's listening socket, which does not block, or -1 with errno set.
int channel_listen(void);

// A connection to the process's agent, or -1 if it has none. `own_pid` is the id that the process knows itself by.
int channel_connect(pid_t pid, pid_t own_pid);

// A container's abstract sockets are out of most users' reach, and a user namespace hides who connects. There the agent
// listens on a socket file that it has already deleted. The one way to that is through /proc/PID/fd, which the kernel
// opens to the process's owner and to root alone.
int channel_listen_hidden(void);
int channel_connect_hidden(pid_t pid);

// Connects to the socket that an O_PATH descriptor names. Returns -1 unless `pid` holds the other end.
int channel_connect_to_file(int file, pid_t pid);

#endif
