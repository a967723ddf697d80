#include "tools/session/lease.h"

#include "runtime/base/clock.h"
#include "runtime/base/units.h"
#include "runtime/formats/profile.h"
#include "runtime/model/dump_reason.h"
#include "tools/base/interrupts.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Of renewals, and the shortest of checkpoints.
#define PERIOD UNITS_SECOND

enum {
    // A larger profile has its checkpoints further apart, since their cost to the JVM grows with their size.
    CHECKPOINT_BYTES_PER_PERIOD = 2 << 20,
    PROFILE_SECONDS = 60,
    INTERRUPTED_SECONDS = 8, // the patience with a silent JVM once the user has asked for the end
};

static uint64_t now(void) {
    return clock_ns(CLOCK_MONOTONIC);
}

static int patience(int seconds) {
    return interrupts_have_come() ? INTERRUPTED_SECONDS : seconds;
}

static void clear(struct reply *reply) {
    free(reply->text);
    *reply = (struct reply){0};
}

static void hang_up(int *connection) {
    if (*connection >= 0)
        close(*connection);
    *connection = -1;
}

static void disconnect(struct lease *lease) {
    hang_up(&lease->connection);
    clear(&lease->awaited);
    lease->awaits = LEASE_AWAITS_NOTHING;
}

static bool is_alive(const struct lease *lease) {
    struct target found;
    struct problem ignored;
    return process_find(lease->target.pid, &found, &ignored);
}

// A failure shows when the reply is read.
static void send_request(int connection, const char *request) {
    exchange_send(connection, request, strlen(request));
}

static void renew(struct lease *lease) {
    lease->asked = now();
    if (lease->connection < 0 && (lease->connection = remote_connect(&lease->target)) < 0)
        return;
    send_request(lease->connection, lease->kind == LEASE_SOLE ? CHANNEL_SOLE_LEASE "\n" : CHANNEL_LEASE "\n");
    lease->awaits = LEASE_AWAITS_RENEWAL;
}

void lease_open(struct lease *lease, const struct target *target, enum lease_kind kind) {
    *lease = (struct lease){.target = *target, .kind = kind, .connection = -1, .follower = -1, .tended = now()};
    renew(lease);
}

static void plan_checkpoint(struct lease *lease, size_t last_size) {
    uint64_t gap = PERIOD * last_size / CHECKPOINT_BYTES_PER_PERIOD;
    lease->next_checkpoint = now() + (gap > PERIOD ? gap : PERIOD);
}

void lease_follow(struct lease *lease) {
    if ((lease->follower = remote_connect(&lease->target)) >= 0)
        send_request(lease->follower, CHANNEL_FOLLOW "\n");
    lease->tended = now();
    plan_checkpoint(lease, 0);
}

static void take_awaited(struct lease *lease) {
    if (lease->awaits == LEASE_AWAITS_CHECKPOINT) {
        plan_checkpoint(lease, lease->awaited.size);
        lease->is_over |= lease->awaited.status == CHANNEL_IDLE;
    }
    if (lease->awaits == LEASE_AWAITS_CHECKPOINT && lease->awaited.status == CHANNEL_DONE) {
        clear(&lease->checkpoint);
        lease->checkpoint = lease->awaited;
        lease->awaited.text = NULL;
    }
    if (!lease->awaited.status)
        disconnect(lease);
    clear(&lease->awaited);
    lease->awaits = LEASE_AWAITS_NOTHING;
}

static bool can_be_read(int connection) {
    return poll(&(struct pollfd){.fd = connection, .events = POLLIN}, 1, 0) > 0;
}

static void await_last_profile(struct lease *lease) {
    if (lease->follower < 0)
        return;
    exchange_await(lease->follower, -1, patience(PROFILE_SECONDS), &lease->last);
    hang_up(&lease->follower);
    lease->is_over = true;
}

// The agent closes a lease that has lapsed. Profiling may go on all the same, for another command.
static void notice_lapse(struct lease *lease) {
    lease->lapsed |= now() - lease->tended > CHANNEL_LEASE_SECONDS * UNITS_SECOND;
    lease->tended = now();
    if (!lease->awaits && can_be_read(lease->connection))
        disconnect(lease);
}

static void ask_what_is_due(struct lease *lease) {
    if (lease->connection >= 0 && lease->kind == LEASE_SHARED && now() >= lease->next_checkpoint) {
        lease->asked = now();
        lease->awaits = LEASE_AWAITS_CHECKPOINT;
        send_request(lease->connection, CHANNEL_BRIEF_PROFILE "\n");
    } else if (now() - lease->asked >= PERIOD) {
        renew(lease);
    }
}

void lease_tend(struct lease *lease) {
    if (lease->is_over)
        return;
    notice_lapse(lease);
    bool alive = is_alive(lease);
    if (can_be_read(lease->follower))
        await_last_profile(lease);
    lease->is_over |= !alive;
    if (!lease->awaits && !lease->is_over)
        ask_what_is_due(lease);
    // The rest of a reply that has begun follows at once, so it is not left for the next call.
    while (lease->awaits && poll(&(struct pollfd){.fd = lease->connection, .events = POLLIN}, 1, 10) > 0) {
        if (exchange_receive(lease->connection, &lease->awaited) || errno != EAGAIN)
            take_awaited(lease);
    }
}

// The agent answers nothing else while it sends the last profile, so that has to be watched for too.
static bool await_reply(struct lease *lease, int seconds, struct reply *reply, struct problem *problem) {
    bool whole = exchange_await(lease->connection, lease->follower, patience(seconds), reply);
    if (whole && reply->status)
        return true;
    int cause = whole || errno == EAGAIN ? ECONNRESET : errno;
    if (cause == ECONNRESET)
        await_last_profile(lease);
    clear(reply);
    disconnect(lease);
    return problem_set(problem, "process %d did not answer: %s", lease->target.pid, exchange_failure(cause));
}

bool lease_confirm(struct lease *lease, struct problem *problem) {
    if (lease->connection < 0)
        return problem_set(problem, "the agent in process %d cannot be reached", lease->target.pid);
    if (!lease->awaits)
        return true;
    bool is_renewal = lease->awaits == LEASE_AWAITS_RENEWAL;
    if (!await_reply(lease, is_renewal ? REMOTE_PATIENCE_SECONDS : PROFILE_SECONDS, &lease->awaited, problem))
        return false;
    bool confirmed = !is_renewal || remote_accepts(&lease->target, &lease->awaited, problem);
    if (!confirmed && lease->awaited.status == CHANNEL_REFUSED)
        problem_set(
            problem,
            "process %d holds the agent of an earlier jtally, which cannot serve this command. Restart the JVM, "
            "or use `jtally attach PID data=FILE` and `jtally stop PID`",
            lease->target.pid);
    take_awaited(lease);
    return confirmed;
}

static bool ask(struct lease *lease, const char *request, int seconds, struct reply *reply, struct problem *problem) {
    *reply = (struct reply){0};
    if (lease->is_over)
        return problem_set(problem, "profiling has ended in process %d", lease->target.pid);
    notice_lapse(lease);
    if (lease->connection < 0)
        renew(lease);
    if (!lease_confirm(lease, problem))
        return false;
    lease->asked = now();
    send_request(lease->connection, request);
    return await_reply(lease, seconds, reply, problem) && remote_accepts(&lease->target, reply, problem);
}

struct snapshot *lease_profile(struct lease *lease, enum channel_status *status, struct problem *problem) {
    struct reply reply;
    bool given = ask(lease, CHANNEL_PROFILE "\n", PROFILE_SECONDS, &reply, problem);
    *status = reply.status;
    if (reply.status == CHANNEL_EXITING || (!given && can_be_read(lease->follower)))
        await_last_profile(lease);
    if (!given)
        return NULL;
    plan_checkpoint(lease, reply.size);
    clear(&lease->checkpoint);
    struct snapshot *totals = profile_parse(reply.text, reply.size, problem);
    free(reply.text);
    return totals;
}

struct snapshot *lease_salvage(const struct lease *lease) {
    struct problem ignored;
    if (lease->last.status == CHANNEL_DONE)
        return profile_parse(lease->last.text, lease->last.size, &ignored);
    const struct reply *latest = &lease->checkpoint;
    struct snapshot *checkpoint = latest->text ? profile_parse(latest->text, latest->size, &ignored) : NULL;
    if (checkpoint)
        checkpoint->facts.reason = dump_reason_name(DUMP_PERIODIC);
    return checkpoint;
}

bool lease_end(struct lease *lease, const char *request, struct reply *reply, struct problem *problem) {
    // Or else the stop would send the last profile there.
    hang_up(&lease->follower);
    bool confirmed = ask(lease, request, REMOTE_PATIENCE_SECONDS, reply, problem) || lease->is_over;
    disconnect(lease);
    lease->is_over = true;
    return confirmed || reply->status == CHANNEL_EXITING || !process_is_hotspot(lease->target.pid);
}

void lease_free(struct lease *lease) {
    hang_up(&lease->follower);
    disconnect(lease);
    clear(&lease->checkpoint);
    clear(&lease->last);
}
