// A JVM opens its attach socket, /tmp/.java_pidN, when it gets SIGQUIT and finds a file .attach_pidN of its own user's.
// Any other SIGQUIT makes it print its threads on standard output, or kills it, so the signal is the last resort.
#include "tools/jvm/attach_socket.h"

#include "runtime/base/channel.h"
#include "runtime/base/headroom.h"
#include "runtime/options/name_list.h"
#include "tools/base/cli.h"
#include "tools/base/interrupts.h"
#include "tools/jvm/exchange.h"
#include "tools/jvm/hotspot_state.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define STEP_MS 10
#define QUIET_MS 1000
#define LISTENING_MS 10000
#define PATIENCE_SECONDS 60
#define MAX_ARGUMENT 1024

struct attempt {
    struct target target;
    int work_folder; // the JVM's, whatever its mount namespace
    int temp_folder;
    char trigger[32];
};

static int open_work_folder(pid_t pid) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/cwd", pid);
    return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

// The name is predictable, so only a socket that the JVM itself holds will do.
static int connect_to_listener(const struct attempt *attempt) {
    char name[32];
    snprintf(name, sizeof name, ".java_pid%d", attempt->target.own_pid);
    int file = openat(attempt->temp_folder, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (file < 0)
        return -1;
    int connection = channel_connect_to_file(file, attempt->target.pid);
    close(file);
    return connection;
}

// Writes nothing and follows no link. A file that an interrupted attach left behind serves as well.
static bool place_trigger(const struct attempt *attempt, int folder) {
    int file = openat(folder, attempt->trigger, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file >= 0)
        close(file);
    struct stat status;
    if (fstatat(folder, attempt->trigger, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return false;
    if (S_ISREG(status.st_mode) && status.st_uid == attempt->target.owner.user)
        return true;
    // Some mounts give every new file one owner.
    if (file >= 0)
        unlinkat(folder, attempt->trigger, 0);
    return false;
}

static void check_signal_is_safe(pid_t pid) {
    struct target now;
    struct problem problem;
    if (!process_find(pid, &now, &problem))
        cli_fail("%s", problem.text);
    if (hotspot_state_refuses_attach(&now))
        cli_fail("attach is disabled in process %d (-XX:+DisableAttachMechanism); start it with -agentpath instead",
                 pid);
    if (!now.catches_quit)
        cli_fail("attach is disabled in process %d: it does not catch SIGQUIT, and has no attach socket", pid);
}

// Returns the folder. The JVM looks in /tmp only if its working directory has no such file, and trusts root's too.
static int place_trigger_in_sight(const struct attempt *attempt) {
    if (place_trigger(attempt, attempt->work_folder))
        return attempt->work_folder;
    struct stat status;
    if (fstatat(attempt->work_folder, attempt->trigger, &status, AT_SYMLINK_NOFOLLOW) == 0 && status.st_uid != 0 &&
        status.st_uid != attempt->target.owner.user)
        cli_fail("the working directory of process %d holds another user's %s; remove it", attempt->target.pid,
                 attempt->trigger);
    if (!place_trigger(attempt, attempt->temp_folder))
        cli_fail("cannot create %s in the working directory or /tmp of process %d", attempt->trigger,
                 attempt->target.pid);
    return attempt->temp_folder;
}

static int start_listener(struct attempt *attempt) {
    pid_t pid = attempt->target.pid;
    snprintf(attempt->trigger, sizeof attempt->trigger, ".attach_pid%d", attempt->target.own_pid);
    int folder = place_trigger_in_sight(attempt);
    int connection = -1;
    bool interrupted = false;
    for (int waited = 0; connection < 0 && !interrupted && waited < LISTENING_MS; waited += STEP_MS) {
        if (kill(pid, waited == 0 ? SIGQUIT : 0) != 0)
            break;
        poll(NULL, 0, STEP_MS);
        connection = connect_to_listener(attempt);
        if (waited == QUIET_MS)
            cli_warn("waiting for process %d to open its attach socket; Ctrl-C gives up", pid);
        interrupted = waited >= QUIET_MS && interrupts_await(0);
    }
    // A JVM that is suspended has yet to handle the signal, and would print its threads if it found no file.
    if (connection >= 0 || kill(pid, 0) != 0)
        unlinkat(folder, attempt->trigger, 0);
    if (connection < 0 && interrupted)
        cli_fail("interrupted before process %d had opened its attach socket", pid);
    if (connection < 0)
        cli_fail("process %d did not open its attach socket within %d seconds: attach may be disabled, the JVM may "
                 "hang, or /tmp/.java_pid%d may have been deleted",
                 pid, LISTENING_MS / 1000, attempt->target.own_pid);
    return connection;
}

// Of two commands that both signal a JVM, the second would make it print its threads. So they take turns, by a lock on
// a folder that only the JVM's user and root can open. Closing the result ends the turn.
static int await_turn(pid_t pid) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd", pid);
    int lock = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (int waited = 0; flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; waited += STEP_MS) {
        if (waited >= LISTENING_MS + QUIET_MS || (waited >= QUIET_MS && interrupts_await(0)))
            cli_fail("another command is still waiting for process %d to open its attach socket", pid);
        poll(NULL, 0, STEP_MS);
    }
    return lock;
}

// JDK 8 accepts only its own user and group, even from root.
static int reach(const struct target *target) {
    struct attempt attempt = {*target, open_work_folder(target->pid),
                              inside_open(target->pid, "/tmp", O_PATH | O_DIRECTORY), ""};
    int turn = await_turn(target->pid);
    struct identity own = inside_become(target->owner);
    int connection = connect_to_listener(&attempt);
    if (connection < 0) {
        inside_become(own);
        check_signal_is_safe(target->pid);
        inside_become(target->owner);
        connection = start_listener(&attempt);
    }
    inside_become(own);
    close(turn);
    close(attempt.work_folder);
    close(attempt.temp_folder);
    return connection;
}

// The operation's status comes first. Then JDK 8 gives the agent's result bare, and later JDKs label it, or give a
// reason.
static bool is_success(const char *reply) {
    return strcmp(reply, "0\n0") == 0 || strcmp(reply, "0\nreturn code: 0") == 0;
}

void attach_socket_load(const struct target *target, const char *library, const char *options) {
    if (strlen(library) >= MAX_ARGUMENT)
        cli_fail("the JVM takes no path as long as %s", library);
    hotspot_state_await_start(target);
    // HotSpot needs a thread and a socket to hear the request. Without them it prints an error, and JDK 8 exits.
    struct problem shortage;
    if (!headroom_check(target->pid, 0, &shortage))
        cli_fail("process %d: cannot profile this JVM: %s", target->pid, shortage.text);
    char *request;
    int size = asprintf(&request, "1%cload%c%s%ctrue%c%s", 0, 0, library, 0, 0, options);
    cli_need_memory(size >= 0);
    struct reply reply;
    if (!exchange(reach(target), request, (size_t)size + 1, PATIENCE_SECONDS, &reply))
        cli_fail("process %d did not answer the attach request: %s", target->pid, exchange_failure(errno));
    char *answer = name_list_trim(reply.text);
    if (strstr(answer, "EnableDynamicAgentLoading"))
        cli_fail("attach is disabled for agents in process %d (-XX:-EnableDynamicAgentLoading); start it with "
                 "-agentpath instead",
                 target->pid);
    if (!is_success(answer))
        cli_fail("process %d did not load %s, which its user must be able to read at that path. It answered: %s",
                 target->pid, library, strchr(answer, '\n') ? strchr(answer, '\n') + 1 : answer);
    free(reply.text);
    free(request);
}
