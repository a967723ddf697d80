#include "runtime/formats/offheap_metrics.h"

#include "runtime/base/spelling.h"
#include "runtime/base/tables.h"
#include "runtime/offheap/offheap_kinds.h"

#include <inttypes.h>

struct method_holding {
    const char *method;
    uint64_t bytes;
    UT_hash_handle hh;
};

static bool add_up(const struct measure_table *table, int column, struct method_holding **all) {
    for (const struct table_row *row = table->rows; row; row = row->hh.next) {
        const char *method = snapshot_location(&row->key.row).method;
        struct method_holding *holding = NULL;
        HASH_FIND(hh, *all, method, strlen(method), holding);
        if (!holding && (holding = calloc(1, sizeof *holding))) {
            holding->method = method;
            TABLE_ADD(*all, method, strlen(method), holding);
        }
        if (!holding)
            return false;
        holding->bytes += row->figures[column].value;
    }
    return true;
}

static int by_falling_bytes(const struct method_holding *a, const struct method_holding *b) {
    return TABLE_ORDER(b->bytes, a->bytes);
}

static bool write_gauge(FILE *out, const struct measure_table *table, const struct measure *held, size_t most) {
    struct method_holding *all = NULL;
    int column = measure_table_index(table, held->name);
    bool whole = column < 0 || add_up(table, column, &all);
    HASH_SORT(all, by_falling_bytes);
    fprintf(out, "# HELP jtally_%s_bytes %s, %s.\n# TYPE jtally_%s_bytes gauge\n", held->name, held->title,
            held->sampled ? "estimated" : "exactly", held->name);
    for (const struct method_holding *holding = all; holding && most; holding = holding->hh.next, most--) {
        fprintf(out, "jtally_%s_bytes{location=", held->name);
        spell_quoted_name(out, holding->method, "");
        fprintf(out, "} %" PRIu64 "\n", holding->bytes);
    }
    TABLE_FREE(all);
    return whole;
}

bool offheap_metrics_write(FILE *out, const struct snapshot *snapshot, size_t most) {
    bool whole = true;
    for (size_t i = 0; whole && i < OFFHEAP_TABLES; i++) {
        const struct measure_table *table = snapshot_table(snapshot, offheap_measures[i][OFFHEAP_TAKEN].name);
        whole = !table || write_gauge(out, table, &offheap_measures[i][OFFHEAP_HELD], most);
    }
    return whole;
}
