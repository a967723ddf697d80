// A selection may hold bytes that no sample showed, when samples decide which rows there are.
#ifndef JTALLY_TOOLS_ANALYSIS_UNSAMPLED_H
#define JTALLY_TOOLS_ANALYSIS_UNSAMPLED_H

#include "runtime/model/snapshot.h"

// Adds a blind spot for them to `kept`, which is the selection from `whole`. `may_hide` accepts the rows that were left
// out for no better reason than a sample's type or place.
void unsampled_add_blind_spot(struct snapshot *kept, const struct snapshot *whole,
                              bool (*may_hide)(const struct row *row, void *context), void *context);

#endif
