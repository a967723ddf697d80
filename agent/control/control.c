#include "agent/control/control.h"

#include "agent/collectors/live/holders.h"
#include "agent/control/followers.h"
#include "agent/control/lifecycle.h"
#include "agent/control/server.h"
#include "runtime/base/channel.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static struct server *server;

static bool is_own_user_or_root(int connection) {
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           (peer.uid == geteuid() || peer.uid == 0);
}

static bool takes_over(const char *request, int connection) {
    if (strcmp(request, CHANNEL_FOLLOW) != 0)
        return false;
    followers_add(connection);
    return true;
}

static bool obey(JavaVM *vm, char *request, FILE *reply, struct problem *problem) {
    if (strncmp(request, CHANNEL_ATTACH, strlen(CHANNEL_ATTACH)) == 0) {
        char *options = request + strlen(CHANNEL_ATTACH);
        const char *directory = strsep(&options, "\t");
        return lifecycle_attach(vm, options, directory, reply, problem);
    }
    if (strcmp(request, CHANNEL_STOP) == 0)
        return lifecycle_stop(vm, reply, problem);
    if (strcmp(request, CHANNEL_DUMP) == 0 || strcmp(request, CHANNEL_PROFILE) == 0)
        return lifecycle_dump(reply, strcmp(request, CHANNEL_PROFILE) == 0, problem);
    if (strncmp(request, CHANNEL_HOLDERS, strlen(CHANNEL_HOLDERS)) == 0)
        return holders_answer(request + strlen(CHANNEL_HOLDERS), reply, problem);
    return problem_set(problem, "its agent, version " JTALLY_VERSION ", does not know this request");
}

static bool answer(char *request, FILE *reply, void *vm) {
    struct problem problem;
    if (!*request)
        return false;
    bool obeyed = obey(vm, request, reply, &problem);
    if (!obeyed) {
        rewind(reply);
        fputs(problem.text, reply);
    }
    fprintf(reply, "%c%c", '\0', obeyed ? CHANNEL_DONE : CHANNEL_REFUSED);
    return true;
}

bool control_open(JavaVM *vm) {
    if (server)
        return true;
    int listener = channel_listen();
    if (listener < 0)
        return false;
    struct service service = {.thread_name = "jtally-control",
                              .admits = is_own_user_or_root,
                              .takes_over = takes_over,
                              .answer = answer,
                              .context = vm};
    if (!(server = server_start(listener, &service))) {
        int cause = errno;
        close(listener);
        errno = cause;
    }
    return server != NULL;
}

bool control_belongs_to_another_copy(void) {
    int connection = server ? -1 : channel_connect(getpid(), getpid());
    if (connection >= 0)
        close(connection);
    return connection >= 0;
}
