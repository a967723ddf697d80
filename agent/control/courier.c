#include "agent/control/courier.h"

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
static int offered = -1, engaged = -1;
static _Atomic bool wanted, in_use;

static void replace(int *connection, int with) {
    if (*connection >= 0)
        close(*connection);
    *connection = with;
}

void courier_offer(int connection) {
    struct timeval limit = {.tv_sec = PATIENCE_SECONDS};
    fcntl(connection, F_SETFL, 0);
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
    pthread_mutex_lock(&lock);
    replace(&offered, connection);
    send(connection, (const char[]){'\0', CHANNEL_DONE}, 2, MSG_NOSIGNAL);
    pthread_mutex_unlock(&lock);
}

void courier_mark_offer_wanted(void) {
    wanted = true;
}

void courier_withdraw_offer(void) {
    pthread_mutex_lock(&lock);
    wanted = false;
    replace(&offered, -1);
    pthread_mutex_unlock(&lock);
}

void courier_engage(void) {
    pthread_mutex_lock(&lock);
    in_use = wanted;
    if (in_use) {
        replace(&engaged, offered);
        offered = -1;
    }
    pthread_mutex_unlock(&lock);
}

void courier_dismiss(void) {
    pthread_mutex_lock(&lock);
    in_use = false;
    replace(&engaged, -1);
    pthread_mutex_unlock(&lock);
}

bool courier_is_engaged(void) {
    return in_use;
}

static bool send_whole(const void *data, size_t size) {
    const char *next = data;
    for (ssize_t sent = 0; size; next += sent, size -= (size_t)sent)
        if ((sent = TEMP_FAILURE_RETRY(send(engaged, next, size, MSG_NOSIGNAL))) < 0)
            return false;
    return true;
}

bool courier_carry(enum channel_action action, const char *path, const char *report, size_t size) {
    struct channel_parcel parcel = {.size = size, .action = action};
    int32_t error = ENAMETOOLONG;
    pthread_mutex_lock(&lock);
    if ((size_t)snprintf(parcel.path, sizeof parcel.path, "%s", path) < sizeof parcel.path &&
        !(send_whole(&parcel, sizeof parcel) && send_whole(report, size) &&
          TEMP_FAILURE_RETRY(recv(engaged, &error, sizeof error, MSG_WAITALL)) == sizeof error)) {
        // After half an exchange, nothing more on this connection could be understood.
        replace(&engaged, -1);
        error = EPIPE;
    }
    pthread_mutex_unlock(&lock);
    errno = error;
    return !error;
}
