#include "runtime/model/estimates.h"

#include "runtime/base/spelling.h"
#include "runtime/model/blind_spots.h"

#include <stdio.h>

#define OF_LINES                                                                                                     \
    "count=lines: each of your lines has exact bytes, unless marked. A library call's types, sites and objects are " \
    "estimates. What the JIT removed is left out of such calls, but not of your own `new`."
#define OF_SAMPLES                                                                                                  \
    "count=samples: all allocation figures are estimates, scaled to the JVM's total. What the JIT removed is left " \
    "out."

struct estimates estimates_of_row(const struct row *row) {
    if (!row->key.estimated)
        return (struct estimates){0};
    struct totals totals = row->totals;
    double objects_per_byte = totals.bytes ? (double)totals.objects / (double)totals.bytes : 0;
    return (struct estimates){
        totals, {totals.objects, row->variance * objects_per_byte * objects_per_byte}, {totals.bytes, row->variance}};
}

struct estimates estimates_of(const struct snapshot *snapshot) {
    struct estimates sum = {0};
    for (const struct row *row = snapshot->rows; row; row = row->hh.next) {
        struct estimates more = estimates_of_row(row);
        totals_add(&sum.totals, more.totals);
        measure_add(&sum.objects, more.objects);
        measure_add(&sum.bytes, more.bytes);
    }
    return sum;
}

bool estimates_exist(const struct snapshot *snapshot) {
    const struct row *row = snapshot->rows;
    while (row && !row->key.estimated)
        row = row->hh.next;
    return row != NULL;
}

uint64_t estimates_at(const struct snapshot *snapshot, struct place location, bool with_parts) {
    uint64_t bytes = 0;
    for (const struct row *row = snapshot->rows; row; row = row->hh.next)
        if (row->key.estimated && (with_parts || !row->key.divided) &&
            row_key_compare_places(snapshot_location(&row->key), location) == 0)
            bytes = snapshot_sum(bytes, row->totals.bytes);
    return bytes;
}

bool estimates_is_whole_line(const struct snapshot *snapshot, struct place location, uint64_t bytes) {
    uint64_t all = 0;
    for (const struct row *row = snapshot->rows; row; row = row->hh.next)
        if (row_key_compare_places(snapshot_location(&row->key), location) == 0)
            all = snapshot_sum(all, row->totals.bytes);
    return all == bytes && !estimates_at(snapshot, location, false);
}

bool estimates_blur_total(const struct snapshot *snapshot, const struct row_key *key) {
    // A selection has no JVM figure, and may hold only some of the work outside the application.
    bool divides_rest = snapshot->facts.count == COUNT_LINES && snapshot->facts.jvm_bytes && key->library &&
                        !row_key_calling_frame(key).method;
    return key->estimated && !key->divided && !divides_rest;
}

struct figure estimates_in_total(const struct snapshot *snapshot) {
    struct figure sum = {0};
    for (const struct row *row = snapshot->rows; row; row = row->hh.next)
        if (estimates_blur_total(snapshot, &row->key))
            measure_add(&sum, estimates_of_row(row).bytes);
    return sum;
}

bool estimates_is_guess(const struct row *row) {
    return row->key.estimated && !row->key.divided && !row->totals.objects;
}

bool estimates_total_is_exact(const struct snapshot *snapshot) {
    return !estimates_in_total(snapshot).value && !blind_spots_bytes(snapshot, BLIND_ALL_CODE);
}

struct estimates_note estimates_note(const struct snapshot *snapshot) {
    struct estimates_note note = {""};
    struct figure bytes = estimates_of(snapshot).bytes;
    if (snapshot->facts.count == COUNT_LINES)
        snprintf(note.text, sizeof note.text, "%s", OF_LINES);
    else if (snapshot->facts.count == COUNT_SAMPLES)
        snprintf(note.text, sizeof note.text, "%s", OF_SAMPLES);
    else if (bytes.value)
        snprintf(note.text, sizeof note.text,
                 "%s of the bytes could not be counted, and are estimated to within %s. The rest are exact.",
                 spell_share(bytes.value, snapshot_totals(snapshot).bytes).text,
                 spell_number(measure_margin(bytes)).text);
    return note;
}
