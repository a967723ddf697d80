#include "tools/container/receiver.h"

#include "runtime/base/channel.h"
#include "runtime/base/outfile.h"
#include "tools/base/cli.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define LARGEST_REPORT (UINT64_C(1) << 30)
#define START_TIME_LENGTH strlen("2026-12-25_10-37-56")

bool receiver_path_fits(const char *pattern, const char *path) {
    for (; *pattern; pattern++) {
        size_t length = *path == *pattern;
        if (*pattern == '#') {
            length = *path == '#' || isdigit((unsigned char)*path);
        } else if (*pattern == '%' && pattern[1] == 'p') {
            length = strspn(path, "0123456789");
        } else if (*pattern == '%' && pattern[1] == 't') {
            length = strspn(path, "0123456789-_") >= START_TIME_LENGTH ? START_TIME_LENGTH : 0;
        }
        if (!length)
            return false;
        path += length;
        pattern += *pattern == '%' && pattern[1] && strchr("pt%", pattern[1]);
    }
    return !*path;
}

static bool is_expected(const struct name_list *patterns, const char *path) {
    for (size_t i = 0; i < patterns->count; i++)
        if (receiver_path_fits(patterns->items[i], path))
            return true;
    return false;
}

static bool append(const char *path, const char *report, size_t size) {
    FILE *file = fopen(path, "ae");
    bool written = file && fwrite(report, 1, size, file) == size;
    return file && fclose(file) == 0 && written;
}

// Returns 0 or an errno value.
static int store(const struct channel_parcel *parcel, const char *report) {
    struct outfile file;
    if (parcel->action == CHANNEL_APPEND)
        return append(parcel->path, report, parcel->size) ? 0 : errno;
    if (!outfile_open(&file, parcel->path))
        return errno;
    if (parcel->action == CHANNEL_TRY) {
        outfile_discard(&file);
        return 0;
    }
    fwrite(report, 1, parcel->size, file.stream);
    return outfile_commit(&file) ? 0 : errno;
}

static bool receive(int connection, void *into, size_t size) {
    return !size || TEMP_FAILURE_RETRY(recv(connection, into, size, MSG_WAITALL)) == (ssize_t)size;
}

void receiver_serve(int connection, const struct name_list *patterns) {
    struct channel_parcel parcel;
    bool whole = true;
    while (whole && receive(connection, &parcel, sizeof parcel) && parcel.size <= LARGEST_REPORT) {
        parcel.path[sizeof parcel.path - 1] = '\0';
        char *report = malloc(parcel.size + 1);
        if ((whole = report && receive(connection, report, parcel.size))) {
            int32_t error = is_expected(patterns, parcel.path) ? store(&parcel, report) : EPERM;
            whole = send(connection, &error, sizeof error, MSG_NOSIGNAL) == sizeof error;
        }
        free(report);
    }
}

// Otherwise a script that reads the command's output would wait for this process to end.
static void close_all_but(int kept) {
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    DIR *descriptors = opendir("/proc/self/fd");
    for (const struct dirent *entry; descriptors && (entry = readdir(descriptors));) {
        int descriptor = isdigit((unsigned char)entry->d_name[0]) ? (int)strtol(entry->d_name, NULL, 10) : kept;
        if (descriptor == kept || descriptor == nothing || descriptor == dirfd(descriptors))
            continue;
        if (descriptor <= STDERR_FILENO)
            dup2(nothing, descriptor);
        else
            close(descriptor);
    }
    if (descriptors)
        closedir(descriptors);
}

void receiver_start(int connection, const struct name_list *patterns) {
    pid_t child = fork();
    if (child < 0)
        cli_fail("cannot start a process to receive the reports: %s", strerror(errno));
    if (child == 0) {
        setsid();
        // The command may have blocked the signals that end a process.
        sigset_t none;
        sigemptyset(&none);
        sigprocmask(SIG_SETMASK, &none, NULL);
        close_all_but(connection);
        receiver_serve(connection, patterns);
        _exit(CLI_OK);
    }
    close(connection);
}
