#include "runtime/formats/text_operations.h"

#include "runtime/base/spelling.h"
#include "runtime/model/blind_spots.h"
#include "runtime/model/operations.h"

static uint64_t figure_of(const struct measure_table *table, const struct table_row *row, const char *measure) {
    int index = measure_table_index(table, measure);
    return index < 0 ? 0 : row->figures[index].value;
}

// A call that began after an attach has no old code below it, but it may run code that could not be rewritten.
static void write_operation(FILE *out, const struct measure_table *table, const struct table_row *row,
                            bool may_lack_some) {
    uint64_t calls = figure_of(table, row, OPERATIONS_CALLS), bytes = figure_of(table, row, OPERATIONS_BYTES);
    uint64_t outermost = figure_of(table, row, OPERATIONS_OUTERMOST);
    fputs("Operation ", out);
    spell_name(out, row->key.row.site.method, "");
    fprintf(out, ": %s call%s", spell_number(calls).text, calls == 1 ? "" : "s");
    if (outermost != calls)
        fprintf(out, " (%s outermost)", spell_number(outermost).text);
    if (!outermost) {
        fputc('\n', out);
        return;
    }
    uint64_t mean = bytes / outermost + (bytes % outermost > (outermost - 1) / 2);
    // A distribution that is full has merged some of its amounts.
    const struct distribution *sizes = &row->distribution;
    const char *accuracy = may_lack_some                         ? "without the code that is listed as not counted"
                           : sizes->count >= MEASURE_MAX_BUCKETS ? "the last three are estimates"
                           : figure_of(table, row, OPERATIONS_ROUNDED) ? "the last three may be up to 1% high"
                                                                       : "exact";
    fprintf(out, " allocated %s bytes\n", spell_number(bytes).text);
    fprintf(out, "    Bytes per %scall: mean %s, median %s, 99th percentile %s, maximum %s (%s)\n",
            outermost == calls ? "" : "outermost ", spell_number(mean).text,
            spell_number(distribution_percentile(sizes, 50)).text,
            spell_number(distribution_percentile(sizes, 99)).text,
            spell_number(distribution_percentile(sizes, 100)).text, accuracy);
}

void text_write_call_split(FILE *out, struct call_split split) {
    for (const char *separator = "";; separator = ", ") {
        size_t largest = 0;
        for (size_t i = 1; i < CALL_PARTS; i++)
            largest = split.parts[i] > split.parts[largest] ? i : largest;
        double percent = split.time > 0 ? 100 * split.parts[largest] / split.time : 0;
        if (percent < 0.5)
            return;
        fprintf(out, "%s%.0f%% %s", separator, percent,
                largest == CAUSE_PROCESSOR ? "queued for a processor" : operations_part_type(largest));
        split.parts[largest] = 0;
    }
}

static bool write_latency(FILE *out, const struct snapshot *snapshot, const char *operation) {
    static const char *const labels[LATENCY_FIGURES] = {[LATENCY_MEAN] = "Mean",
                                                        [LATENCY_MEDIAN] = "Median",
                                                        [LATENCY_P99] = "99th percentile",
                                                        [LATENCY_SLOWEST] = "Slowest 1%"};
    struct latency latency;
    if (!operations_latency(snapshot, operation, &latency))
        return false;
    if (latency.calls > 0)
        fprintf(out,
                "    Time per call, at most %s (by the clock, to within 1%%; the causes of waiting are estimated)\n",
                spell_duration(latency.maximum).text);
    for (size_t i = 0; latency.calls > 0 && i < LATENCY_FIGURES; i++) {
        fprintf(out, "      %-15s %9s: ", labels[i], spell_duration((uint64_t)latency.of[i].time).text);
        text_write_call_split(out, latency.of[i]);
        fputc('\n', out);
    }
    return true;
}

static bool drop_process(struct table_key *key, void *context) {
    (void)context;
    key->row.process = NULL;
    return true;
}

bool text_write_operations(FILE *out, const struct snapshot *snapshot) {
    const struct measure_table *table = snapshot_table(snapshot, OPERATIONS_TABLE);
    if (!table)
        return true;
    struct key_store store = {0};
    struct measure_table *sum = measure_table_new(&store, table->name);
    bool whole = sum && measure_table_copy(sum, table, &(struct table_copying){.visit = drop_process});
    for (const struct table_row *row = whole ? sum->rows : NULL; row && whole; row = row->hh.next) {
        write_operation(out, sum, row, blind_spots_bytes(snapshot, BLIND_LISTED) > 0);
        whole = write_latency(out, snapshot, row->key.row.site.method);
    }
    if (sum)
        measure_table_free(sum);
    row_key_free_store(&store);
    return whole;
}
