#include "agent/control/server.h"

#include "agent/base/native_thread.h"
#include "runtime/base/channel.h"
#include "runtime/base/clock.h"
#include "runtime/base/units.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

// Past this many, the oldest gives way: idle clients can neither lock others out nor use up the program's descriptors.
#define MAX_CLIENTS 32
#define CLIENT_TIME (60 * UNITS_SECOND)
// Spare descriptors: one for each connection of `jtally record`.
#define MAX_SPARES 2
#define ROUND_MS 1000
#define ACCEPT_PAUSE_MS 100

struct client {
    int socket; // -1 once the service has taken it over
    bool kept;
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
    int spares[MAX_SPARES];
    size_t spare_count;
};

static void add_spares(struct server *server) {
    while (server->service.keeps_spares && server->spare_count < MAX_SPARES &&
           (server->spares[server->spare_count] = fcntl(server->stop_event, F_DUPFD_CLOEXEC, 0)) >= 0)
        server->spare_count++;
}

static bool close_spare(struct server *server) {
    return server->spare_count && close(server->spares[--server->spare_count]) == 0;
}

static void drop(struct server *server, size_t index) {
    struct client *client = &server->clients[index];
    if (client->socket >= 0) {
        if (server->service.closing)
            server->service.closing(client->socket);
        close(client->socket);
        add_spares(server);
    }
    free(client->input);
    free(client->reply);
    memmove(client, client + 1, (--server->count - index) * sizeof *client);
}

static void make_room(struct server *server) {
    size_t oldest = 0;
    while (oldest + 1 < server->count && server->clients[oldest].kept)
        oldest++;
    drop(server, oldest);
}

// False if the connection has to wait, most likely for a descriptor.
static bool welcome(struct server *server) {
    int connection = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (connection < 0 && errno == EMFILE && close_spare(server))
        connection = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (connection < 0)
        return false;
    char *input =
        !server->service.admits || server->service.admits(connection) ? malloc(CHANNEL_MAX_REQUEST + 1) : NULL;
    if (!input) {
        close(connection);
        add_spares(server);
        return true;
    }
    if (server->count == MAX_CLIENTS)
        make_room(server);
    server->clients[server->count++] =
        (struct client){.socket = connection, .deadline = clock_ns(CLOCK_MONOTONIC) + CLIENT_TIME, .input = input};
    return true;
}

static void forget_reply(struct client *client) {
    free(client->reply);
    client->reply = NULL;
    client->reply_size = client->sent = 0;
}

// Each of the next three returns whether to keep the client.

static bool answer(const struct service *service, struct client *client, char *line) {
    FILE *reply = open_memstream(&client->reply, &client->reply_size);
    if (!reply)
        return false;
    enum server_verdict verdict = service->answer(line, client->socket, reply, service->context);
    bool whole = !ferror(reply);
    whole = fclose(reply) == 0 && whole;
    if (verdict == SERVER_IGNORE) {
        forget_reply(client);
        return true;
    }
    client->kept = verdict == SERVER_REPLY_AND_KEEP;
    client->deadline = clock_ns(CLOCK_MONOTONIC) + CLIENT_TIME;
    return whole && client->reply && client->reply_size;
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
        if (service->takes_over && service->takes_over(line, client->socket))
            client->socket = -1;
        if (client->socket < 0 || !answer(service, client, line))
            return false;
    }
    return client->sent < client->reply_size || (got > 0 && client->received < CHANNEL_MAX_REQUEST);
}

static bool transmit(struct client *client) {
    ssize_t sent = send(client->socket, client->reply + client->sent, client->reply_size - client->sent, MSG_NOSIGNAL);
    if (sent < 0)
        return errno == EAGAIN;
    client->sent += (size_t)sent;
    if (client->sent == client->reply_size && client->kept) {
        forget_reply(client);
        client->received = client->consumed = 0;
        return true;
    }
    // Closing now, with input unread, would reset the connection and lose the end of the reply.
    if (client->sent == client->reply_size)
        return shutdown(client->socket, SHUT_WR) == 0 && client->received < CHANNEL_MAX_REQUEST;
    return true;
}

static bool is_sending(const struct client *client) {
    return client->sent < client->reply_size;
}

// `polled` is when the round began. The answer to one client can take long, which is no fault of the others.
static void serve_client(struct server *server, size_t index, bool ready, uint64_t polled) {
    struct client *client = &server->clients[index];
    bool keep = !ready || (is_sending(client) ? transmit(client) : receive(&server->service, client));
    if (ready && client->kept)
        client->deadline = clock_ns(CLOCK_MONOTONIC) + server->service.kept_seconds * UNITS_SECOND;
    if (!keep || polled > client->deadline)
        drop(server, index);
}

static void *serve(void *argument) {
    struct server *server = argument;
    for (bool accepting = true, has_work = false;;) {
        struct pollfd watched[MAX_CLIENTS + 2];
        size_t count = server->count;
        for (size_t i = 0; i < count; i++)
            watched[i] = (struct pollfd){.fd = server->clients[i].socket,
                                         .events = is_sending(&server->clients[i]) ? POLLOUT : POLLIN};
        // After a failed accept the listener stays ready, so trying again at once would spin.
        watched[count] = (struct pollfd){.fd = server->listener, .events = accepting ? POLLIN : 0};
        watched[count + 1] = (struct pollfd){.fd = server->stop_event, .events = POLLIN};
        uint64_t polled = clock_ns(CLOCK_MONOTONIC);
        if (poll(watched, count + 2, !accepting ? ACCEPT_PAUSE_MS : count || has_work ? ROUND_MS : -1) < 0) {
            poll(NULL, 0, ACCEPT_PAUSE_MS);
            continue;
        }
        // A listener that is no longer valid was closed by the program, and its number may now be the program's.
        if (watched[count + 1].revents || (watched[count].revents & POLLNVAL))
            break;
        for (size_t i = count; i-- > 0;)
            serve_client(server, i, watched[i].revents != 0, polled);
        accepting = !watched[count].revents || welcome(server);
        has_work = server->service.after_round && server->service.after_round(server->service.context);
    }
    server->service.keeps_spares = false;
    while (server->count)
        drop(server, 0);
    return NULL;
}

static void close_own_descriptors(struct server *server) {
    while (server->spare_count)
        close_spare(server);
    if (server->stop_event >= 0)
        close(server->stop_event);
}

struct server *server_start(int listener, const struct service *service) {
    struct server *server = malloc(sizeof *server);
    if (!server)
        return NULL;
    *server = (struct server){.service = *service, .listener = listener, .stop_event = eventfd(0, EFD_CLOEXEC)};
    add_spares(server);
    if (server->stop_event >= 0 && native_thread_start(&server->thread, service->thread_name, serve, server))
        return server;
    close_own_descriptors(server);
    free(server);
    return NULL;
}

void server_stop(struct server *server) {
    if (!server)
        return;
    eventfd_write(server->stop_event, 1);
    pthread_join(server->thread, NULL);
    close_own_descriptors(server);
    free(server);
}
