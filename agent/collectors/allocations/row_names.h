// Turns the numbers that probes count under into the names of a row.
#ifndef JTALLY_AGENT_COLLECTORS_ALLOCATIONS_ROW_NAMES_H
#define JTALLY_AGENT_COLLECTORS_ALLOCATIONS_ROW_NAMES_H

#include "runtime/counting/counters.h"
#include "runtime/model/snapshot.h"

// The ledger's namer.
bool row_names_fill(struct counter_key key, struct snapshot *names, struct row_key *row);

#endif
