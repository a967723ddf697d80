// The --app flag: charges a stored profile to the user's own packages, through its sampled stacks.
#ifndef JTALLY_TOOLS_ANALYSIS_RECHARGE_H
#define JTALLY_TOOLS_ANALYSIS_RECHARGE_H

#include "runtime/model/snapshot.h"

// clang-format off
#define RECHARGE_FLAG(value) \
    {"app", 0, "PACKAGES", "Charge everything to this code, such as com.acme: an estimate from sampled stacks", value}
// clang-format on

// A copy in which each row's caller is the nearest frame in `packages`. Totals stay as they are, and a note and a
// warning say how much was moved by estimate. Exits if there are no stacks to go by, or no such code.
struct snapshot *recharge_to_app(const struct snapshot *snapshot, const char *packages, const char *path);

#endif
