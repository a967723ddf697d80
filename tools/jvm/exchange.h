// Requests and their replies, on a connected socket. No wait here is silent for long, or deaf to the user.
#ifndef JTALLY_TOOLS_JVM_EXCHANGE_H
#define JTALLY_TOOLS_JVM_EXCHANGE_H

#include "runtime/base/channel.h"

#include <stddef.h>

// Starts out zeroed. It is whole once it ends as runtime/base/channel.h says, or the other side has closed.
struct reply {
    char *text; // ends with a NUL that `size` does not count; to be freed
    size_t size, room;
    enum channel_status status; // 0 unless an agent has ended it properly
};

// These return false with errno set, for exchange_failure to put into words. A reply takes at most a gigabyte.
bool exchange_send(int connection, const char *request, size_t size);

// Adds what has arrived. Fails with EAGAIN if that is not all.
bool exchange_receive(int connection, struct reply *reply);

// Waits for the rest, and says so if that takes long. Gives up after `patience` seconds of silence, sooner if the other
// process is suspended or the user interrupts, and with EAGAIN as soon as `other` can be read, unless that is -1.
bool exchange_await(int connection, int other, int patience, struct reply *reply);

// One request and its reply. Closes the connection, and after a failure leaves nothing to free.
bool exchange(int connection, const char *request, size_t size, int patience, struct reply *reply);

const char *exchange_failure(int error);

#endif
