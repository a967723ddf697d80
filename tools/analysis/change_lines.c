#include "tools/analysis/change_lines.h"

#include "runtime/base/tables.h"

bool change_lines_is_empty(struct change_amounts amounts) {
    return amounts.values[0] == 0 && amounts.values[1] == 0;
}

int change_lines_compare_amounts(struct change_amounts a, struct change_amounts b, size_t ranked) {
    int order = TABLE_ORDER(a.values[ranked], b.values[ranked]);
    return order ? order : TABLE_ORDER(a.values[1 - ranked], b.values[1 - ranked]);
}

int change_lines_compare(const void *left, const void *right) {
    const struct change_entry *a = left;
    const struct change_entry *b = right;
    return a->line != b->line ? TABLE_ORDER(a->line, b->line) : TABLE_ORDER(a->is_new, b->is_new);
}

static int compare_by_amounts(const void *left, const void *right) {
    const struct change_entry *a = left;
    const struct change_entry *b = right;
    int order = change_lines_compare_amounts(a->amounts, b->amounts, 0);
    return order ? order : change_lines_compare(a, b);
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

// Lines with equal amounts on both sides have at most moved. Where one side has more of them, nothing tells which were
// there before: only those that kept their number are ruled out, and the others all stay suspects.
static size_t drop_moved_lines(struct change_entry *entries, size_t count) {
    qsort(entries, count, sizeof *entries, compare_by_amounts);
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && change_lines_compare_amounts(entries[start].amounts, entries[end].amounts, 0) == 0)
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
size_t change_lines_explain(struct change_entry *entries, size_t count, struct line_change *lines) {
    count = drop_moved_lines(entries, count);
    qsort(entries, count, sizeof *entries, change_lines_compare);
    bool in_order = surplus(entries, count) == 0;
    size_t next[] = {0, 0};
    size_t used = 0;
    for (size_t i = 0; i < count; i++) {
        const struct change_entry *entry = &entries[i];
        size_t slot = in_order                                            ? next[entry->is_new]++
                      : i > 0 && same_line_follows(entries, i - 1, count) ? used - 1
                                                                          : used;
        used += slot == used;
        *(entry->is_new ? &lines[slot].after : &lines[slot].before) = entry->amounts;
        if (entry->is_new || change_lines_is_empty(lines[slot].after)) {
            lines[slot].location = entry->location;
            lines[slot].type = entry->type;
            lines[slot].line = entry->line;
        }
    }
    return used;
}
