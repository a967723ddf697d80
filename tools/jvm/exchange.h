// One request and its whole reply, on a connected socket.
#ifndef JTALLY_TOOLS_JVM_EXCHANGE_H
#define JTALLY_TOOLS_JVM_EXCHANGE_H

#include <stdbool.h>
#include <stddef.h>

struct reply {
    char *text; // ends with a NUL that `size` does not count; to be freed
    size_t size;
};

// Reads until the other side ends, and closes the connection. False with errno set after a failure, `patience` seconds
// of silence, or more than a gigabyte.
bool exchange(int connection, const char *request, size_t size, int patience, struct reply *reply);

#endif
