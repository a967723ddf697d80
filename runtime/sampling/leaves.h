// Makes a sampled stack start at the site that its allocation was counted under.
//
// The two differ for what is counted at a call: a box, a copy, a clone or an object made by reflection. Its site has no
// line, the JVM shows native or internal frames above it, and code from C2 may not show the site at all.
#ifndef JTALLY_RUNTIME_SAMPLING_LEAVES_H
#define JTALLY_RUNTIME_SAMPLING_LEAVES_H

#include "runtime/model/snapshot.h"

struct leaves;

// Learns the sites of a snapshot, which must outlive the result. NULL when memory runs out.
struct leaves *leaves_new(const struct snapshot *snapshot);
void leaves_free(struct leaves *leaves);

// The stack is frames[1] to frames[depth], and `caller` is the index of its nearest frame outside library code, if it
// is in that range. Returns the index at which the stack now starts, which may be 0.
size_t leaves_fit(const struct leaves *leaves, const char *type, struct place *frames, size_t depth, size_t caller);

static inline bool leaves_is_counted_at_call(const struct row_key *key) {
    return key->library && key->site.line == 0;
}

#endif
