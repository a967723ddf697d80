#include "agent/control/leases.h"

#include "agent/control/lifecycle.h"
#include "runtime/base/channel.h"
#include "runtime/base/clock.h"
#include "runtime/base/units.h"

#include <stdlib.h>

// A stop fails when the heap is full, and each attempt then costs the program a collection.
#define RETRY_PERIOD (10 * UNITS_SECOND)

static struct granted_lease {
    int connection;
    bool sole;
    bool attached; // it started the latest stretch of profiling
} leases[CHANNEL_MAX_LEASES];
static size_t count;

static bool sole_lease_ended;
static bool may_be_unneeded; // a lease has ended since the last look
static uint64_t next_attempt;

static struct granted_lease *find(int connection) {
    for (size_t i = 0; i < count; i++) {
        if (leases[i].connection == connection)
            return &leases[i];
    }
    return NULL;
}

bool leases_include(int connection) {
    return find(connection) != NULL;
}

bool leases_grant(int connection, bool sole, struct problem *problem) {
    if (find(connection))
        return true;
    if (count == CHANNEL_MAX_LEASES)
        return problem_set(problem, "%d commands are recording it already, which is the limit", CHANNEL_MAX_LEASES);
    leases[count++] = (struct granted_lease){.connection = connection, .sole = sole};
    return true;
}

void leases_note_attach(int connection) {
    for (size_t i = 0; i < count; i++)
        leases[i].attached = leases[i].connection == connection;
    sole_lease_ended = false;
    next_attempt = 0;
    lifecycle_mark_leased();
}

void leases_end(int connection) {
    struct granted_lease *lease = find(connection);
    if (!lease)
        return;
    sole_lease_ended |= lease->sole && lease->attached;
    may_be_unneeded = true;
    *lease = leases[--count];
}

static bool is_unneeded(void) {
    may_be_unneeded = may_be_unneeded && (!count || sole_lease_ended) && lifecycle_is_leased();
    return may_be_unneeded;
}

bool leases_stop_unneeded(JavaVM *vm, FILE *reply, struct problem *problem) {
    if (!is_unneeded())
        return true;
    bool stopped = lifecycle_stop(vm, reply, problem);
    next_attempt = clock_ns(CLOCK_MONOTONIC) + RETRY_PERIOD;
    return stopped;
}

bool leases_clean_up(JavaVM *vm) {
    char *unread = NULL;
    size_t size;
    FILE *reply = is_unneeded() && clock_ns(CLOCK_MONOTONIC) >= next_attempt ? open_memstream(&unread, &size) : NULL;
    if (reply) {
        struct problem ignored;
        leases_stop_unneeded(vm, reply, &ignored);
        fclose(reply);
        free(unread);
    }
    return is_unneeded();
}
