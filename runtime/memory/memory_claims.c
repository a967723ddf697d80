#include "runtime/memory/memory_claims.h"

#include <string.h>

static uint64_t take(uint64_t *from, uint64_t wanted) {
    uint64_t taken = wanted < *from ? wanted : *from;
    *from -= taken;
    return taken;
}

void memory_claims_settle(const struct mapping_totals *mappings, const struct memory_claims *claims,
                          uint64_t resident[MEMORY_PARTS]) {
    memcpy(resident, mappings->resident, sizeof mappings->resident);
    uint64_t arenas = resident[PART_MALLOC_USED], *used = &resident[PART_MALLOC_USED];
    uint64_t *rest = &resident[PART_UNEXPLAINED];
    // Free blocks are the likelier ones to have been given back to Linux.
    *used = take(&arenas, claims->malloc.used);
    resident[PART_MALLOC_FREE] = take(&arenas, claims->malloc.free);
    *rest += arenas;
    // The claims that are surest to be resident come first.
    resident[PART_GC_TABLES] = take(rest, claims->card_tables);
    resident[PART_METASPACE] = take(rest, claims->metaspace);
    resident[PART_GC_TABLES] += take(rest, claims->mark_bitmaps);
    // A direct buffer is zeroed, so it is resident. Other large blocks may never have been touched.
    resident[PART_DIRECT] = take(rest, claims->direct < claims->malloc.mapped ? claims->direct : claims->malloc.mapped);
    uint64_t other_blocks = claims->malloc.mapped - resident[PART_DIRECT];
    resident[PART_DIRECT] += take(used, claims->direct - resident[PART_DIRECT]);
    resident[PART_DIRECT] += take(rest, claims->direct - resident[PART_DIRECT]); // from another allocator
    *used += take(rest, other_blocks);
}
