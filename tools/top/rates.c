#include "tools/top/rates.h"

#include "runtime/base/tables.h"
#include "tools/base/cli.h"

struct order {
    enum rates_column column;
    bool reversed;
};

static int compare_text(const char *a, const char *b) {
    return a == b ? 0 : strcmp(a ? a : "", b ? b : "");
}

static int compare_names(const void *first, const void *second) {
    const struct rate *a = first;
    const struct rate *b = second;
    int order = compare_text(a->location.method, b->location.method);
    if (!order)
        order = TABLE_ORDER(a->location.line, b->location.line);
    return order ? order : compare_text(a->type, b->type);
}

static int compare_figures(const struct rate *a, const struct rate *b, enum rates_column column) {
    return TABLE_ORDER(b->figures[column], a->figures[column]);
}

// Idle rows tie on their rates, and then the larger total leads.
static int compare_rows(const void *a, const void *b, void *context) {
    const struct order *wanted = context;
    int order = wanted->column == RATES_NAME ? compare_names(a, b) : compare_figures(a, b, wanted->column);
    if (!order)
        order = compare_figures(a, b, RATES_BYTES);
    if (!order)
        order = compare_names(a, b);
    return wanted->reversed ? -order : order;
}

static void add_figures(struct rate *sum, const struct rate *more) {
    for (int column = 0; column < RATES_NAME; column++)
        sum->figures[column] += more->figures[column];
}

static double per_second(uint64_t now, uint64_t before, uint64_t ms) {
    return now > before && ms ? (double)(now - before) * 1000 / (double)ms : 0;
}

static struct rate rate_of(const struct row *row, const struct row *earlier, uint64_t ms, enum rates_view view) {
    struct totals before = earlier ? earlier->totals : (struct totals){0};
    return (struct rate){
        .location = view == RATES_BY_TYPE ? (struct place){0} : snapshot_location(&row->key),
        .type = view == RATES_BY_LOCATION ? NULL : row->key.type,
        .figures = {[RATES_BYTE_RATE] = per_second(row->totals.bytes, before.bytes, ms),
                    [RATES_OBJECT_RATE] = per_second(row->totals.objects, before.objects, ms),
                    [RATES_BYTES] = (double)row->totals.bytes,
                    [RATES_OBJECTS] = (double)row->totals.objects},
    };
}

struct rates rates_between(const struct snapshot *earlier, const struct snapshot *later, enum rates_view view) {
    if (earlier &&
        (earlier->facts.start_ms != later->facts.start_ms || earlier->facts.duration_ms > later->facts.duration_ms))
        earlier = NULL;
    uint64_t ms = later->facts.duration_ms - (earlier ? earlier->facts.duration_ms : 0);
    struct rates rates = {.rows = calloc(HASH_COUNT(later->rows) + 1, sizeof(struct rate))};
    cli_need_memory(rates.rows);
    size_t count = 0;
    for (const struct row *row = later->rows; row; row = row->hh.next)
        rates.rows[count++] = rate_of(row, earlier ? snapshot_find(earlier, &row->key) : NULL, ms, view);
    qsort(rates.rows, count, sizeof(struct rate), compare_names);
    for (size_t i = 0; i < count; i++) {
        add_figures(&rates.sum, &rates.rows[i]);
        if (rates.count && compare_names(&rates.rows[rates.count - 1], &rates.rows[i]) == 0)
            add_figures(&rates.rows[rates.count - 1], &rates.rows[i]);
        else
            rates.rows[rates.count++] = rates.rows[i];
    }
    return rates;
}

void rates_sort(struct rates *rates, enum rates_column column, bool reversed) {
    qsort_r(rates->rows, rates->count, sizeof(struct rate), compare_rows, &(struct order){column, reversed});
}
