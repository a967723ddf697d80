#include "runtime/model/line_parts.h"

#include "runtime/base/tables.h"

struct totals line_parts_next(struct apportioning *apportioning, struct totals weight) {
    uint64_t given = totals_share(apportioning->whole, apportioning->weight_so_far, apportioning->all_weight);
    apportioning->weight_so_far = snapshot_sum(apportioning->weight_so_far, weight.bytes);
    uint64_t bytes = totals_share(apportioning->whole, apportioning->weight_so_far, apportioning->all_weight) - given;
    uint64_t objects = totals_share(weight.objects, bytes, weight.bytes);
    return (struct totals){objects || !bytes || !weight.objects ? objects : 1, bytes};
}

// The estimates that belong to no line share one key.
static struct row_key key_of_whole(const struct row_key *part) {
    if (!part->divided)
        return (struct row_key){.type = SNAPSHOT_UNKNOWN, .process = part->process};
    return (struct row_key){.type = SNAPSHOT_UNKNOWN,
                            .site = snapshot_location(part),
                            .thread = part->thread,
                            .process = part->process,
                            .divided = true};
}

// A row for each whole, with the sum of its parts' bytes.
static struct snapshot *add_up_parts(const struct snapshot *snapshot) {
    struct snapshot *wholes = snapshot_new();
    for (const struct row *row = snapshot->rows; wholes && row; row = row->hh.next) {
        struct row_key key = key_of_whole(&row->key);
        if (row->key.estimated && !snapshot_add(wholes, &key, (struct totals){0, row->totals.bytes}, NULL, 0)) {
            snapshot_free(wholes);
            return NULL;
        }
    }
    return wholes;
}

static struct row *whole_of(const struct snapshot *wholes, const struct row *part) {
    struct row_key key = key_of_whole(&part->key);
    return snapshot_find(wholes, &key);
}

static uint64_t bytes_of_whole(const struct snapshot *wholes, const struct row *part) {
    const struct row *whole = whole_of(wholes, part);
    return whole ? whole->totals.bytes : 0;
}

static void remove_row(struct snapshot *snapshot, struct row *row) {
    HASH_DEL(snapshot->rows, row); // NOLINT(clang-analyzer-unix.Malloc)
    free(row->histogram);
    free(row);
}

bool line_parts_fit_window(struct snapshot *window, const struct snapshot *now, const struct snapshot *earlier) {
    if (now->facts.count == COUNT_OBJECTS)
        return true;
    struct snapshot *before = add_up_parts(earlier), *after = add_up_parts(now), *gained = add_up_parts(window);
    bool whole = before && after && gained;
    for (struct row *row = window->rows, *next; whole && row; row = next) {
        next = row->hh.next;
        struct row *sum = row->key.estimated ? whole_of(gained, row) : NULL;
        if (!sum)
            continue;
        // A whole has no objects, so that field can hold the weight so far.
        struct apportioning shares = {snapshot_less(bytes_of_whole(after, row), bytes_of_whole(before, row)),
                                      sum->totals.bytes, sum->totals.objects};
        row->totals = line_parts_next(&shares, row->totals);
        sum->totals.objects = shares.weight_so_far;
        if (!row->totals.bytes)
            remove_row(window, row);
    }
    snapshot_free(before);
    snapshot_free(after);
    snapshot_free(gained);
    return whole;
}

bool line_parts_loosen(struct snapshot *derived, const struct snapshot *source) {
    if (source->facts.count == COUNT_OBJECTS)
        return true;
    struct snapshot *exact = add_up_parts(source), *held = add_up_parts(derived);
    bool whole = exact && held;
    for (struct row *row = derived->rows, *next; whole && row; row = next) {
        next = row->hh.next;
        if (!row->key.divided || bytes_of_whole(held, row) == bytes_of_whole(exact, row))
            continue;
        struct row loose = *row;
        loose.key.divided = false;
        whole = snapshot_add_row(derived, &loose);
        remove_row(derived, row);
    }
    snapshot_free(exact);
    snapshot_free(held);
    return whole;
}
