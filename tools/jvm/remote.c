#include "tools/jvm/remote.h"

#include "runtime/base/channel.h"
#include "tools/base/cli.h"
#include "tools/jvm/running_jvms.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// An abstract socket belongs to a network namespace. Only root can join another, and for the rest nothing changes.
static void join_network(pid_t pid) {
    FILE *namespace = process_open(pid, "ns/net");
    if (namespace) {
        setns(fileno(namespace), CLONE_NEWNET);
        fclose(namespace);
    }
}

// A script may ask at once, before the launcher has loaded the JVM.
static void await_launcher(const struct target *target) {
    for (int tries = 0; tries < 100 && strcmp(target->name, "java") == 0 && !process_is_hotspot(target->pid); tries++)
        poll(NULL, 0, 10);
}

struct target remote_find(const char *pid) {
    struct target target;
    struct problem problem;
    if (!process_find(running_jvms_resolve(pid), &target, &problem))
        cli_fail("%s", problem.text);
    await_launcher(&target);
    FILE *maps = process_open(target.pid, "maps");
    if (!maps)
        cli_fail("cannot inspect process %d: %s; it may have more privileges than this command", target.pid,
                 strerror(errno));
    fclose(maps);
    if (!process_is_hotspot(target.pid))
        cli_fail("process %d (%s) is not a JVM, or not HotSpot", target.pid, target.name);
    if (target.suspended)
        cli_fail("process %d is suspended; `kill -CONT %d` resumes it", target.pid, target.pid);
    join_network(target.pid);
    return target;
}

// To a JVM in a user namespace, root is a stranger, and so comes as the JVM's own user.
int remote_connect(const struct target *target) {
    int connection = channel_connect_hidden(target->pid);
    if (connection >= 0)
        return connection;
    if (!inside_has_own_namespace(target->pid, "user"))
        return channel_connect(target->pid, target->own_pid);
    struct identity own = inside_become(target->owner);
    connection = channel_connect(target->pid, target->own_pid);
    inside_become(own);
    return connection;
}

bool remote_has_agent(const struct target *target) {
    int connection = remote_connect(target);
    if (connection >= 0)
        close(connection);
    return connection >= 0;
}

bool remote_accepts(const struct target *target, struct reply *reply, struct problem *problem) {
    if (reply->status == CHANNEL_DONE)
        return true;
    problem_set(problem, "process %d: %s", target->pid,
                reply->status ? reply->text : "it ended the connection before its answer was whole");
    free(reply->text);
    reply->text = NULL;
    return false;
}

bool remote_ask_on(int connection, const struct target *target, const char *request, struct reply *reply,
                   struct problem *problem) {
    *reply = (struct reply){0};
    if (exchange_send(connection, request, strlen(request)) &&
        exchange_await(connection, -1, REMOTE_PATIENCE_SECONDS, reply))
        return remote_accepts(target, reply, problem);
    problem_set(problem, "process %d did not answer: %s", target->pid, exchange_failure(errno));
    free(reply->text);
    reply->text = NULL;
    return false;
}

bool remote_ask(const struct target *target, const char *request, struct reply *reply, struct problem *problem) {
    int connection = remote_connect(target);
    *reply = (struct reply){.status = CHANNEL_IDLE};
    if (connection < 0)
        return problem_set(problem, "process %d: " CHANNEL_NOT_ATTACHED, target->pid);
    bool accepted = remote_ask_on(connection, target, request, reply, problem);
    close(connection);
    return accepted;
}

void remote_print(const struct target *target, const char *request, const char *path) {
    struct reply reply = {0};
    struct problem problem;
    if (!remote_ask(target, request, &reply, &problem))
        cli_fail("%s", problem.text);
    fwrite(reply.text, 1, reply.size, cli_open_output(path));
    cli_close_output();
    free(reply.text);
}
