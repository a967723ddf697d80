// What the sampler has seen a thread wait for while it was within operations. A call reads it at both of its ends.
#ifndef JTALLY_RUNTIME_WAITING_SEEN_WAITS_H
#define JTALLY_RUNTIME_WAITING_SEEN_WAITS_H

#include "runtime/model/waiting_table.h"

#include <stdbool.h>
#include <stdint.h>

struct seen_waits {
    _Atomic bool in_operation;        // the thread writes this
    _Atomic uint64_t of[WAIT_CAUSES]; // and the sampler these
};

// By the thread's number in the registry, for the life of the process.
struct seen_waits *seen_waits_of(uint16_t number);

#endif
