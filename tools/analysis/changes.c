#include "tools/analysis/changes.h"

#include "runtime/base/tables.h"
#include "tools/base/cli.h"

// What one line of one snapshot allocated of one type.
struct change_entry {
    const char *location;
    const char *type;
    uint32_t line;
    bool is_new;
    bool explained; // paired with a line of the other snapshot
    struct totals totals;
};

static bool is_empty(struct totals totals) {
    return !totals.objects && !totals.bytes;
}

static int compare_totals(struct totals a, struct totals b, bool by_objects) {
    int objects = TABLE_ORDER(a.objects, b.objects);
    int bytes = TABLE_ORDER(a.bytes, b.bytes);
    return (by_objects && objects) || !bytes ? objects : bytes;
}

const char *changes_kind(struct totals before, struct totals after, bool by_objects) {
    if (is_empty(before) || is_empty(after))
        return is_empty(before) ? "appeared" : "went";
    return compare_totals(after, before, by_objects) > 0 ? "grew" : "shrank";
}

static struct totals distance(struct totals a, struct totals b) {
    struct totals both_ways = totals_less(a, b);
    totals_add(&both_ways, totals_less(b, a));
    return both_ways;
}

static int compare_subject(const struct change_entry *a, const struct change_entry *b) {
    int order = strcmp(a->location, b->location);
    return order ? order : strcmp(a->type, b->type);
}

static int compare_by_line(const void *left, const void *right) {
    const struct change_entry *a = left;
    const struct change_entry *b = right;
    return a->line != b->line ? TABLE_ORDER(a->line, b->line) : TABLE_ORDER(a->is_new, b->is_new);
}

static int compare_by_subject(const void *a, const void *b) {
    int order = compare_subject(a, b);
    return order ? order : compare_by_line(a, b);
}

static int compare_by_totals(const void *a, const void *b) {
    int order =
        compare_totals(((const struct change_entry *)a)->totals, ((const struct change_entry *)b)->totals, false);
    return order ? order : compare_by_line(a, b);
}

static int compare_sizes(struct totals a_before, struct totals a_after, struct totals b_before, struct totals b_after,
                         bool by_objects) {
    int order = compare_totals(distance(b_before, b_after), distance(a_before, a_after), by_objects);
    return order ? order
                 : compare_totals(b_after, b_before, by_objects) - compare_totals(a_after, a_before, by_objects);
}

static int compare_line_changes(const void *left, const void *right, void *by_objects) {
    const struct line_change *a = left;
    const struct line_change *b = right;
    int order = compare_sizes(a->before, a->after, b->before, b->after, *(bool *)by_objects);
    return order ? order : TABLE_ORDER(a->line, b->line);
}

static int compare_changes(const void *left, const void *right, void *by_objects) {
    const struct change *a = left;
    const struct change *b = right;
    int order = compare_sizes(a->before, a->after, b->before, b->after, *(bool *)by_objects);
    order = order ? order : strcmp(a->location, b->location);
    return order ? order : strcmp(a->type, b->type);
}

static size_t append_rows(struct change_entry *entries, const struct snapshot *snapshot, bool is_new,
                          bool objects_only) {
    size_t count = 0;
    for (const struct row *row = snapshot->rows; row; row = row->hh.next) {
        struct place place = snapshot_location(&row->key);
        struct totals totals = {row->totals.objects, objects_only ? 0 : row->totals.bytes};
        if (!is_empty(totals))
            entries[count++] = (struct change_entry){place.method, row->key.type, place.line, is_new, false, totals};
    }
    return count;
}

// Rows that differ only in site, thread or process become one entry.
static size_t join_equal(struct change_entry *entries, size_t count) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (kept && compare_by_subject(&entries[kept - 1], &entries[i]) == 0)
            totals_add(&entries[kept - 1].totals, entries[i].totals);
        else
            entries[kept++] = entries[i];
    }
    return kept;
}

// The number of entries not yet explained in the new snapshot, less that in the old.
static ptrdiff_t surplus(const struct change_entry *entries, size_t count) {
    ptrdiff_t balance = 0;
    for (size_t i = 0; i < count; i++)
        balance += entries[i].explained ? 0 : entries[i].is_new ? 1 : -1;
    return balance;
}

static bool same_line_follows(const struct change_entry *entries, size_t index, size_t count) {
    return index + 1 < count && entries[index].line == entries[index + 1].line;
}

// Lines with equal totals on both sides have at most moved. Where one side has more of them, nothing tells which were
// there before: only those that kept their number are ruled out, and the others all stay suspects.
static size_t drop_moved_lines(struct change_entry *entries, size_t count) {
    qsort(entries, count, sizeof *entries, compare_by_totals);
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && compare_totals(entries[start].totals, entries[end].totals, false) == 0)
            end++;
        bool all_moved = surplus(entries + start, end - start) == 0;
        for (size_t i = start; i < end; i++) {
            if (same_line_follows(entries, i, end))
                entries[i].explained = entries[i + 1].explained = true;
            entries[i].explained |= all_moved;
        }
    }
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (!entries[i].explained)
            entries[kept++] = entries[i];
    }
    return kept;
}

// With as many lines left on each side, they pair up in order. Otherwise they pair up by number.
static size_t explain_lines(struct change_entry *entries, size_t count, struct line_change *lines) {
    count = drop_moved_lines(entries, count);
    qsort(entries, count, sizeof *entries, compare_by_line);
    bool in_order = surplus(entries, count) == 0;
    size_t next[] = {0, 0};
    size_t used = 0;
    for (size_t i = 0; i < count; i++) {
        const struct change_entry *entry = &entries[i];
        size_t slot = in_order                                            ? next[entry->is_new]++
                      : i > 0 && same_line_follows(entries, i - 1, count) ? used - 1
                                                                          : used;
        used += slot == used;
        *(entry->is_new ? &lines[slot].after : &lines[slot].before) = entry->totals;
        if (entry->is_new || is_empty(lines[slot].after))
            lines[slot].line = entry->line;
    }
    return used;
}

struct changes changes_between(const struct snapshot *before, const struct snapshot *after, bool by_objects) {
    struct changes changes = {.by_objects = by_objects,
                              .objects_only = before->facts.objects_only || after->facts.objects_only};
    size_t room = HASH_COUNT(before->rows) + HASH_COUNT(after->rows) + 1;
    struct change_entry *entries = calloc(room, sizeof *entries);
    changes.items = calloc(room, sizeof *changes.items);
    changes.all_lines = calloc(room, sizeof *changes.all_lines);
    cli_need_memory(entries && changes.items && changes.all_lines);
    size_t count = append_rows(entries, before, false, changes.objects_only);
    count += append_rows(entries + count, after, true, changes.objects_only);
    qsort(entries, count, sizeof *entries, compare_by_subject);
    count = join_equal(entries, count);

    struct line_change *lines = changes.all_lines;
    for (size_t start = 0, end = 0; start < count; start = end) {
        struct change change = {.location = entries[start].location, .type = entries[start].type, .lines = lines};
        for (; end < count && compare_subject(&entries[start], &entries[end]) == 0; end++)
            totals_add(entries[end].is_new ? &change.after : &change.before, entries[end].totals);
        totals_add(&changes.before, change.before);
        totals_add(&changes.after, change.after);
        if (compare_totals(change.before, change.after, false) == 0)
            continue;
        change.line_count = explain_lines(entries + start, end - start, lines);
        qsort_r(lines, change.line_count, sizeof *lines, compare_line_changes, &by_objects);
        lines += change.line_count;
        changes.items[changes.count++] = change;
    }
    qsort_r(changes.items, changes.count, sizeof *changes.items, compare_changes, &by_objects);
    free(entries);
    return changes;
}

void changes_free(struct changes *changes) {
    free(changes->items);
    free(changes->all_lines);
}
