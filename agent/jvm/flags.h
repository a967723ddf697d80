// Changes the JVM's -XX flags until the next stop.
#ifndef JTALLY_AGENT_JVM_FLAGS_H
#define JTALLY_AGENT_JVM_FLAGS_H

#include "agent/base/undo.h"

#include <stddef.h>
#include <stdint.h>

// Static, with the first two fields set.
struct flag_change {
    const char *name;
    bool (*is_still_needed)(void); // may be NULL
    void *_Atomic storage;         // NULL unless the flag is changed
    size_t size;
    int32_t original, ours;
    struct undo_entry entry;
};

// `storage` is from hotspot_flag. Both do nothing if that is NULL, or if the flag is still changed.
void flags_set(struct flag_change *change, bool *storage, bool value);
void flags_scale(struct flag_change *change, int32_t *storage, int32_t percent);

#endif
