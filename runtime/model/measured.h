// One way to read any measure of a snapshot, allocation included. tools/analysis/call_paths.h does the same for stacks.
//
// Allocation has rows of its own in the snapshot, because there can be millions and they carry histograms and verdicts.
// Here it is one more table: `measured_allocation` declares it, and the walks find its rows.
#ifndef JTALLY_RUNTIME_MODEL_MEASURED_H
#define JTALLY_RUNTIME_MODEL_MEASURED_H

#include "runtime/model/snapshot.h"

extern const struct measure_table measured_allocation;

// The positions of its measures.
enum {
    MEASURED_OBJECTS,
    MEASURED_BYTES,
};

// Every table of a snapshot, allocation first if it was counted:
// for (table = measured_next_table(snapshot, NULL); table; table = measured_next_table(snapshot, table))
const struct measure_table *measured_next_table(const struct snapshot *snapshot, const struct measure_table *table);

// One measure of one table.
struct measured {
    const struct measure_table *table; // NULL for none
    size_t index;                      // in the table's measures, and in the figures of its rows
};

// Takes `MEASURE`, or `TABLE.MEASURE` where two tables use a name, in any letter case.
struct measured measured_find(const struct snapshot *snapshot, const char *name);

// The same measure in another snapshot, if that has it with the same unit and kind.
struct measured measured_same(const struct snapshot *snapshot, struct measured wanted);

struct measured measured_main(const struct measure_table *table);

// The other measure of a paired table. No table if it is not paired.
struct measured measured_partner(struct measured measured);

// Whether a table that is declared exact has rows that are estimates. Those rows have a variance.
bool measured_has_estimated_rows(const struct snapshot *snapshot, const struct measure_table *table);

// Whether the table misses what the snapshot lists as not counted.
bool measured_has_uncounted(const struct snapshot *snapshot, const struct measure_table *table);
bool measured_has_stacks(const struct snapshot *snapshot, const struct measure_table *table);

// What the measure declares, as it holds in this snapshot: it is `sampled` if any of its rows is an estimate.
const struct measure *measured_declaration(const struct snapshot *snapshot, struct measured measured);

// The row is valid only during the call, but its names and frames last as long as the snapshot.
typedef void measured_visitor(const struct table_row *row, void *context);

void measured_walk_rows(const struct snapshot *snapshot, const struct measure_table *table, measured_visitor *visit,
                        void *context);

// Visits the table's points in time, in no set order. Those of allocation are the cells of the snapshot's timeline.
void measured_walk_timeline(const struct snapshot *snapshot, const struct measure_table *table, measured_visitor *visit,
                            void *context);

// A row's figure as it counts in the sum of a whole line, thread or process, where a line's parts have no error.
struct figure measured_in_line(struct measured measured, const struct table_row *row);

size_t measured_row_count(const struct snapshot *snapshot, const struct measure_table *table);
struct figure measured_total(const struct snapshot *snapshot, struct measured measured);

// False if the total of any measure is too large for 64 bits.
bool measured_totals_fit(const struct snapshot *snapshot);

#endif
