#include "tools/export/summary_total.h"

#include "runtime/model/blind_spots.h"
#include "runtime/model/estimates.h"
#include "tools/export/summary_text.h"
#include "tools/findings/base/words.h"

#include <math.h>

// A gap is large from this share on. The JVM's own start can be that much of a small program, so it needs a size too.
#define LARGE_SHARE 0.1
#define LARGE_REMAINDER (4 << 20)

// Rounded down, so that only the whole is 100%.
static double percent(double part, double whole) {
    return floor(1000 * part / whole) / 10;
}

// What the JVM allocated and no row has, if that is large. The JIT's removals can hide it from the two totals.
static uint64_t large_remainder(const struct snapshot *snapshot, uint64_t in_rows) {
    uint64_t beyond = snapshot_less(snapshot->facts.jvm_bytes, in_rows), own = blind_spots_bytes(snapshot, BLIND_JVM);
    uint64_t missing = beyond > own ? beyond : own;
    bool large = missing > LARGE_REMAINDER && (double)missing >= LARGE_SHARE * ((double)missing + (double)in_rows);
    return large && !snapshot->facts.objects_only && !snapshot->facts.no_allocations ? missing : 0;
}

static const char *cause_of_estimates(const struct snapshot *snapshot) {
    if (!blind_spots_bytes(snapshot, BLIND_LISTED) && snapshot->facts.attached)
        return "Methods that were running when jtally attached cannot be counted";
    return snapshot->facts.attached ? "Some methods were running when jtally attached, or could not be rewritten"
                                    : "Some code could not be rewritten";
}

static void write_estimates(FILE *out, const struct snapshot *snapshot, struct totals totals) {
    struct figure estimated = estimates_in_total(snapshot);
    uint64_t guessed = 0;
    for (const struct row *row = snapshot->rows; row; row = row->hh.next)
        guessed = snapshot_sum(
            guessed, estimates_is_guess(row) && estimates_blur_total(snapshot, &row->key) ? row->totals.bytes : 0);
    if (!estimated.value || snapshot->facts.count == COUNT_SAMPLES)
        return;
    fprintf(out, "Of that, %s bytes were counted, and %s are estimated to within %s.\n",
            spell_number(totals.bytes - estimated.value).text, words_bytes((double)estimated.value).text,
            words_bytes((double)measure_margin(estimated)).text);
    if (guessed)
        fprintf(out,
                "No sample shows the types or objects of %s, and the place given for them is only the likeliest.\n",
                words_bytes((double)guessed).text);
}

void summary_total_write_warnings(FILE *out, const struct snapshot *snapshot) {
    struct totals totals = snapshot_totals(snapshot);
    double estimated = snapshot->facts.count == COUNT_SAMPLES ? 0 : (double)estimates_in_total(snapshot).value;
    uint64_t missing = large_remainder(snapshot, totals.bytes);
    if (estimated > 0 && estimated >= LARGE_SHARE * (double)totals.bytes)
        fprintf(out, "Warning: %.1f%% of the bytes are estimates. %s.\n", percent(estimated, (double)totals.bytes),
                cause_of_estimates(snapshot));
    if (missing)
        fprintf(out, "Warning: the JVM allocated %s that were not counted and are on no line below, %.1f%% of all.\n",
                words_bytes((double)missing).text, percent((double)missing, (double)missing + (double)totals.bytes));
}

static void write_amounts(FILE *out, const struct snapshot_facts *facts, struct totals totals) {
    // With no samples, only the application's own objects are known.
    const char *accuracy = facts->count == COUNT_OBJECTS ? "" : facts->stack_interval ? "about " : "at least ";
    if (facts->objects_only)
        fprintf(out, "%s objects", spell_number(totals.objects).text);
    else if (totals.bytes && !totals.objects)
        fprintf(out, "%s bytes", spell_number(totals.bytes).text);
    else
        fprintf(out, "%s bytes in %s%s objects", spell_number(totals.bytes).text, accuracy,
                spell_number(totals.objects).text);
}

void summary_total_write(FILE *out, const struct summary *summary) {
    const struct snapshot *snapshot = summary->snapshot;
    if (snapshot->facts.no_allocations)
        return;
    struct totals totals = snapshot_totals(snapshot);
    bool exact = !large_remainder(snapshot, totals.bytes) && estimates_total_is_exact(snapshot);
    fprintf(out, "Allocated %s ", exact ? "exactly" : estimates_in_total(snapshot).value ? "about" : "at least");
    write_amounts(out, &snapshot->facts, totals);
    if (totals.bytes && snapshot->facts.duration_ms)
        fprintf(out, ", or %s a second",
                words_bytes((double)totals.bytes * 1000 / (double)snapshot->facts.duration_ms).text);
    fputs(".\n", out);
    write_estimates(out, snapshot, totals);
    if (snapshot->facts.count != COUNT_OBJECTS)
        summary_text_write(out, "", estimates_note(snapshot).text, 2);
    else
        fputs("The figures include objects that the JIT optimised away, if any.\n", out);
}
