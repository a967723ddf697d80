#include "agent/control/control.h"

#include "agent/collectors/collectors.h"
#include "agent/control/leases.h"
#include "agent/control/lifecycle.h"
#include "agent/control/relay.h"
#include "agent/control/server.h"
#include "agent/control/waiting_clients.h"
#include "runtime/base/channel.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define ALL_IDS " 4294967295" // ends the map of a process in no user namespace

static struct server *server;

// Leaves `line` alone if there is no such file.
static void read_first_line(const char *path, char *line, int size) {
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    if (!fgets(line, size, file))
        *line = '\0';
    fclose(file);
}

// In a user namespace, every user from outside appears under one id. That proves nothing, even if it is the JVM's own.
static bool shares_its_id_with_strangers(void) {
    char map[64] = ALL_IDS;
    char overflow[16] = "65534";
    read_first_line("/proc/self/uid_map", map, sizeof map);
    read_first_line("/proc/sys/kernel/overflowuid", overflow, sizeof overflow);
    return geteuid() == strtoul(overflow, NULL, 10) && !strstr(map, ALL_IDS);
}

static bool is_own_user_or_root(int connection) {
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           (peer.uid == geteuid() || peer.uid == 0);
}

static bool takes_over(const char *request, int connection) {
    if (strcmp(request, CHANNEL_FOLLOW) == 0)
        waiting_clients_add(connection);
    else if (strcmp(request, CHANNEL_CARRY) == 0)
        relay_offer(connection);
    else
        return false;
    return true;
}

static bool has_hung_up(int connection) {
    return poll(&(struct pollfd){.fd = connection}, 1, 0) > 0;
}

static bool attach(JavaVM *vm, int connection, char *options, bool carried, FILE *reply, struct problem *problem) {
    const char *directory = strsep(&options, "\t");
    if (carried)
        relay_mark_offer_wanted();
    // The request may have waited for a JVM that was suspended, until its command gave up.
    bool attached = has_hung_up(connection) ? problem_set(problem, "the command has gone")
                                            : lifecycle_attach(vm, options, directory, reply, problem);
    relay_withdraw_offer();
    if (attached && leases_include(connection))
        leases_note_attach(connection);
    return attached;
}

static bool obey(JavaVM *vm, int connection, char *request, FILE *reply, struct problem *problem) {
    if (strncmp(request, CHANNEL_ATTACH, strlen(CHANNEL_ATTACH)) == 0)
        return attach(vm, connection, request + strlen(CHANNEL_ATTACH), false, reply, problem);
    if (strncmp(request, CHANNEL_ATTACH_CARRIED, strlen(CHANNEL_ATTACH_CARRIED)) == 0)
        return attach(vm, connection, request + strlen(CHANNEL_ATTACH_CARRIED), true, reply, problem);
    if (strcmp(request, CHANNEL_LEASE) == 0 || strcmp(request, CHANNEL_SOLE_LEASE) == 0)
        return leases_grant(connection, strcmp(request, CHANNEL_SOLE_LEASE) == 0, problem);
    if (strcmp(request, CHANNEL_RELEASE) == 0) {
        leases_end(connection);
        return leases_stop_unneeded(vm, reply, problem);
    }
    if (strcmp(request, CHANNEL_STOP) == 0)
        return lifecycle_stop(vm, reply, problem);
    if (strcmp(request, CHANNEL_DUMP) == 0)
        return lifecycle_dump(reply, DUMP_AS_TEXT, problem);
    if (strcmp(request, CHANNEL_PROFILE) == 0)
        return lifecycle_dump(reply, DUMP_AS_PROFILE, problem);
    if (strcmp(request, CHANNEL_BRIEF_PROFILE) == 0)
        return lifecycle_dump(reply, DUMP_AS_BRIEF_PROFILE, problem);
    for (size_t i = 0; collectors[i]; i++) {
        const struct collector_request *known = &collectors[i]->request;
        if (known->prefix && strncmp(request, known->prefix, strlen(known->prefix)) == 0)
            return known->answer(request + strlen(known->prefix), reply, problem);
    }
    return problem_set(problem, "its agent, version " JTALLY_VERSION ", does not know this request");
}

static enum server_verdict answer(char *request, int connection, FILE *reply, void *vm) {
    struct problem problem;
    if (!*request)
        return SERVER_IGNORE;
    bool obeyed = obey(vm, connection, request, reply, &problem);
    if (!obeyed) {
        rewind(reply);
        fputs(problem.text, reply);
    }
    fprintf(reply, "%c%c", '\0', obeyed ? CHANNEL_DONE : lifecycle_state());
    return leases_include(connection) ? SERVER_REPLY_AND_KEEP : SERVER_REPLY_AND_CLOSE;
}

static void closing(int connection) {
    leases_end(connection);
    waiting_clients_drop_those_gone();
}

static bool after_round(void *vm) {
    return leases_clean_up(vm);
}

bool control_open(JavaVM *vm, bool prefer_hidden) {
    if (server)
        return true;
    bool must_hide = shares_its_id_with_strangers();
    int listener = prefer_hidden || must_hide ? channel_listen_hidden() : -1;
    bool hidden = listener >= 0;
    if (!hidden && !must_hide)
        listener = channel_listen();
    if (listener < 0)
        return false;
    struct service service = {.thread_name = "jtally-control",
                              .admits = hidden ? NULL : is_own_user_or_root,
                              .takes_over = takes_over,
                              .answer = answer,
                              .closing = closing,
                              .after_round = after_round,
                              .context = vm,
                              .kept_seconds = CHANNEL_LEASE_SECONDS,
                              .keeps_spares = true};
    if (!(server = server_start(listener, &service))) {
        int cause = errno;
        close(listener);
        errno = cause;
    }
    return server != NULL;
}

bool control_belongs_to_another_copy(void) {
    int connection = server ? -1 : channel_connect(getpid(), getpid());
    if (!server && connection < 0)
        connection = channel_connect_hidden(getpid());
    if (connection >= 0)
        close(connection);
    return connection >= 0;
}
