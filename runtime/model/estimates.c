#include "runtime/model/estimates.h"

#include "runtime/base/spelling.h"
#include "runtime/model/blind_spots.h"

#include <stdio.h>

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

uint64_t estimates_at(const struct snapshot *snapshot, struct place location) {
    uint64_t bytes = 0;
    for (const struct row *row = snapshot->rows; row; row = row->hh.next)
        if (row->key.estimated && row_key_compare_places(snapshot_location(&row->key), location) == 0)
            bytes = snapshot_sum(bytes, row->totals.bytes);
    return bytes;
}

bool estimates_is_guess(const struct row *row) {
    return row->key.estimated && !row->totals.objects;
}

bool estimates_total_is_exact(const struct snapshot *snapshot) {
    return !estimates_exist(snapshot) && !blind_spots_bytes(snapshot, BLIND_ALL_CODE);
}

struct estimates_note estimates_note(const struct snapshot *snapshot) {
    struct estimates_note note = {""};
    struct figure bytes = estimates_of(snapshot).bytes;
    if (bytes.value)
        snprintf(note.text, sizeof note.text,
                 "%s of the bytes could not be counted, and are estimated to within %s. The rest are exact.",
                 spell_share(bytes.value, snapshot_totals(snapshot).bytes).text,
                 spell_number(measure_margin(bytes)).text);
    return note;
}
