#include "tools/analysis/ranking.h"

#include "runtime/base/tables.h"
#include "tools/base/cli.h"

struct ranker {
    struct measured measured;
    enum ranking_view view;
    struct ranked *items;
    size_t rows_seen;
};

static struct ranked *item_for(const struct ranker *ranker, struct ranked **items, struct place name) {
    struct ranked *item;
    HASH_FIND(hh, *items, &name, SNAPSHOT_PLACE_BYTES, item);
    if (!item && (item = calloc(1, sizeof *item + ranker->measured.table->measure_count * sizeof *item->figures))) {
        item->name = name;
        TABLE_ADD(*items, &item->name, SNAPSHOT_PLACE_BYTES, item);
    }
    cli_need_memory(item);
    return item;
}

static void add_figures(const struct ranker *ranker, struct ranked *item, const struct table_row *row,
                        bool has_whole_lines) {
    const struct measure_table *table = ranker->measured.table;
    for (size_t i = 0; i < table->measure_count; i++)
        measure_add(&item->figures[i],
                    has_whole_lines ? measured_in_line((struct measured){table, i}, row) : row->figures[i]);
    item->rank = item->figures[ranker->measured.index].value;
    cli_need_memory(distribution_add_all(&item->distribution, &row->distribution, NULL));
}

// A method that recurs on a stack counts once towards its total.
static void add_stack(struct ranker *ranker, const struct table_row *row) {
    const struct place short_stack[] = {row->key.row.site, row->key.row.caller};
    const struct place *frames = row->key.depth ? row->key.frames : short_stack;
    size_t depth = row->key.depth ? row->key.depth : row->key.row.caller.method ? 2 : 1;
    ranker->rows_seen++;
    for (size_t i = 0; i < depth; i++) {
        struct place name = {frames[i].method, ranker->view == RANKING_BY_LINE ? frames[i].line : 0};
        struct ranked *item = item_for(ranker, &ranker->items, name);
        if (i == 0)
            add_figures(ranker, item, row, false);
        if (item->last_row != ranker->rows_seen)
            item->total = snapshot_sum(item->total, row->figures[ranker->measured.index].value);
        item->last_row = ranker->rows_seen;
    }
}

static void add_row(const struct table_row *row, void *context) {
    struct ranker *ranker = context;
    const struct row_key *key = &row->key.row;
    if (ranker->view == RANKING_BY_METHOD || ranker->view == RANKING_BY_LINE) {
        add_stack(ranker, row);
        return;
    }
    const struct place names[] = {[RANKING_BY_LOCATION] = snapshot_location(key),
                                  [RANKING_BY_TYPE] = {key->type, 0},
                                  [RANKING_BY_THREAD] = {key->thread, 0},
                                  [RANKING_BY_PROCESS] = {key->process, 0}};
    if (!names[ranker->view].method)
        return;
    struct ranked *item = item_for(ranker, &ranker->items, names[ranker->view]);
    add_figures(ranker, item, row, ranker->view != RANKING_BY_TYPE);
    if (ranker->view == RANKING_BY_LOCATION && key->type)
        add_figures(ranker, item_for(ranker, &item->parts, names[RANKING_BY_TYPE]), row, false);
}

static int compare_ranked(const struct ranked *a, const struct ranked *b) {
    int order = TABLE_ORDER(b->rank, a->rank);
    order = order ? order : TABLE_ORDER(b->total, a->total);
    return order ? order : row_key_compare_places(a->name, b->name);
}

static void sort(struct ranked **items) {
    HASH_SORT(*items, compare_ranked);
    for (struct ranked *item = *items; item; item = item->hh.next)
        sort(&item->parts);
}

struct ranked *ranking_of(const struct snapshot *snapshot, struct measured measured, enum ranking_view view) {
    struct ranker ranker = {.measured = measured, .view = view};
    measured_walk_rows(snapshot, measured.table, add_row, &ranker);
    sort(&ranker.items);
    return ranker.items;
}

void ranking_free(struct ranked *ranking) {
    for (struct ranked *item = ranking; item; item = item->hh.next) {
        ranking_free(item->parts);
        free(item->distribution.buckets);
    }
    TABLE_FREE(ranking);
}
