#include "tools/top/rates.h"

#include "runtime/base/tables.h"
#include "runtime/model/grouping.h"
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
        order = compare_figures(a, b, RATES_FIRST_TOTAL);
    if (!order)
        order = compare_names(a, b);
    return wanted->reversed ? -order : order;
}

static void add_figures(struct rate *sum, const struct rate *more) {
    for (int column = 0; column < RATES_NAME; column++)
        sum->figures[column] += more->figures[column];
    sum->estimated |= more->estimated;
}

struct rate_reader {
    const struct rates_request *request;
    struct pattern *pattern; // NULL if the filter is no pattern
    struct rates *rates;
    size_t positions[2]; // of the measures among a row's figures
    bool is_earlier;
};

static bool matches(const struct rate_reader *reader, const char *name) {
    return name &&
           (strstr(name, reader->request->filter) || (reader->pattern && pattern_search(reader->pattern, name)));
}

static bool passes_filter(const struct rate_reader *reader, struct place location, const char *type) {
    if (matches(reader, location.method) || matches(reader, type))
        return true;
    char *with_line;
    cli_need_memory(asprintf(&with_line, "%s%s", location.method,
                             grouping_suffix((struct label){.line = location.line}).text) >= 0);
    bool matched = matches(reader, with_line);
    free(with_line);
    return matched;
}

// Until the rows are joined, a rate is the amount that the row adds to the difference between the snapshots.
static void add_row(const struct table_row *row, void *context) {
    const struct rate_reader *reader = context;
    enum rates_view view = reader->request->view;
    struct place location = snapshot_location(&row->key.row);
    if (!passes_filter(reader, location, row->key.row.type))
        return;
    struct rate *rate = &reader->rates->rows[reader->rates->count++];
    rate->location = view == RATES_BY_TYPE ? (struct place){0} : location;
    rate->estimated = row->key.row.estimated && !(row->key.row.divided && view == RATES_BY_LOCATION);
    rate->type = view == RATES_BY_LOCATION ? NULL : row->key.row.type;
    for (size_t i = 0; i < 2 && reader->rates->measures[i]; i++) {
        double value = (double)row->figures[reader->positions[i]].value;
        rate->figures[RATES_FIRST_RATE + i] = reader->is_earlier ? -value : value;
        rate->figures[RATES_FIRST_TOTAL + i] = reader->is_earlier ? 0 : value;
    }
}

static void read_rows(struct rate_reader *reader, const struct snapshot *snapshot, struct measured measured) {
    struct measured first = measured.table->paired ? measured_main(measured.table) : measured;
    struct measured second = measured_partner(first);
    reader->positions[0] = first.index;
    reader->positions[1] = second.index;
    reader->rates->measures[0] = &first.table->measures[first.index];
    reader->rates->measures[1] = second.table ? &second.table->measures[second.index] : NULL;
    measured_walk_rows(snapshot, measured.table, add_row, reader);
}

static void join_rows(struct rates *rates) {
    size_t count = rates->count;
    qsort(rates->rows, count, sizeof(struct rate), compare_names);
    rates->count = 0;
    for (size_t i = 0; i < count; i++) {
        if (rates->count && compare_names(&rates->rows[rates->count - 1], &rates->rows[i]) == 0)
            add_figures(&rates->rows[rates->count - 1], &rates->rows[i]);
        else
            rates->rows[rates->count++] = rates->rows[i];
    }
}

// Only a gauge can fall. A counter seems to when its rows are renamed or folded.
static void turn_into_rates(struct rates *rates, uint64_t ms) {
    for (struct rate *rate = rates->rows; rate < rates->rows + rates->count; rate++) {
        for (size_t i = 0; i < 2 && rates->measures[i]; i++) {
            double *change = &rate->figures[RATES_FIRST_RATE + i];
            *change =
                ms && (*change > 0 || rates->measures[i]->kind == MEASURE_GAUGE) ? *change * 1000 / (double)ms : 0;
        }
        add_figures(&rates->sum, rate);
    }
}

struct rates rates_between(const struct snapshot *earlier, const struct snapshot *later,
                           const struct rates_request *request) {
    if (earlier &&
        (earlier->facts.start_ms != later->facts.start_ms || earlier->facts.duration_ms > later->facts.duration_ms))
        earlier = NULL;
    struct measured before = earlier ? measured_same(earlier, request->measured) : (struct measured){0};
    size_t room = measured_row_count(later, request->measured.table) +
                  (before.table ? measured_row_count(earlier, before.table) : 0);
    struct rates rates = {.rows = calloc(room + 1, sizeof(struct rate))};
    cli_need_memory(rates.rows);
    struct problem ignored;
    struct rate_reader reader = {request, pattern_compile(request->filter, &ignored), &rates, {0}, true};
    if (before.table)
        read_rows(&reader, earlier, before);
    reader.is_earlier = false;
    read_rows(&reader, later, request->measured);
    pattern_free(reader.pattern);
    join_rows(&rates);
    turn_into_rates(&rates, later->facts.duration_ms - (earlier ? earlier->facts.duration_ms : 0));
    return rates;
}

const struct measure *rates_measure(const struct rates *rates, enum rates_column column) {
    return rates->measures[column == RATES_SECOND_RATE || column == RATES_SECOND_TOTAL];
}

void rates_sort(struct rates *rates, enum rates_column column, bool reversed) {
    qsort_r(rates->rows, rates->count, sizeof(struct rate), compare_rows, &(struct order){column, reversed});
}
