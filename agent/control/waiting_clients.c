#include "agent/control/waiting_clients.h"

#include "agent/control/destination.h"
#include "runtime/base/channel.h"
#include "runtime/formats/profile.h"

#include <poll.h>
#include <pthread.h>
#include <unistd.h>

// No other lock is taken under it.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int connections[CHANNEL_MAX_LEASES];
static size_t count;

// A client sends nothing after its request, so any event means that it has gone.
static void drop_those_gone(void) {
    for (size_t i = count; i-- > 0;) {
        if (poll(&(struct pollfd){.fd = connections[i], .events = POLLIN}, 1, 0) > 0) {
            close(connections[i]);
            connections[i] = connections[--count];
        }
    }
}

void waiting_clients_add(int connection) {
    pthread_mutex_lock(&lock);
    drop_those_gone();
    if (count < CHANNEL_MAX_LEASES)
        connections[count++] = connection;
    else
        close(connection);
    pthread_mutex_unlock(&lock);
}

void waiting_clients_drop_those_gone(void) {
    pthread_mutex_lock(&lock);
    drop_those_gone();
    pthread_mutex_unlock(&lock);
}

bool waiting_clients_exist(void) {
    pthread_mutex_lock(&lock);
    drop_those_gone();
    bool waiting = count > 0;
    pthread_mutex_unlock(&lock);
    return waiting;
}

static bool render_reply(FILE *out, const void *last) {
    return profile_write(out, last) && fprintf(out, "%c%c", '\0', CHANNEL_DONE) > 0;
}

void waiting_clients_send(const struct snapshot *last) {
    pthread_mutex_lock(&lock);
    while (count) {
        int connection = connections[--count];
        if (last)
            destination_send(connection, (struct rendering){render_reply, last});
        close(connection);
    }
    pthread_mutex_unlock(&lock);
}
