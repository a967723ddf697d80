#include "tools/analysis/budget_risk.h"

#include "runtime/base/spelling.h"
#include "runtime/model/blind_spots.h"
#include "runtime/model/estimates.h"
#include "runtime/model/metered.h"
#include "runtime/model/operations.h"
#include "runtime/survival/survival_table.h"

#include <math.h>
#include <string.h>

#define SMALLEST_OBJECT 16
// An estimate is further than this from the truth, on one side, about once in a thousand runs.
#define DEVIATIONS 3
#define MOST_PLACES_NAMED 10

// All for one side, in the unit of its measure.
struct uncertainty {
    long double guessed;   // in the rows, but perhaps in the wrong ones
    long double deviation; // of the other estimates
    long double of_code;   // in no row, or only guessed
    long double of_jvm;
    long double unsampled; // what samples may have missed, or left with no number of objects
};

static struct uncertainty uncertainty_of(const struct changes_side *side) {
    const struct measure_table *table = side->measured.table;
    const struct snapshot *snapshot = side->snapshot;
    if (!table)
        return (struct uncertainty){0};
    enum measure_unit unit = table->measures[side->measured.index].unit;
    long double per = side->operations ? side->operations : 1;
    long double bytes_per_unit = per * (unit == MEASURE_BYTES ? 1 : SMALLEST_OBJECT);
    struct uncertainty sum = {0};
    // A call that began after the attach has no old code below it.
    if (strcmp(table->name, OPERATIONS_TABLE) == 0 && unit == MEASURE_BYTES)
        sum.of_code = blind_spots_bytes(snapshot, BLIND_LISTED) / bytes_per_unit;
    // Only objects that are counted are followed.
    if (strcmp(table->name, SURVIVAL_TABLE) == 0)
        sum.of_code = ((long double)blind_spots_bytes(snapshot, BLIND_ALL_CODE) + estimates_of(snapshot).totals.bytes) /
                      bytes_per_unit;
    if (table != &measured_allocation)
        return sum;
    double variance = 0;
    uint64_t undivided = 0; // bytes whose objects nobody knows
    for (const struct row *row = snapshot->rows; row; row = row->hh.next) {
        if (unit != MEASURE_BYTES && row_is_metered(&row->key))
            undivided = snapshot_sum(undivided, row->totals.bytes);
        if (unit == MEASURE_BYTES && !estimates_blur_total(snapshot, &row->key))
            continue;
        struct figure figure = unit == MEASURE_BYTES ? estimates_of_row(row).bytes : estimates_of_row(row).objects;
        sum.guessed += estimates_is_guess(row) ? figure.value / per : 0;
        variance += estimates_is_guess(row) ? 0 : figure.variance;
    }
    sum.deviation = sqrtl(variance) / per;
    uint64_t missed = blind_spots_bytes(snapshot, BLIND_UNSAMPLED);
    sum.unsampled = snapshot_sum(missed, undivided) / bytes_per_unit;
    sum.of_code = snapshot_less(blind_spots_bytes(snapshot, BLIND_ALL_CODE), missed) / bytes_per_unit;
    sum.of_jvm = blind_spots_bytes(snapshot, BLIND_JVM) / bytes_per_unit;
    return sum;
}

long double budget_risk_of(const struct changes_side *before, const struct changes_side *after, bool forgives_chance) {
    struct uncertainty old = uncertainty_of(before), new = uncertainty_of(after);
    // Both bound the same bytes. The JVM's own are a known amount, so those of the baseline count against them.
    long double unplaced = fmaxl(0, fmaxl(new.of_code - new.guessed, new.of_jvm - old.of_jvm));
    long double risk = unplaced + old.guessed;
    if (!forgives_chance)
        risk += new.unsampled + DEVIATIONS *hypotl(old.deviation, new.deviation);
    else if (!after->snapshot->facts.stack_interval) // with no sampler, what is missing is no matter of chance
        risk += fmaxl(0, new.unsampled - old.unsampled);
    return after->operations ? risk : ceill(risk);
}

static void explain_spot(FILE *out, const struct blind_spot *spot) {
    fprintf(out, "  Up to %s bytes: ", spell_number(spot->bytes).text);
    if (strcmp(spot->place, BLIND_JVM) == 0) {
        fputs("the JVM's own objects, which belong to no line", out);
    } else if (strcmp(spot->place, BLIND_LISTED) == 0) {
        fputs("the classes or methods that `jtally report` lists as not counted", out);
    } else if (strcmp(spot->place, BLIND_UNSAMPLED) == 0) {
        fputs("what the samples may have missed", out);
    } else if (strcmp(spot->place, BLIND_ANY_CODE) == 0) {
        fputs("any method that was running when jtally attached", out);
    } else {
        spell_name(out, spot->place, "");
        fputs(", which was running when jtally attached", out);
    }
    fputc('\n', out);
}

static void explain_estimates(FILE *out, const struct snapshot *snapshot, const char *whose) {
    struct figure bytes = estimates_in_total(snapshot);
    if (bytes.value)
        fprintf(out, "  %s bytes %s are an estimate, to within %s\n", spell_number(bytes.value).text, whose,
                spell_number(measure_margin(bytes)).text);
}

void budget_risk_explain(FILE *out, const struct snapshot *before, const struct snapshot *after) {
    fputs("\nNot everything was counted:\n", out);
    explain_estimates(out, after, "of the profile");
    explain_estimates(out, before, "of the baseline");
    size_t named = 0;
    for (const struct blind_spot *spot = after->blind_spots; spot; spot = spot->hh.next)
        if (spot->bytes && strcmp(spot->place, BLIND_ALL_CODE) != 0 && named++ < MOST_PLACES_NAMED)
            explain_spot(out, spot);
    if (named > MOST_PLACES_NAMED)
        fprintf(out, "  ... and %zu more\n", named - MOST_PLACES_NAMED);
    if (after->facts.count != COUNT_OBJECTS) {
        fprintf(out, "  %s\nAllow more, or record with count=objects.\n", estimates_note(after).text);
        return;
    }
    fprintf(out, "Allow more, or choose other code with --location%s.\n",
            after->facts.attached || before->facts.attached ? ", or record the program from its start" : "");
}
