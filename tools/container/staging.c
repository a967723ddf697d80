#include "tools/container/staging.h"

#include "tools/base/cli.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_FILES = 8,
    INTERRUPTIONS = 3,
};

static const int interruptions[INTERRUPTIONS] = {SIGINT, SIGTERM, SIGHUP};

// Descriptors pin every place that is used, so that the container cannot swap one for another meanwhile.
static struct stage {
    bool exists, mounted;
    struct identity owner;
    int temp_folder, folder, mount_namespace, user_namespace;
    pid_t guard; // a child that clears the stage if this process is killed
    int guard_socket;
    char name[32];
    char mount_options[64];
    const char *files[MOST_FILES];
    size_t file_count;
    struct sigaction earlier[INTERRUPTIONS];
} stage;

// The owner of a user namespace has the right to mount once it has joined that. It is then the new folder's owner too.
static bool change_mount_from_inside(bool mounting) {
    bool as_root = setns(stage.mount_namespace, CLONE_NEWNS) == 0;
    if (!as_root && (setns(stage.user_namespace, CLONE_NEWUSER) != 0 || setns(stage.mount_namespace, CLONE_NEWNS) != 0))
        return false;
    if (fchdir(stage.folder) != 0)
        return false;
    if (!mounting)
        return umount2(".", MNT_DETACH) == 0;
    return mount("jtally", ".", "tmpfs", MS_NOSUID | MS_NODEV, as_root ? stage.mount_options : "mode=700") == 0;
}

// In a child, which the container cannot see because it stays in our PID namespace.
static bool change_mount(bool mounting) {
    pid_t child = fork();
    if (child == 0)
        _exit(change_mount_from_inside(mounting) ? 0 : 1);
    int status = 1;
    return child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && status == 0;
}

// The guard is a fork of this process, so the descriptors and the names' addresses mean the same to it.
static void inform_guard(void) {
    if (stage.guard > 0)
        send(stage.guard_socket, &stage, sizeof stage, MSG_NOSIGNAL);
}

static void dismiss_guard(void) {
    if (stage.guard <= 0)
        return;
    inform_guard();
    close(stage.guard_socket);
    TEMP_FAILURE_RETRY(waitpid(stage.guard, NULL, 0));
}

void staging_clear(void) {
    if (!stage.exists)
        return;
    stage.exists = false;
    struct identity before = inside_become((struct identity){0, 0});
    while (stage.file_count)
        unlinkat(stage.folder, stage.files[--stage.file_count], 0);
    if (stage.mounted)
        change_mount(false);
    inside_become(stage.owner);
    unlinkat(stage.temp_folder, stage.name, AT_REMOVEDIR);
    inside_become(before);
    close(stage.folder);
    close(stage.temp_folder);
    close(stage.mount_namespace);
    close(stage.user_namespace);
    dismiss_guard();
    for (size_t i = 0; i < INTERRUPTIONS; i++)
        sigaction(interruptions[i], &stage.earlier[i], NULL);
}

// NOLINTBEGIN(bugprone-signal-handler): clearing makes only system calls
static void clear_and_end(int number) {
    staging_clear();
    raise(number);
}
// NOLINTEND(bugprone-signal-handler)

static void start_guard(void) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    if ((stage.guard = fork()) == 0) {
        // Out of reach of a signal to the whole process group.
        setsid();
        close(ends[1]);
        while (TEMP_FAILURE_RETRY(recv(ends[0], &stage, sizeof stage, 0)) > 0)
            continue;
        stage.guard = 0;
        staging_clear();
        _exit(CLI_OK);
    }
    close(ends[0]);
    stage.guard_socket = ends[1];
}

static int open_namespace(pid_t pid, const char *kind) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/ns/%s", pid, kind);
    return open(path, O_RDONLY | O_CLOEXEC);
}

static void open_own_folder(pid_t pid) {
    stage.folder = openat(stage.temp_folder, stage.name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (stage.folder < 0)
        cli_fail("cannot open /tmp/%s of process %d: %s", stage.name, pid, strerror(errno));
}

// A library cannot be loaded from a /tmp that is mounted noexec, as Docker's --tmpfs is.
static void allow_execution(pid_t pid) {
    struct statvfs status;
    if (fstatvfs(stage.temp_folder, &status) != 0 || !(status.f_flag & ST_NOEXEC))
        return;
    snprintf(stage.mount_options, sizeof stage.mount_options, "mode=700,uid=%u,gid=%u", stage.owner.user,
             stage.owner.group);
    if (!(stage.mounted = change_mount(true)))
        cli_fail("the /tmp of process %d is mounted noexec, and only root can get the agent in there", pid);
    close(stage.folder);
    open_own_folder(pid);
}

static void create(pid_t pid, struct identity owner) {
    stage = (struct stage){.owner = owner, .folder = -1, .temp_folder = inside_open(pid, "/tmp", O_PATH | O_DIRECTORY)};
    stage.mount_namespace = open_namespace(pid, "mnt");
    stage.user_namespace = open_namespace(pid, "user");
    int cause = stage.temp_folder < 0 ? ENOTDIR : EEXIST;
    struct identity before = inside_become(owner);
    for (int attempt = 0; cause == EEXIST && attempt < 100; attempt++) {
        snprintf(stage.name, sizeof stage.name, ".jtally-%d-%d", getpid(), attempt);
        cause = mkdirat(stage.temp_folder, stage.name, S_IRWXU) == 0 ? 0 : errno;
    }
    inside_become(before);
    if (cause)
        cli_fail("cannot write in the /tmp of process %d: %s. HotSpot needs that to attach, so give its container a "
                 "writable /tmp that is not a symbolic link",
                 pid, strerror(cause));
    stage.exists = true;
    atexit(staging_clear);
    for (size_t i = 0; i < INTERRUPTIONS; i++)
        if (sigaction(interruptions[i], NULL, &stage.earlier[i]) == 0 && stage.earlier[i].sa_handler == SIG_DFL)
            sigaction(interruptions[i], &(struct sigaction){.sa_handler = clear_and_end}, NULL);
    open_own_folder(pid);
    allow_execution(pid);
    start_guard();
}

static bool copy_in(int source, const char *name) {
    int copy = openat(stage.folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IXUSR);
    if (copy < 0)
        return false;
    stage.files[stage.file_count++] = name;
    inform_guard();
    ssize_t sent = 1;
    while (sent > 0)
        sent = sendfile(copy, source, NULL, INT_MAX);
    return close(copy) == 0 && sent == 0;
}

char *staging_lend(pid_t pid, struct identity owner, const char *path, const char *name) {
    int source = open(path, O_RDONLY | O_CLOEXEC);
    if (source < 0)
        cli_fail("cannot read %s: %s", path, strerror(errno));
    if (!stage.exists)
        create(pid, owner);
    struct identity before = inside_become(owner);
    if (stage.file_count == MOST_FILES || !copy_in(source, name))
        cli_fail("cannot copy %s to the /tmp of process %d: %s", path, pid, strerror(errno));
    inside_become(before);
    close(source);
    char *inside_path;
    cli_need_memory(asprintf(&inside_path, "/tmp/%s/%s", stage.name, name) >= 0);
    return inside_path;
}
