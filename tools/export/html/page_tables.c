#include "tools/export/html/page_tables.h"

#include "runtime/base/tables.h"
#include "runtime/base/units.h"
#include "runtime/model/operations.h"
#include "runtime/model/timeline.h"
#include "runtime/model/waiting_table.h"
#include "runtime/offheap/offheap_kinds.h"
#include "tools/analysis/call_paths.h"
#include "tools/base/cli.h"

#include <string.h>

// Stacks share their upper frames, so the page holds them as one tree.
struct page_node {
    struct page_node_key {
        unsigned parent, name, line;
    } key;
    unsigned number;
    UT_hash_handle hh;
};

struct walked_frame {
    struct place place;
    unsigned node;
};

// The sum of the paths that have one key.
struct page_row {
    struct row_key key;
    size_t number;
    bool removed;
    UT_hash_handle hh;
    struct figure figures[];
};

struct table_writer {
    struct page *page;
    const struct measure_table *table;
    bool has_stacks;
    struct page_row *rows;
    struct page_node *nodes;
    struct walked_frame *walked; // the last path, with which the next mostly starts
    size_t walked_depth;
    uint64_t origin_us; // where the page's clock starts, since 1970
    uint64_t end;       // of the last point, in nanoseconds on that clock
};

// What a table's declaration does not say. One that is not listed is shown like any other.
static const struct table_manner {
    const char *name;
    bool hidden;            // its rows are no places in the code, or serve only the findings
    bool minor;             // it explains another table, and so has no button, figure or column of its own
    const char *type_title; // what its rows have in place of a type
} manners[] = {
    {OPERATIONS_TABLE, .hidden = true},
    {OPERATION_TIMES_TABLE, .hidden = true},
    {THREAD_TIMES_TABLE, .hidden = true},
    {OFFHEAP_VERDICTS, .hidden = true},
    {WAITING_TABLE, .type_title = "Cause"},
    {IDLE_TABLE, .minor = true, .type_title = "Cause"},
    {HOLDING_TABLE, .minor = true, .type_title = "Waiting line"},
};

static struct table_manner manner_of(const struct measure_table *table) {
    for (size_t i = 0; i < sizeof manners / sizeof *manners; i++)
        if (strcmp(table->name, manners[i].name) == 0)
            return manners[i];
    return (struct table_manner){0};
}

bool page_tables_shows(const struct measure_table *table) {
    return table->measure_count && !manner_of(table).hidden;
}

static unsigned node_of(struct table_writer *writer, const struct call_path *path) {
    unsigned parent = 0;
    size_t i = 0;
    for (; i < path->depth && i < writer->walked_depth &&
           memcmp(&writer->walked[i].place, &path->frames[i], SNAPSHOT_PLACE_BYTES) == 0;
         i++)
        parent = writer->walked[i].node;
    writer->walked_depth = path->depth;
    for (; i < path->depth; i++) {
        struct page_node_key key = {parent, page_name(writer->page, path->frames[i].method)->number,
                                    path->frames[i].line};
        struct page_node *node;
        // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): the key has no padding
        HASH_FIND(hh, writer->nodes, &key, sizeof key, node);
        if (!node) {
            node = calloc(1, sizeof *node);
            cli_need_memory(node);
            *node = (struct page_node){.key = key, .number = HASH_COUNT(writer->nodes) + 1};
            TABLE_ADD(writer->nodes, &node->key, sizeof key, node);
            cli_need_memory(node);
        }
        parent = node->number;
        writer->walked[i] = (struct walked_frame){path->frames[i], parent};
    }
    return parent;
}

static struct page_row *row_of(struct table_writer *writer, const struct call_path *path) {
    struct page_row *row;
    HASH_FIND(hh, writer->rows, path->key, sizeof *path->key, row);
    if (row)
        return row;
    row = calloc(1, sizeof *row + writer->table->measure_count * sizeof *row->figures);
    cli_need_memory(row);
    memcpy(&row->key, path->key, sizeof row->key);
    row->number = HASH_COUNT(writer->rows);
    row->removed = path->row && path->row->verdict == JIT_REMOVED;
    TABLE_ADD(writer->rows, &row->key, sizeof row->key, row);
    cli_need_memory(row);
    return row;
}

// With no stacks, the page makes the paths from the rows.
static void put_path(const struct call_path *path, void *context) {
    struct table_writer *writer = context;
    struct json_writer *json = &writer->page->json;
    struct page_row *row = row_of(writer, path);
    for (size_t i = 0; i < writer->table->measure_count; i++)
        measure_add(&row->figures[i], path->figures[i]);
    if (!writer->has_stacks)
        return;
    json_writer_new_line(json);
    json_writer_open(json, NULL, '[');
    json_writer_number(json, NULL, row->number);
    json_writer_number(json, NULL, node_of(writer, path));
    page_put_figures(writer->page, NULL, writer->table, path->figures);
    json_writer_close(json, ']');
}

static void put_point(struct table_writer *writer, uint64_t start, uint64_t end, const struct row_key *key,
                      const struct figure *figures) {
    struct json_writer *json = &writer->page->json;
    json_writer_open(json, NULL, '[');
    json_writer_number(json, NULL, start);
    json_writer_number(json, NULL, end);
    page_begin_row(writer->page, key, false);
    page_put_figures(writer->page, NULL, writer->table, figures);
    json_writer_close(json, ']');
    json_writer_close(json, ']');
    writer->end = end > writer->end ? end : writer->end;
}

// Not through measured_walk_timeline, whose microseconds are too coarse for the shortest periods.
static void put_allocation_points(struct table_writer *writer, const struct timeline *timeline) {
    for (size_t i = 0; timeline && i < timeline_slice_count(timeline); i++) {
        const struct timeline_slice *slice = timeline_slice(timeline, i);
        for (const struct timeline_cell *cell = slice->cells; cell < slice->cells + slice->cell_count; cell++)
            put_point(writer, slice->start, slice->end,
                      &(struct row_key){.site = *cell->location, .thread = cell->thread->method},
                      PAGE_FIGURES_OF(cell->totals));
    }
}

static uint64_t time_on_page(const struct table_writer *writer, uint64_t us) {
    return us > writer->origin_us ? (us - writer->origin_us) * UNITS_MICROSECOND : 0;
}

static void put_numbers(struct json_writer *json, const uint64_t *numbers, size_t count) {
    json_writer_new_line(json);
    json_writer_open(json, NULL, '[');
    for (size_t i = 0; i < count; i++)
        json_writer_number(json, NULL, numbers[i]);
    json_writer_close(json, ']');
}

static void put_paths(struct table_writer *writer, const struct snapshot *snapshot) {
    struct json_writer *json = &writer->page->json;
    writer->has_stacks = measured_has_stacks(snapshot, writer->table);
    writer->walked = calloc(CALL_PATHS_MAX_DEPTH, sizeof *writer->walked);
    writer->walked_depth = 0;
    cli_need_memory(writer->walked);
    json_writer_open(json, "paths", '[');
    call_paths_walk_table(snapshot, writer->table, put_path, writer);
    json_writer_close(json, ']');
    free(writer->walked);

    json_writer_open(json, "nodes", '[');
    for (const struct page_node *node = writer->nodes; node; node = node->hh.next)
        put_numbers(json, (uint64_t[]){node->key.parent, node->key.name, node->key.line}, 3);
    json_writer_close(json, ']');
    TABLE_FREE(writer->nodes);
}

// Leaves the table's object open.
static void put_table(struct table_writer *writer, const struct snapshot *snapshot, const struct measure_table *table) {
    struct page *page = writer->page;
    writer->table = table;
    page_begin_table(page, table, snapshot->facts.objects_only);
    json_writer_optional_flag(&page->json, "mixed", measured_has_estimated_rows(snapshot, table));
    json_writer_optional_flag(&page->json, "exact_total",
                              measured_has_estimated_rows(snapshot, table) &&
                                  measured_total(snapshot, measured_main(table)).variance == 0);
    json_writer_optional_flag(&page->json, "minor", manner_of(table).minor);
    json_writer_optional_text(&page->json, "type_title", manner_of(table).type_title);
    put_paths(writer, snapshot);

    json_writer_open(&page->json, "rows", '[');
    for (const struct page_row *row = writer->rows; row; row = row->hh.next) {
        page_begin_row(page, &row->key, row->removed);
        page_put_figures(page, NULL, table, row->figures);
        json_writer_optional_flag(&page->json, NULL, row->key.divided);
        json_writer_close(&page->json, ']');
    }
    json_writer_close(&page->json, ']');
    TABLE_FREE(writer->rows);
}

static void put_points(struct table_writer *writer, const struct snapshot *snapshot) {
    struct page *page = writer->page;
    const struct measure_table *table = writer->table;
    json_writer_open(&page->json, "points", '[');
    if (table == &measured_allocation)
        put_allocation_points(writer, snapshot->timeline);
    for (const struct table_row *point = table->points; point; point = point->hh.next)
        put_point(writer, time_on_page(writer, point->key.start_us), time_on_page(writer, point->key.end_us),
                  &point->key.row, point->figures);
    json_writer_close(&page->json, ']');
}

static void put_timeline(struct json_writer *json, const struct timeline *timeline, uint64_t end) {
    json_writer_open(json, "timeline", '{');
    json_writer_number(json, "end_ns", end);
    if (timeline) {
        json_writer_text(json, "table", measured_allocation.name); // whose readings these describe
        json_writer_number(json, "period_ns", timeline_clock(timeline)->period);
        json_writer_number(json, "achieved_period_ns", timeline_achieved_period(timeline));
        json_writer_decimal(json, "merged_share", timeline_merged_share(timeline), 6);
    }
    json_writer_open(json, "peaks", '[');
    for (size_t i = 0; timeline && i < timeline_slice_count(timeline); i++) {
        const struct timeline_peak *peak = &timeline_slice(timeline, i)->peak;
        if (peak->bytes)
            put_numbers(json, (uint64_t[]){peak->start, peak->end, peak->bytes}, 3);
    }
    json_writer_close(json, ']');
    json_writer_open(json, "pauses", '[');
    for (size_t i = 0; timeline && i < timeline_pause_count(timeline); i++) {
        const struct timeline_pause *pause = timeline_pause(timeline, i);
        put_numbers(json, (uint64_t[]){pause->start, pause->end, pause->count, pause->paused, pause->longest}, 5);
    }
    json_writer_close(json, ']');
    json_writer_close(json, '}');
}

static void put_tables(struct table_writer *writer, const char *key, const struct snapshot *snapshot, bool timed) {
    struct json_writer *json = &writer->page->json;
    json_writer_open(json, key, '[');
    for (const struct measure_table *table = NULL; (table = measured_next_table(snapshot, table));) {
        if (!page_tables_shows(table))
            continue;
        put_table(writer, snapshot, table);
        if (timed)
            put_points(writer, snapshot);
        json_writer_close(json, '}');
    }
    json_writer_close(json, ']');
}

void page_tables_put_untimed(struct page *page, const char *key, const struct snapshot *snapshot) {
    put_tables(&(struct table_writer){.page = page}, key, snapshot, false);
}

void page_tables_put(struct page *page, const struct snapshot *snapshot) {
    const struct timeline *timeline = snapshot->timeline;
    struct table_writer writer = {
        .page = page,
        .origin_us = timeline ? timeline_clock(timeline)->origin / UNITS_MICROSECOND : snapshot->facts.start_ms * 1000,
        .end = timeline ? timeline_end(timeline) : 0,
    };
    put_tables(&writer, "tables", snapshot, true);
    if (writer.end)
        put_timeline(&page->json, timeline, writer.end);
}
