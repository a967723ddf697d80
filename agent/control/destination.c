#include "agent/control/destination.h"

#include "agent/control/relay.h"
#include "runtime/base/outfile.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

// A reader that has stopped reading must not keep the JVM from exiting.
#define READER_PATIENCE_MS 4000

static bool still_holds(const struct destination *destination) {
    struct stat now;
    return destination->holds && fstat(destination->held, &now) == 0 && now.st_dev == destination->identity.st_dev &&
           now.st_ino == destination->identity.st_ino;
}

void destination_close(struct destination *destination) {
    if (still_holds(destination))
        close(destination->held);
    destination->holds = DESTINATION_HOLDS_NOTHING;
}

// Reserves a descriptor. A socket needs no file system, and its inode is unique, which still_holds relies on.
static void hold_spare(struct destination *destination) {
    int cause = errno;
    destination->held = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (destination->held >= 0 && fstat(destination->held, &destination->identity) == 0)
        destination->holds = DESTINATION_HOLDS_SPARE;
    errno = cause;
}

static bool leaves_container(const char *path) {
    return relay_is_open() && outfile_own_descriptor(path) < 0;
}

bool destination_open(struct destination *destination, const char *path) {
    if (leaves_container(path))
        return relay_send(CHANNEL_TRY, path, NULL, 0);
    destination->is_stream = outfile_is_stream(path);
    if (stat(path, &destination->identity) == 0 && S_ISFIFO(destination->identity.st_mode) &&
        outfile_own_descriptor(path) < 0) {
        destination->held = open(path, O_WRONLY | O_CLOEXEC | O_NONBLOCK);
        destination->holds = destination->held < 0 ? DESTINATION_HOLDS_NOTHING : DESTINATION_HOLDS_PIPE;
        return destination->held >= 0;
    }
    struct outfile trial;
    if (!outfile_open(&trial, path))
        return false;
    outfile_discard(&trial);
    hold_spare(destination);
    return true;
}

static bool await_reader(int descriptor) {
    if (errno != EAGAIN)
        return false;
    errno = ETIMEDOUT;
    return TEMP_FAILURE_RETRY(poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, READER_PATIENCE_MS)) > 0;
}

static bool send_all(int descriptor, const char *text, size_t size) {
    while (size) {
        ssize_t sent = TEMP_FAILURE_RETRY(write(descriptor, text, size));
        if (sent > 0) {
            text += sent;
            size -= (size_t)sent;
        } else if (!await_reader(descriptor)) {
            return false;
        }
    }
    return true;
}

// To be freed, or NULL.
static char *render_in_memory(struct rendering report, size_t *size) {
    char *text = NULL;
    FILE *out = open_memstream(&text, size);
    if (!out)
        return NULL;
    bool rendered = report.write(out, report.context);
    if (fclose(out) == 0 && rendered)
        return text;
    free(text);
    return NULL;
}

// In one write where possible, so that the program's own output does not land inside the report.
bool destination_send(int descriptor, struct rendering report) {
    size_t size = 0;
    char *text = render_in_memory(report, &size);
    bool sent = text && send_all(descriptor, text, size);
    free(text);
    return sent;
}

static bool carry_report(const char *path, bool append, struct rendering report) {
    size_t size = 0;
    char *text = render_in_memory(report, &size);
    bool carried = text && relay_send(append ? CHANNEL_APPEND : CHANNEL_REPLACE, path, text, size);
    free(text);
    return carried;
}

// If the write fails, the file is truncated to its earlier length.
static bool append_report(const char *path, struct rendering report) {
    int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0666);
    if (file < 0)
        return false;
    off_t before = lseek(file, 0, SEEK_END);
    bool appended = destination_send(file, report);
    int cause = errno;
    if (!appended)
        (void)!ftruncate(file, before);
    close(file);
    errno = cause;
    return appended;
}

static bool replace_with_report(const char *path, struct rendering report) {
    struct outfile out;
    if (!outfile_open(&out, path))
        return false;
    if (report.write(out.stream, report.context))
        return outfile_commit(&out);
    outfile_discard(&out);
    return false;
}

bool destination_write(struct destination *destination, const char *path, bool append, struct rendering report) {
    if (leaves_container(path))
        return carry_report(path, append, report);
    // Opened anew, a file behind /dev/stdout would get a second position, and the program would overwrite the report.
    int own = outfile_own_descriptor(path);
    if (own >= 0)
        return destination_send(own, report);
    if (destination->holds == DESTINATION_HOLDS_PIPE && still_holds(destination))
        return destination_send(destination->held, report);
    destination_close(destination);
    bool written = append ? append_report(path, report) : replace_with_report(path, report);
    hold_spare(destination);
    return written;
}
