// Chooses the findings for the first screen, and orders them by what is at stake.
#include "runtime/base/tables.h"
#include "tools/base/cli.h"
#include "tools/findings/base/cause.h"
#include "tools/findings/findings.h"

#include <stdlib.h>

#define LEAST_STAKE 0.01

struct contender {
    struct finding *finding;
    double stake;
};

static int most_at_stake_first(const void *left, const void *right) {
    const struct contender *a = left, *b = right;
    int order = TABLE_ORDER(a->finding->kind->tier, b->finding->kind->tier);
    order = order ? order : TABLE_ORDER(b->stake, a->stake);
    return order ? order : TABLE_ORDER(a->finding, b->finding);
}

// A remark adds little to an earlier finding for the same line.
static bool repeats_earlier(const struct contender *first, const struct contender *next) {
    for (; next->finding->kind->tier == TIER_REMARK && first < next; first++)
        if (first->finding->rank && row_key_compare_places(first->finding->location, next->finding->location) == 0)
            return true;
    return false;
}

void findings_rank(struct findings *findings) {
    struct contender *all = calloc(findings->count + 1, sizeof *all);
    cli_need_memory(all);
    for (size_t i = 0; i < findings->count; i++) {
        struct finding *each = &findings->items[i];
        all[i] = (struct contender){each, each->kind->stake ? each->kind->stake(findings, each) : each->share};
        if (each->kind->timed && cause_passes_on(findings, each->location))
            all[i].stake = 0;
    }
    qsort(all, findings->count, sizeof *all, most_at_stake_first);
    size_t rank = 0;
    for (const struct contender *next = all; next < all + findings->count; next++)
        if ((next->stake >= LEAST_STAKE || next->finding->kind->tier == TIER_GROWTH) && !repeats_earlier(all, next))
            next->finding->rank = ++rank;
    free(all);
}

const struct finding *findings_at_rank(const struct findings *findings, size_t rank) {
    for (size_t i = 0; i < findings->count; i++)
        if (findings->items[i].rank == rank)
            return &findings->items[i];
    return NULL;
}
