#include "tools/analysis/unsampled.h"

#include "runtime/model/blind_spots.h"
#include "runtime/model/metered.h"
#include "runtime/sampling/samples.h"
#include "tools/base/cli.h"

void unsampled_add_blind_spot(struct snapshot *kept, const struct snapshot *whole,
                              bool (*may_hide)(const struct row *row, void *context), void *context) {
    if (whole->facts.count == COUNT_OBJECTS)
        return;
    uint64_t undivided = 0, sampled = 0, unseen = SAMPLES_UNSEEN_INTERVALS * whole->facts.stack_interval;
    for (const struct row *row = whole->rows; row; row = row->hh.next) {
        uint64_t *sum = row_is_metered(&row->key) ? &undivided : row->key.estimated ? &sampled : NULL;
        if (sum && may_hide(row, context))
            *sum = snapshot_sum(*sum, row->totals.bytes);
    }
    // A text report does not give the interval.
    struct blind_spot spot = {.place = BLIND_UNSAMPLED,
                              .bytes = snapshot_sum(undivided, unseen && unseen < sampled ? unseen : sampled)};
    spot.thread_bytes = spot.bytes;
    if (!spot.bytes)
        return;
    cli_need_memory(blind_spots_add(kept, &spot));
    spot.place = BLIND_ALL_CODE;
    cli_need_memory(blind_spots_add(kept, &spot));
}
