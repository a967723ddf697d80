// Decides which frame answers for the bytes of each location, and adds up stretches of time by that frame.
//
// A location answers for itself unless `exclude` matches it. Its bytes then pass up its stacks to the first frames
// that do not match, in the proportions of the whole run. Bytes with no such frame are nobody's.
#ifndef JTALLY_TOOLS_FINDINGS_BASE_BLAME_H
#define JTALLY_TOOLS_FINDINGS_BASE_BLAME_H

#include "runtime/base/pattern.h"
#include "tools/findings/base/finding.h"

struct blame;

struct blame *blame_new(const struct snapshot *snapshot, const struct pattern *exclude);
void blame_free(struct blame *blame);

// The frame that answers for most of a location's bytes; its method is NULL if there is none.
struct place blame_main_heir(const struct blame *blame, struct place location);

// The bytes of the whole run that no frame answers for.
uint64_t blame_unclaimed(const struct blame *blame);

// The share of a location's bytes that the JIT is not known to have removed.
double blame_kept_share(const struct blame *blame, struct place location);

// A tally leaves out what the JIT removed. It is some of these calls and then blame_take_leader.
void blame_tally_rows(struct blame *blame);
void blame_tally_stretch(struct blame *blame, uint64_t start, uint64_t end);
// This share of the rows that are estimates, which no timeline holds.
void blame_tally_estimates(struct blame *blame, double share);
void blame_discount_stretch(struct blame *blame, uint64_t start, uint64_t end, double weight);

// Sets the location, totals and share of the frame with the most bytes beyond its discount, and empties the
// tally. The location's method stays NULL if there is none. Returns all the bytes that were tallied.
// With `own_lines_first`, work that has no frame of the application leads only if there is no other.
double blame_take_leader(struct blame *blame, bool own_lines_first, struct finding *leader);

// The same, for the bytes that one frame answers for.
uint64_t blame_take_bytes(struct blame *blame, struct place place);

// Gives each dominant location and burst the stack that carried most of its bytes in the whole run.
void blame_find_stacks(struct blame *blame, struct finding *findings, size_t count);

#endif
