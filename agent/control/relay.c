#include "agent/control/relay.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

// A receiver that hangs must not keep the JVM from exiting.
#define PATIENCE_SECONDS 10

// No other lock is taken under it.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int offered = -1, current = -1;
static _Atomic bool wanted, in_use;

static void replace(int *connection, int with) {
    if (*connection >= 0)
        close(*connection);
    *connection = with;
}

void relay_offer(int connection) {
    struct timeval limit = {.tv_sec = PATIENCE_SECONDS};
    fcntl(connection, F_SETFL, 0);
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
    pthread_mutex_lock(&lock);
    replace(&offered, connection);
    send(connection, (const char[]){'\0', CHANNEL_DONE}, 2, MSG_NOSIGNAL);
    pthread_mutex_unlock(&lock);
}

void relay_mark_offer_wanted(void) {
    wanted = true;
}

void relay_withdraw_offer(void) {
    pthread_mutex_lock(&lock);
    wanted = false;
    replace(&offered, -1);
    pthread_mutex_unlock(&lock);
}

void relay_open(void) {
    pthread_mutex_lock(&lock);
    in_use = wanted;
    if (in_use) {
        replace(&current, offered);
        offered = -1;
    }
    pthread_mutex_unlock(&lock);
}

void relay_close(void) {
    pthread_mutex_lock(&lock);
    in_use = false;
    replace(&current, -1);
    pthread_mutex_unlock(&lock);
}

bool relay_is_open(void) {
    return in_use;
}

static bool send_whole(const void *data, size_t size) {
    const char *next = data;
    for (ssize_t sent = 0; size; next += sent, size -= (size_t)sent)
        if ((sent = TEMP_FAILURE_RETRY(send(current, next, size, MSG_NOSIGNAL))) < 0)
            return false;
    return true;
}

bool relay_send(enum channel_action action, const char *path, const char *report, size_t size) {
    struct channel_parcel parcel = {.size = size, .action = action};
    int32_t error = ENAMETOOLONG;
    pthread_mutex_lock(&lock);
    if ((size_t)snprintf(parcel.path, sizeof parcel.path, "%s", path) < sizeof parcel.path &&
        !(send_whole(&parcel, sizeof parcel) && send_whole(report, size) &&
          TEMP_FAILURE_RETRY(recv(current, &error, sizeof error, MSG_WAITALL)) == sizeof error)) {
        // After half an exchange, nothing more on this connection could be understood.
        replace(&current, -1);
        error = EPIPE;
    }
    pthread_mutex_unlock(&lock);
    errno = error;
    return !error;
}
