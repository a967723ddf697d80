#include "tools/findings/base/survivors.h"

#include "tools/base/entries.h"
#include "tools/findings/base/blame.h"
#include "tools/findings/base/words.h"

#include <math.h>

static struct survivors *survivors_at(struct survivors **all, struct place location) {
    return ENTRY_FOR(*all, location, location, SNAPSHOT_PLACE_BYTES);
}

struct survivors *survivors_rank(const struct findings *findings, enum survival_measure by) {
    const struct measure_table *table = snapshot_table(findings->snapshot, SURVIVAL_TABLE);
    int columns[SURVIVAL_MEASURES];
    for (size_t i = 0; i < SURVIVAL_MEASURES; i++)
        columns[i] = table ? measure_table_index(table, survival_measures[i].name) : -1;
    struct survivors *all = NULL;
    for (const struct table_row *row = columns[by] >= 0 ? table->rows : NULL; row; row = row->hh.next) {
        struct place location = blame_main_heir(findings->blame, snapshot_location(&row->key.row));
        if (!location.method)
            continue;
        struct survivors *survivors = survivors_at(&all, location);
        for (size_t i = 0; i < SURVIVAL_MEASURES; i++)
            if (columns[i] >= 0)
                measure_add(&survivors->figures[i], row->figures[columns[i]]);
        if (!survivors->largest || row->figures[columns[by]].value > survivors->largest_value) {
            survivors->largest = row;
            survivors->largest_value = row->figures[columns[by]].value;
            survivors->chief_type = row->key.row.type;
        }
    }
    return survivors_sort(all, by);
}

struct survivors *survivors_sort(struct survivors *all, enum survival_measure by) {
#define BY_FALLING_MEASURE(a, b) TABLE_ORDER((b)->figures[by].value, (a)->figures[by].value)
    HASH_SORT(all, BY_FALLING_MEASURE);
    return all;
}

double survivors_total(const struct survivors *ranked, enum survival_measure measure) {
    double total = 0;
    for (; ranked; ranked = ranked->hh.next)
        total += (double)ranked->figures[measure].value;
    return total;
}

uint64_t survivors_fact(const struct findings *findings, enum survival_fact fact) {
    const struct measure_table *table = snapshot_table(findings->snapshot, SURVIVAL_TABLE);
    const struct table_fact *found = table ? measure_table_fact(table, survival_facts[fact].name) : NULL;
    return found ? found->value : 0;
}

struct finding survivors_finding(const struct survivors *survivors, const struct finding_kind *kind,
                                 struct figure bytes, double total) {
    double live = (double)survivors->figures[SURVIVAL_LIVE].value;
    double objects =
        (double)survivors->figures[SURVIVAL_LIVE_OBJECTS].value * fmin(1, (double)bytes.value / fmax(1, live));
    struct finding finding = {.kind = kind,
                              .location = survivors->location,
                              .totals = {(uint64_t)fmin(objects, (double)(UINT64_MAX / 2)), bytes.value},
                              .share = fmin(1, (double)bytes.value / fmax(1, total)),
                              .figures = {{"margin_bytes", measure_margin(bytes)}},
                              .stack = survivors->largest->key.frames,
                              .depth = survivors->largest->key.depth,
                              .estimated = true,
                              .subject = survivors->chief_type};
    memcpy(finding.other_lines, survivors->other_lines, sizeof finding.other_lines);
    return finding;
}

void survivors_say_size(FILE *out, const struct finding *finding) {
    double bytes = (double)finding->totals.bytes;
    fprintf(out, "About %s (give or take %.0f%%)", words_bytes(bytes).text,
            fmax(1, ceil(100 * (double)finding->figures[0].value / fmax(1, bytes))));
}
