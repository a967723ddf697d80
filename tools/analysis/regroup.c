#include "tools/analysis/regroup.h"

#include "runtime/base/tables.h"
#include "tools/base/cli.h"

#include <stdlib.h>

struct regrouper {
    struct snapshot *result;
    struct work_part *passing; // the lines whose allocation shows that they only pass the call on
    struct place *frames;      // room to turn a table's stack round
    char label[PACKAGES_LABEL_SIZE];
};

static bool charge_to_library(struct regrouper *regrouper, const struct call_path *path, struct row_key *key) {
    // Only an allocation has the call as the line spells it, which is the surest sign.
    struct place location = snapshot_location(path->key);
    const struct work_part *passing = path->row ? NULL : regrouper->passing;
    while (passing && row_key_compare_places(passing->name, location) != 0)
        passing = passing->hh.next;
    if (!(passing && library_work_frame(path).method) && !library_work_is_passed_on(path))
        return false;
    library_work_label(path, regrouper->label);
    key->caller = (struct place){.method = regrouper->label};
    key->via = NULL;
    return true;
}

static void regroup_path(const struct call_path *path, void *context) {
    struct regrouper *regrouper = context;
    struct row row = *path->row;
    row.totals = path->totals;
    row.variance = path->figures[MEASURED_BYTES].variance;
    row.histogram = NULL;
    // Samples say which library it was, so its part is an estimate even where the line's total is exact.
    if (charge_to_library(regrouper, path, &row.key)) {
        if (!row.key.estimated)
            row.variance = (double)row.totals.bytes * (double)(regrouper->result->facts.stack_interval + 1);
        row.key.estimated = true;
        row.key.divided = false;
    }
    cli_need_memory(snapshot_add_row(regrouper->result, &row));
}

static bool regroup_table_row(struct table_key *key, void *context) {
    struct regrouper *regrouper = context;
    for (size_t i = 0; i < key->depth; i++)
        regrouper->frames[i] = key->frames[key->depth - 1 - i];
    struct call_path path = {.key = &key->row, .frames = regrouper->frames, .depth = key->depth};
    charge_to_library(regrouper, &path, &key->row);
    return !key->end_us;
}

static void look_for_any(const struct call_path *path, void *found) {
    *(bool *)found = *(bool *)found || library_work_is_passed_on(path);
}

struct snapshot *regroup_by_library(const struct snapshot *snapshot, const struct line_works *allocation) {
    bool found = false;
    for (const struct measure_table *table = measured_next_table(snapshot, NULL); table && !found;
         table = measured_next_table(snapshot, table))
        call_paths_walk_table(snapshot, table, look_for_any, &found);
    if (!found)
        return NULL;
    struct regrouper regrouper = {snapshot_new(), .frames = calloc(CALL_PATHS_MAX_DEPTH, sizeof *regrouper.frames)};
    cli_need_memory(regrouper.result && regrouper.frames && snapshot_copy_header(regrouper.result, snapshot));
    for (const struct line_work *work = allocation->lines; work; work = work->hh.next)
        if (work->passed_on > work->totals.bytes)
            line_work_add_part(&regrouper.passing, work->location, work->totals);
    call_paths_walk(snapshot, regroup_path, &regrouper);
    cli_need_memory(snapshot_copy_tables(regrouper.result, snapshot, NULL, regroup_table_row, &regrouper));
    TABLE_FREE(regrouper.passing);
    free(regrouper.frames);
    return regrouper.result;
}
