#include "tools/jvm/exchange.h"

#include "tools/base/cli.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

#define MAX_REPLY ((size_t)1 << 30)

// Returns 0 or an errno value.
static int converse(int connection, const char *request, size_t size, FILE *out) {
    for (ssize_t sent; size; size -= (size_t)sent, request += sent) {
        if ((sent = TEMP_FAILURE_RETRY(send(connection, request, size, MSG_NOSIGNAL))) < 0)
            return errno;
    }
    char buffer[65536];
    for (size_t received = 0; received <= MAX_REPLY;) {
        ssize_t got = TEMP_FAILURE_RETRY(recv(connection, buffer, sizeof buffer, 0));
        if (got <= 0)
            return got ? errno : 0;
        received += fwrite(buffer, 1, (size_t)got, out);
        cli_need_memory(!ferror(out));
    }
    return EMSGSIZE;
}

bool exchange(int connection, const char *request, size_t size, int patience, struct reply *reply) {
    struct timeval limit = {.tv_sec = patience};
    fcntl(connection, F_SETFL, 0);
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
    *reply = (struct reply){0};
    FILE *out = open_memstream(&reply->text, &reply->size);
    cli_need_memory(out != NULL);
    int error = converse(connection, request, size, out);
    cli_need_memory(fclose(out) == 0);
    close(connection);
    if (error) {
        free(reply->text);
        *reply = (struct reply){0};
    }
    errno = error == EAGAIN ? ETIMEDOUT : error;
    return !error;
}
