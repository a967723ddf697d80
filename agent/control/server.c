#include "agent/control/server.h"

#include "agent/base/native_thread.h"
#include "runtime/base/channel.h"
#include "runtime/base/clock.h"
#include "runtime/base/units.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

// Past this many, the oldest gives way: idle clients can neither lock others out nor use up the program's descriptors.
#define MAX_CLIENTS 32
#define CLIENT_TIME (60 * UNITS_SECOND)

struct client {
    int socket;
    uint64_t deadline;
    char *input; // everything received: a client that sends more than CHANNEL_MAX_REQUEST is dropped
    size_t received;
    size_t consumed;
    char *reply; // NULL until a request is answered
    size_t reply_size;
    size_t sent;
};

struct server {
    struct service service;
    int listener;
    int stop_event;
    pthread_t thread;
    struct client clients[MAX_CLIENTS]; // oldest first
    size_t count;
};

static void drop(struct server *server, size_t index) {
    struct client *client = &server->clients[index];
    close(client->socket);
    free(client->input);
    free(client->reply);
    memmove(client, client + 1, (--server->count - index) * sizeof *client);
}

static void welcome(struct server *server) {
    int connection = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (connection < 0) {
        // Out of descriptors, most likely. The listener stays ready, so trying again at once would spin.
        poll(NULL, 0, 100);
        return;
    }
    char *input =
        !server->service.admits || server->service.admits(connection) ? malloc(CHANNEL_MAX_REQUEST + 1) : NULL;
    if (!input) {
        close(connection);
        return;
    }
    if (server->count == MAX_CLIENTS)
        drop(server, 0);
    server->clients[server->count++] =
        (struct client){.socket = connection, .deadline = clock_ns(CLOCK_MONOTONIC) + CLIENT_TIME, .input = input};
}

// Each of the next three returns whether to keep the client.

static bool answer(const struct service *service, struct client *client, char *line) {
    FILE *reply = open_memstream(&client->reply, &client->reply_size);
    if (!reply)
        return false;
    bool answered = service->answer(line, reply, service->context);
    bool whole = !ferror(reply);
    whole = fclose(reply) == 0 && whole;
    if (answered) {
        client->deadline = clock_ns(CLOCK_MONOTONIC) + CLIENT_TIME;
        return whole && client->reply && client->reply_size;
    }
    free(client->reply);
    client->reply = NULL;
    client->reply_size = 0;
    return true;
}

static bool receive(const struct service *service, struct client *client) {
    ssize_t got = recv(client->socket, client->input + client->received, CHANNEL_MAX_REQUEST - client->received, 0);
    if (got < 0)
        return errno == EAGAIN;
    client->received += (size_t)got;
    if (got == 0) // the last line needs no line end
        client->input[client->received++] = '\n';
    for (char *end; !client->reply &&
                    (end = memchr(client->input + client->consumed, '\n', client->received - client->consumed));) {
        char *line = client->input + client->consumed;
        *end = '\0';
        client->consumed = (size_t)(end + 1 - client->input);
        if ((service->takes_over && service->takes_over(line, client->socket)) || !answer(service, client, line))
            return false;
    }
    return client->sent < client->reply_size || (got > 0 && client->received < CHANNEL_MAX_REQUEST);
}

static bool transmit(struct client *client) {
    ssize_t sent = send(client->socket, client->reply + client->sent, client->reply_size - client->sent, MSG_NOSIGNAL);
    if (sent < 0)
        return errno == EAGAIN;
    client->sent += (size_t)sent;
    // Closing now, with input unread, would reset the connection and lose the end of the reply.
    if (client->sent == client->reply_size)
        return shutdown(client->socket, SHUT_WR) == 0 && client->received < CHANNEL_MAX_REQUEST;
    return true;
}

static bool is_sending(const struct client *client) {
    return client->sent < client->reply_size;
}

static void *serve(void *argument) {
    struct server *server = argument;
    for (;;) {
        struct pollfd watched[MAX_CLIENTS + 2];
        size_t count = server->count;
        for (size_t i = 0; i < count; i++)
            watched[i] = (struct pollfd){.fd = server->clients[i].socket,
                                         .events = is_sending(&server->clients[i]) ? POLLOUT : POLLIN};
        watched[count] = (struct pollfd){.fd = server->listener, .events = POLLIN};
        watched[count + 1] = (struct pollfd){.fd = server->stop_event, .events = POLLIN};
        poll(watched, count + 2, count ? 1000 : -1);
        // A listener that is no longer valid was closed by the program, and its number may now be the program's.
        if (watched[count + 1].revents || (watched[count].revents & POLLNVAL))
            break;
        for (size_t i = count; i-- > 0;) {
            struct client *client = &server->clients[i];
            bool keep =
                !watched[i].revents || (is_sending(client) ? transmit(client) : receive(&server->service, client));
            if (!keep || clock_ns(CLOCK_MONOTONIC) > client->deadline)
                drop(server, i);
        }
        if (watched[count].revents)
            welcome(server);
    }
    while (server->count)
        drop(server, 0);
    return NULL;
}

struct server *server_start(int listener, const struct service *service) {
    struct server *server = malloc(sizeof *server);
    if (!server)
        return NULL;
    *server = (struct server){.service = *service, .listener = listener, .stop_event = eventfd(0, EFD_CLOEXEC)};
    if (server->stop_event >= 0 && native_thread_start(&server->thread, service->thread_name, serve, server))
        return server;
    if (server->stop_event >= 0)
        close(server->stop_event);
    free(server);
    return NULL;
}

void server_stop(struct server *server) {
    if (!server)
        return;
    eventfd_write(server->stop_event, 1);
    pthread_join(server->thread, NULL);
    close(server->stop_event);
    free(server);
}
