// The live set as a table of a snapshot. docs/leaks.md describes its measures.
#ifndef JTALLY_RUNTIME_SURVIVAL_SURVIVAL_TABLE_H
#define JTALLY_RUNTIME_SURVIVAL_SURVIVAL_TABLE_H

#include "runtime/survival/live_set.h"

#define SURVIVAL_TABLE "survival"
// Growing bytes that the objects of another line hold. That line is the last of the row's frames.
#define SURVIVAL_OWNERS_TABLE "owners"
#define SURVIVAL_SMALL "<small sites>"
#define SURVIVAL_GROWTH_SECONDS 3600 // growth is in bytes an hour, so that a slow leak does not round to nothing

enum survival_measure {
    SURVIVAL_LIVE,
    SURVIVAL_LIVE_OBJECTS,
    SURVIVAL_SURVIVED,
    SURVIVAL_COPIED,
    SURVIVAL_UNCOLLECTED,
    SURVIVAL_LEAKING,
    SURVIVAL_UNSETTLED,
    SURVIVAL_GROWTH,
    SURVIVAL_SLOWING,
    SURVIVAL_BOUNDED,
    SURVIVAL_BACKLOG,
    SURVIVAL_SOFT,
    SURVIVAL_MEASURES,
};

enum survival_fact {
    SURVIVAL_COLLECTIONS,
    SURVIVAL_WHOLE_COLLECTIONS,
    SURVIVAL_LIVE_AT,
    SURVIVAL_HEAP_USED,
    SURVIVAL_HEAP_LIMIT,
    SURVIVAL_FOLLOWED,
    SURVIVAL_FACTS,
};

extern const struct measure survival_measures[SURVIVAL_MEASURES];
extern const struct measure survival_facts[SURVIVAL_FACTS];

struct survival_setting {
    uint64_t origin_us; // the wall clock at the live set's second 0
    uint64_t heap_limit;
    uint64_t refused; // objects that were taken but found no room
};

// The snapshot must hold its counts already. False when memory runs out.
bool survival_table_fill(const struct live_set *live_set, const struct survival_setting *setting,
                         struct snapshot *into);

#endif
