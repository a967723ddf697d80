#include "tools/export/html/page_waiting.h"

#include "runtime/base/interned.h"
#include "tools/analysis/wait_lines.h"
#include "tools/base/cli.h"

// On a crowded machine the work mostly waits too, but for a processor, and no finding blames a line for that.
bool page_waiting_leads(const struct findings *findings) {
    struct wait_lines waits = wait_lines_of(findings->snapshot);
    bool is_blamed = false;
    for (size_t i = 0; i < findings->count; i++)
        is_blamed |= findings->items[i].cause != NULL;
    return is_blamed && wait_lines_mostly_wait(&waits);
}

static void put_split(struct json_writer *json, const char *key, const struct call_split *split) {
    json_writer_open(json, key, '{');
    json_writer_decimal(json, "time", split->time, 0);
    json_writer_open(json, "parts", '[');
    for (size_t part = 0; part < CALL_PARTS; part++) {
        json_writer_open(json, NULL, '[');
        json_writer_text(json, NULL, operations_part_type(part));
        json_writer_decimal(json, NULL, split->parts[part], 0);
        json_writer_close(json, ']');
    }
    json_writer_close(json, ']');
    json_writer_close(json, '}');
}

void page_waiting_put_times(struct json_writer *json, const struct snapshot *snapshot) {
    const struct measure_table *table = snapshot_table(snapshot, OPERATION_TIMES_TABLE);
    struct interned *written = NULL;
    json_writer_open(json, "operation_times", '[');
    for (const struct table_row *row = table ? table->rows : NULL; row; row = row->hh.next) {
        const char *name = row->key.row.site.method;
        struct latency latency;
        if (interned_find(written, name))
            continue;
        cli_need_memory(interned_add(&written, name) && operations_latency(snapshot, name, &latency));
        if (latency.calls == 0)
            continue;
        json_writer_open(json, NULL, '{');
        json_writer_text(json, "name", name);
        put_split(json, "mean", &latency.of[LATENCY_MEAN]);
        put_split(json, "median", &latency.of[LATENCY_MEDIAN]);
        put_split(json, "p99", &latency.of[LATENCY_P99]);
        put_split(json, "slowest", &latency.of[LATENCY_SLOWEST]);
        json_writer_close(json, '}');
    }
    json_writer_close(json, ']');
    interned_free(&written);
}
