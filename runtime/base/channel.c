#include "runtime/base/channel.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define NAME_PREFIX "jtally-%d-"
#define HIDDEN_PREFIX "/.jtally-channel-"

static socklen_t abstract_address(struct sockaddr_un *address, const char *name) {
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    size_t length = strnlen(name, sizeof address->sun_path - 1);
    memcpy(address->sun_path + 1, name, length);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length);
}

static int new_socket(void) {
    return socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

static int abandon(int descriptor) {
    int cause = errno;
    close(descriptor);
    errno = cause;
    return -1;
}

int channel_bind(const char *name) {
    struct sockaddr_un address;
    socklen_t size = abstract_address(&address, name);
    int bound = new_socket();
    return bound < 0 || bind(bound, (struct sockaddr *)&address, size) == 0 ? bound : abandon(bound);
}

int channel_listen(void) {
    uint64_t random;
    if (getrandom(&random, sizeof random, 0) != sizeof random)
        return -1;
    char name[64];
    snprintf(name, sizeof name, NAME_PREFIX "%016" PRIx64, getpid(), random);
    int listener = channel_bind(name);
    return listener < 0 || listen(listener, SOMAXCONN) == 0 ? listener : abandon(listener);
}

static bool leads_to(int connection, pid_t pid) {
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.pid == pid;
}

// Does not wait, or an impostor that never accepts could hold the search up.
static int connect_to(const char *name, pid_t pid) {
    struct sockaddr_un address;
    socklen_t size = abstract_address(&address, name);
    int connection = new_socket();
    if (connection < 0 || (connect(connection, (struct sockaddr *)&address, size) == 0 && leads_to(connection, pid)))
        return connection;
    close(connection);
    return -1;
}

int channel_connect(pid_t pid, pid_t own_pid) {
    char wanted[32];
    snprintf(wanted, sizeof wanted, " @" NAME_PREFIX, own_pid);
    FILE *sockets = fopen("/proc/self/net/unix", "re");
    if (!sockets)
        return -1;
    int connection = -1;
    for (char line[256]; connection < 0 && fgets(line, sizeof line, sockets);) {
        line[strcspn(line, "\n")] = '\0';
        const char *name = strstr(line, wanted);
        if (name)
            connection = connect_to(name + strlen(" @"), pid);
    }
    fclose(sockets);
    return connection;
}

// The descriptor of the deleted file stays open for good. Nobody can connect before the name is gone.
static int listen_hidden_in(const char *folder, uint64_t random) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s" HIDDEN_PREFIX "%016" PRIx64, folder, random);
    int listener = new_socket();
    if (listener < 0)
        return -1;
    int file = -1;
    struct stat status;
    if (fchmod(listener, S_IRUSR | S_IWUSR) == 0 && bind(listener, (struct sockaddr *)&address, sizeof address) == 0) {
        file = open(address.sun_path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
        unlink(address.sun_path);
    }
    if (file >= 0 && fstat(file, &status) == 0 && status.st_nlink == 0 && listen(listener, SOMAXCONN) == 0)
        return listener;
    if (file >= 0)
        close(file);
    close(listener);
    return -1;
}

int channel_listen_hidden(void) {
    uint64_t random;
    if (getrandom(&random, sizeof random, 0) != sizeof random)
        return -1;
    int listener = listen_hidden_in("/tmp", random);
    return listener >= 0 ? listener : listen_hidden_in("/dev/shm", random);
}

int channel_connect_to_file(int file, pid_t pid) {
    struct stat status;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d", file);
    int connection = fstat(file, &status) == 0 && S_ISSOCK(status.st_mode) ? new_socket() : -1;
    if (connection < 0 ||
        (connect(connection, (struct sockaddr *)&address, sizeof address) == 0 && leads_to(connection, pid)))
        return connection;
    close(connection);
    return -1;
}

int channel_connect_hidden(pid_t pid) {
    char path[256];
    snprintf(path, sizeof path, "/proc/%d/fd", pid);
    DIR *descriptors = opendir(path);
    if (!descriptors)
        return -1;
    int connection = -1;
    for (const struct dirent *entry; connection < 0 && (entry = readdir(descriptors));) {
        ssize_t length = readlinkat(dirfd(descriptors), entry->d_name, path, sizeof path);
        if (length <= 0 || !memmem(path, (size_t)length, HIDDEN_PREFIX, strlen(HIDDEN_PREFIX)))
            continue;
        int file = openat(dirfd(descriptors), entry->d_name, O_PATH | O_CLOEXEC);
        if (file >= 0) {
            connection = channel_connect_to_file(file, pid);
            close(file);
        }
    }
    closedir(descriptors);
    return connection;
}
