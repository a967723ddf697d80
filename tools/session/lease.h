// The command's end of a lease (runtime/base/channel.h). It keeps one JVM's profiling going, takes checkpoints of its
// profile, and gets the last one if profiling ends first. Once it is open, the JVM needs no further descriptor for
// that.
#ifndef JTALLY_TOOLS_SESSION_LEASE_H
#define JTALLY_TOOLS_SESSION_LEASE_H

#include "runtime/model/snapshot.h"
#include "tools/jvm/remote.h"

enum lease_kind {
    LEASE_SHARED, // with checkpoints
    LEASE_SOLE,   // see CHANNEL_SOLE_LEASE; without checkpoints
};

struct lease {
    struct target target;
    enum lease_kind kind;
    int connection; // -1 while there is none
    int follower;   // the connection on which the last profile comes, or -1
    bool is_over;   // profiling or the JVM has ended
    bool lapsed;    // this command was suspended for longer than a lease lasts
    enum {
        LEASE_AWAITS_NOTHING,
        LEASE_AWAITS_RENEWAL,
        LEASE_AWAITS_CHECKPOINT,
    } awaits;
    struct reply awaited;
    struct reply checkpoint; // the latest, which is parsed only if it is needed
    struct reply last;
    uint64_t asked, tended, next_checkpoint; // on the monotonic clock
};

// Asks for the lease, and does not wait. lease_confirm does, and is false if there is none.
void lease_open(struct lease *lease, const struct target *target, enum lease_kind kind);
bool lease_confirm(struct lease *lease, struct problem *problem);

// Once the JVM is profiling: asks for its last profile, and plans the checkpoints.
void lease_follow(struct lease *lease);

// Call it many times a second. It never waits for the JVM.
void lease_tend(struct lease *lease);

// The totals so far, which make earlier checkpoints obsolete. NULL if the JVM does not give them; `status` is then its
// refusal, or 0.
struct snapshot *lease_profile(struct lease *lease, enum channel_status *status, struct problem *problem);

// The profile that the JVM sent as profiling ended, or else the latest checkpoint, or NULL.
struct snapshot *lease_salvage(const struct lease *lease);

// Ends the lease with CHANNEL_RELEASE or CHANNEL_STOP. False if the JVM lives and has not confirmed that. The reply is
// as from remote_ask, but may lack text either way.
bool lease_end(struct lease *lease, const char *request, struct reply *reply, struct problem *problem);

void lease_free(struct lease *lease);

#endif
