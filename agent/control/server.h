// Answers line requests on a listening socket from one thread, which never waits for any one client.
#ifndef JTALLY_AGENT_CONTROL_SERVER_H
#define JTALLY_AGENT_CONTROL_SERVER_H

#include <stdbool.h>
#include <stdio.h>

enum server_verdict {
    SERVER_IGNORE,
    SERVER_REPLY_AND_CLOSE,
    SERVER_REPLY_AND_KEEP, // for another request, which must come within `kept_seconds`
};

// All but `answer` may be left out.
struct service {
    const char *thread_name;
    // Whether to serve a new connection.
    bool (*admits)(int connection);
    // True if the connection is now the service's, to answer and to close.
    bool (*takes_over)(const char *line, int connection);
    enum server_verdict (*answer)(char *line, int connection, FILE *reply, void *context);
    // Just before the server closes a connection.
    void (*closing)(int connection);
    // After each round of requests. True asks for another round within a second.
    bool (*after_round)(void *context);
    void *context;
    unsigned kept_seconds;
    bool keeps_spares; // descriptors, so that it can be reached when the program has used up all others
};

struct server;

// `listener` must not block, and stays the caller's to close. NULL with errno set on failure.
struct server *server_start(int listener, const struct service *service);

// Drops the clients and waits for the thread. NULL does nothing.
void server_stop(struct server *server);

#endif
