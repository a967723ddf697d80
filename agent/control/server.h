// Answers line requests on a listening socket from one thread, which never waits for any one client.
#ifndef JTALLY_AGENT_CONTROL_SERVER_H
#define JTALLY_AGENT_CONTROL_SERVER_H

#include <stdbool.h>
#include <stdio.h>

struct service {
    const char *thread_name;
    // Whether to serve a new connection. NULL admits all.
    bool (*admits)(int connection);
    // True if the service has taken a copy of the connection, to answer this line later. NULL takes none.
    bool (*takes_over)(const char *line, int connection);
    // True ends the conversation, once whatever was written to `reply` is sent; false ignores the line.
    bool (*answer)(char *line, FILE *reply, void *context);
    void *context;
};

struct server;

// `listener` must not block, and stays the caller's to close. NULL with errno set on failure.
struct server *server_start(int listener, const struct service *service);

// Drops the clients and waits for the thread. NULL does nothing.
void server_stop(struct server *server);

#endif
