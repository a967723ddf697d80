// Puts the causes that all the kinds have found into one order, and keeps the largest of each kind.
#include "runtime/base/tables.h"
#include "tools/findings/kinds/kinds.h"

#include <string.h>

enum {
    MOST_OF_A_KIND = 10
};

static int most_at_stake_first(const void *left, const void *right) {
    const struct finding *a = left, *b = right;
    int order = TABLE_ORDER(b->totals.bytes, a->totals.bytes);
    order = order ? order : row_key_compare_places(a->location, b->location);
    return order ? order : strcmp(a->kind->name, b->kind->name);
}

static size_t count_of_kind(const struct finding *items, size_t count, const struct finding_kind *kind) {
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        found += strcmp(items[i].kind->name, kind->name) == 0;
    return found;
}

void causes_rank(struct findings *findings) {
    size_t first = findings->count;
    while (first > 0 && findings->items[first - 1].kind->is_cause)
        first--;
    if (first == findings->count)
        return;
    struct finding *causes = findings->items + first;
    size_t count = findings->count - first, kept = 0;
    qsort(causes, count, sizeof *causes, most_at_stake_first);
    for (size_t i = 0; i < count; i++)
        if (count_of_kind(causes, kept, causes[i].kind) < MOST_OF_A_KIND)
            causes[kept++] = causes[i];
    findings->count = first + kept;
}
