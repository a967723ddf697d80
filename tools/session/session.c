#include "tools/session/session.h"

#include "runtime/base/clock.h"
#include "runtime/base/units.h"
#include "tools/base/cli.h"
#include "tools/base/interrupts.h"
#include "tools/base/library.h"
#include "tools/jvm/attach.h"
#include "tools/jvm/run.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

// Lets the program say its last words before the summary, without letting a slow shutdown hold the summary up.
#define SHUTDOWN_PATIENCE (5 * UNITS_SECOND)
#define SEARCH_PERIOD (200 * UNITS_MILLISECOND)
#define RETRY_PERIOD (100 * UNITS_MILLISECOND)

enum {
    MOST_RETRIES = 100
};

static struct session_jvm *add_jvm(struct session *session, const struct target *target) {
    struct session_jvm *jvm = calloc(1, sizeof *jvm);
    cli_need_memory(jvm != NULL);
    jvm->lease = (struct lease){.target = *target, .connection = -1, .follower = -1, .is_over = true};
    jvm->launched = session->launched;
    LL_APPEND(session->jvms, jvm);
    return jvm;
}

static enum lease_kind kind_of_lease(const struct session *session) {
    return session->profile_path ? LEASE_SHARED : LEASE_SOLE;
}

// Returns CHANNEL_DONE, the agent's refusal or 0. Another command may attach between the two requests.
static enum channel_status join_or_attach(const struct session *session, struct session_jvm *jvm, bool *attached,
                                          struct problem *problem) {
    struct lease *lease = &jvm->lease;
    enum channel_status status = CHANNEL_IDLE;
    if (session->profile_path && (jvm->baseline = lease_profile(lease, &status, problem)))
        return CHANNEL_DONE;
    if (status != CHANNEL_IDLE && status != CHANNEL_CHANGING)
        return 0;
    struct reply reply;
    *attached = attach_and_count(&lease->target, lease->connection, session->options, &reply, problem);
    free(reply.text);
    return reply.status;
}

bool session_attach(struct session *session, const struct target *target) {
    struct problem problem;
    struct session_jvm *jvm = add_jvm(session, target);
    interrupts_catch();
    cli_warn("attaching to process %d", target->pid);
    attach_load_agent(target);
    lease_open(&jvm->lease, target, kind_of_lease(session));
    if (!lease_confirm(&jvm->lease, &problem))
        cli_fail("%s", problem.text);
    bool attached = false;
    enum channel_status status;
    for (int retries = 0; (status = join_or_attach(session, jvm, &attached, &problem)) != CHANNEL_DONE; retries++) {
        bool may_pass = status == CHANNEL_CHANGING || (status == CHANNEL_PROFILING && session->profile_path);
        if (!may_pass || retries == MOST_RETRIES || interrupts_await(RETRY_PERIOD))
            cli_fail("%s", problem.text);
    }
    lease_follow(&jvm->lease);
    // Attaching can take seconds, which would distort every rate.
    if (attached && session->profile_path)
        jvm->baseline = lease_profile(&jvm->lease, &status, &problem);
    return attached;
}

void session_launch(struct session *session, char **command) {
    char *data = session->profile_path ? launched_jvms_open(&session->files, session->profile_path) : NULL;
    char *options;
    cli_need_memory(asprintf(&options, "%s%s%s", session->options, data ? ":" : "", data ? data : "") >= 0);
    run_set_environment(options);
    cli_need_memory(setenv(CHANNEL_RUN_QUIETLY, "1", 1) == 0);
    free(options);
    free(data);
    session->launched = true;
    interrupts_catch();
    struct problem problem;
    if (!child_start(&session->child, command, &problem))
        cli_fail("%s", problem.text);
}

// The JVM has to be in our process namespace, or its id names some other process here. Its environment tells.
static bool has_our_options(const struct session *session, pid_t pid) {
    FILE *variables = process_open(pid, "environ");
    char *variable = NULL;
    size_t room = 0;
    bool found = false;
    while (variables && !found && getdelim(&variable, &room, '\0', variables) > 0)
        found = strstr(variable, session->profile_path ? session->files.name : LIBRARY_NAME) != NULL;
    free(variable);
    if (variables)
        fclose(variables);
    return found;
}

void session_add_jvm(struct session *session, pid_t pid) {
    struct session_jvm *jvm;
    LL_SEARCH_SCALAR(session->jvms, jvm, lease.target.pid, pid);
    if (jvm)
        return;
    jvm = add_jvm(session, &(struct target){.pid = pid});
    struct target target;
    struct problem ignored;
    if (process_find(pid, &target, &ignored) && has_our_options(session, pid)) {
        lease_open(&jvm->lease, &target, kind_of_lease(session));
        lease_follow(&jvm->lease);
    }
}

static void add_found_jvm(void *session, pid_t pid) {
    session_add_jvm(session, pid);
}

static void search(struct session *session) {
    if (session->files.prefix)
        launched_jvms_visit(&session->files, add_found_jvm, session);
    session->next_search = clock_ns(CLOCK_MONOTONIC) + SEARCH_PERIOD;
}

static bool has_ended(void *context) {
    struct session *session = context;
    bool command_runs = session->launched && !child_has_ended(&session->child);
    if (!command_runs || clock_ns(CLOCK_MONOTONIC) >= session->next_search)
        search(session);
    if (session->is_done && session->is_done(session->context))
        return true;
    bool jvm_runs = false;
    for (struct session_jvm *jvm = session->jvms; jvm; jvm = jvm->next) {
        lease_tend(&jvm->lease);
        jvm_runs |= !jvm->lease.is_over;
    }
    if (!session->launched || command_runs)
        return !command_runs && !jvm_runs;
    // A launch script may end before its JVM does, or even before that has started.
    bool goes_on = jvm_runs || (session->child.has_descendants && !session->jvms);
    if (goes_on && !session->told_of_orphan)
        cli_warn("the command has ended, but what it started is still running; Ctrl-C ends the recording");
    session->told_of_orphan |= goes_on;
    return !goes_on;
}

enum waiting_end session_wait(struct session *session, const char *activity, uint64_t limit) {
    enum waiting_end end = waiting_for(&(struct waiting){activity, limit, has_ended, session});
    session->interrupted |= end == WAITING_INTERRUPTED;
    session->expects_more = limit && end == WAITING_PROGRAM_ENDED;
    return end;
}

bool session_begin_window(struct session *session) {
    search(session);
    for (struct session_jvm *jvm = session->jvms; jvm; jvm = jvm->next) {
        struct problem problem;
        enum channel_status status;
        struct snapshot *baseline = lease_profile(&jvm->lease, &status, &problem);
        if (!baseline && !session->launched)
            return false;
        snapshot_free(jvm->baseline);
        jvm->baseline = baseline;
        jvm->left_out = !baseline;
        if (jvm->left_out && !jvm->lease.is_over) {
            cli_warn("leaving out a JVM: %s", problem.text);
            session->failed = true;
        }
    }
    return true;
}

// Frees the part.
static void add_process(struct snapshot *sum, struct snapshot *part) {
    char name[HOST_NAME_MAX + 32];
    snprintf(name, sizeof name, "%" PRIu64 "@%s", part->facts.pid, part->facts.host ? part->facts.host : "");
    cli_need_memory(snapshot_merge(sum, part, name, true));
    snapshot_free(part);
}

// Takes over both. `sum` may be NULL.
static struct snapshot *add_up(struct snapshot *sum, struct snapshot *part) {
    if (!sum)
        return part;
    if (!sum->processes) {
        struct snapshot *first = sum;
        cli_need_memory((sum = snapshot_new()) != NULL);
        add_process(sum, first);
    }
    add_process(sum, part);
    return sum;
}

struct snapshot *session_stop(struct session *session) {
    struct snapshot *sum = NULL;
    search(session);
    for (struct session_jvm *jvm = session->jvms; jvm; jvm = jvm->next) {
        jvm->expects_more = session->expects_more && (!session->launched || !session->jvms->next);
        struct snapshot *window =
            session->profile_path && !jvm->left_out ? session_jvm_take_window(jvm, &session->files) : NULL;
        if (!session->profile_path)
            session_jvm_report_end(jvm);
        session_jvm_stop(jvm);
        session->failed |= jvm->failed;
        sum = window ? add_up(sum, window) : sum;
    }
    // The result may need their room.
    if (session->files.prefix)
        launched_jvms_delete_files(&session->files);
    if (session->launched && session->interrupted)
        child_await(&session->child, SHUTDOWN_PATIENCE, &session->interrupted);
    return sum;
}

int session_close(struct session *session, bool has_result) {
    bool interrupted_later = false;
    if (session->launched && !child_has_ended(&session->child)) {
        cli_warn("profiling is over, and the command is still running; Ctrl-C ends it");
        child_await(&session->child, 0, &interrupted_later);
    }
    if (session->files.prefix)
        launched_jvms_delete_files(&session->files);
    free(session->files.prefix);
    for (struct session_jvm *jvm = session->jvms, *next; jvm; jvm = next) {
        next = jvm->next;
        session_jvm_free(jvm);
    }
    if (session->child.status && !session->interrupted && !interrupted_later)
        return session->child.status;
    return has_result && !session->failed ? CLI_OK : CLI_BAD_INPUT;
}
