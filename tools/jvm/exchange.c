#include "tools/jvm/exchange.h"

#include "runtime/base/units.h"
#include "tools/base/cli.h"
#include "tools/base/interrupts.h"
#include "tools/jvm/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

#define MAX_REPLY ((size_t)1 << 30)
#define SMALLEST_READ ((size_t)64 << 10)

enum {
    TURN_MS = 50,
    GRACE_MS = 1000, // an interrupt does not cost a reply that comes this soon
    QUIET_MS = 3000,
    SUSPENDED_MS = 10000,
    SEND_SECONDS = 5, // a request fits the socket's buffer, so this is never waited out
};

bool exchange_send(int connection, const char *request, size_t size) {
    fcntl(connection, F_SETFL, 0);
    setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){.tv_sec = SEND_SECONDS}, sizeof(struct timeval));
    errno = ETIMEDOUT;
    return TEMP_FAILURE_RETRY(send(connection, request, size, MSG_NOSIGNAL)) == (ssize_t)size;
}

static void make_room(struct reply *reply) {
    if (reply->room - reply->size > SMALLEST_READ)
        return;
    reply->room = 2 * (reply->room + SMALLEST_READ);
    char *longer = realloc(reply->text, reply->room);
    cli_need_memory(longer != NULL);
    reply->text = longer;
}

bool exchange_receive(int connection, struct reply *reply) {
    while (reply->size <= MAX_REPLY) {
        make_room(reply);
        ssize_t got = recv(connection, reply->text + reply->size, reply->room - reply->size - 1, MSG_DONTWAIT);
        reply->size += got > 0 ? (size_t)got : 0;
        reply->text[reply->size] = '\0';
        if (got <= 0)
            return got == 0;
        if (reply->size >= 2 && !reply->text[reply->size - 2]) {
            reply->size -= 2;
            reply->status = (enum channel_status)reply->text[reply->size + 1];
            return true;
        }
    }
    errno = EMSGSIZE;
    return false;
}

// 0 on a TCP connection.
static pid_t peer_of(int connection) {
    struct ucred peer = {0};
    getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    return peer.pid;
}

static void announce_wait(pid_t peer, bool suspended) {
    if (suspended)
        cli_warn("waiting for process %d, which is suspended; `kill -CONT %d` resumes it, and Ctrl-C gives up", peer,
                 peer);
    else if (peer)
        cli_warn("waiting for process %d, which may be rewriting classes, held by a debugger or out of descriptors; "
                 "Ctrl-C gives up",
                 peer);
    else
        cli_warn("waiting for an answer; Ctrl-C gives up");
}

// 0 to wait on, or an errno value.
static int reason_to_give_up(pid_t peer, int silent_ms, int patience) {
    if (silent_ms < GRACE_MS)
        return 0;
    bool suspended = peer && process_is_suspended(peer);
    if (interrupts_await(0))
        return EINTR;
    if (suspended && (interrupts_have_come() || silent_ms >= SUSPENDED_MS))
        return EHOSTDOWN;
    if (silent_ms >= patience * 1000)
        return ETIMEDOUT;
    if (silent_ms == QUIET_MS)
        announce_wait(peer, suspended);
    return 0;
}

// Silence is counted in turns, so that time for which this process was suspended does not count.
bool exchange_await(int connection, int other, int patience, struct reply *reply) {
    pid_t peer = peer_of(connection);
    for (int silent_ms = 0; !exchange_receive(connection, reply);) {
        if (errno != EAGAIN)
            return false;
        struct pollfd watched[] = {{.fd = connection, .events = POLLIN}, {.fd = other, .events = POLLIN}};
        poll(watched, 2, TURN_MS);
        silent_ms = watched[0].revents ? 0 : silent_ms + TURN_MS;
        errno = watched[1].revents ? EAGAIN : reason_to_give_up(peer, silent_ms, patience);
        if (errno)
            return false;
    }
    return true;
}

bool exchange(int connection, const char *request, size_t size, int patience, struct reply *reply) {
    *reply = (struct reply){0};
    bool whole = exchange_send(connection, request, size) && exchange_await(connection, -1, patience, reply);
    int cause = errno;
    close(connection);
    if (!whole) {
        free(reply->text);
        *reply = (struct reply){0};
    }
    errno = cause;
    return whole;
}

const char *exchange_failure(int error) {
    return error == EINTR ? "the wait was interrupted" : error == EHOSTDOWN ? "it is suspended" : strerror(error);
}
