// Hash tables in a command, where running out of memory ends it.
#ifndef JTALLY_TOOLS_BASE_ENTRIES_H
#define JTALLY_TOOLS_BASE_ENTRIES_H

#include "runtime/base/tables.h"
#include "tools/base/cli.h"

// The entry whose `field` starts with the same `length` bytes as `wanted`. If need be, adds one that is otherwise zero.
#define ENTRY_FOR(head, field, wanted, length)                               \
    __extension__({                                                          \
        __typeof__(head) entry_;                                             \
        HASH_FIND(hh, head, &(wanted), length, entry_);                      \
        if (!entry_ && (entry_ = calloc(1, sizeof *entry_))) {               \
            memcpy((void *)&entry_->field, (const void *)&(wanted), length); \
            TABLE_ADD(head, &entry_->field, length, entry_);                 \
        }                                                                    \
        cli_need_memory(entry_);                                             \
        entry_;                                                              \
    })

#endif
