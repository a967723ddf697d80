#include "runtime/model/grouping.h"

#include "runtime/base/tables.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void count_in(struct group *group, const struct row *row) {
    group->count++;
    totals_add(&group->totals, row->totals);
    if (row->verdict == JIT_REMOVED)
        totals_add(&group->removed, row->totals);
    if (row->key.estimated)
        totals_add(&group->estimated, row->totals);
}

bool grouping_start(struct group *all, const struct snapshot *snapshot) {
    *all = (struct group){.members = calloc(HASH_COUNT(snapshot->rows) + 1, sizeof *all->members)};
    for (const struct row *row = snapshot->rows; all->members && row; row = row->hh.next) {
        if (row->totals.objects || row->totals.bytes) {
            all->members[all->count].row = row;
            count_in(all, row);
        }
    }
    return all->members != NULL;
}

static int compare_identity(const void *left, const void *right) {
    const struct label *a = &((const struct group_member *)left)->label;
    const struct label *b = &((const struct group_member *)right)->label;
    if (a->name != b->name)
        return TABLE_ORDER((uintptr_t)a->name, (uintptr_t)b->name);
    return a->line != b->line ? TABLE_ORDER(a->line, b->line) : TABLE_ORDER(a->cloned, b->cloned);
}

static bool starts_group(const struct group_member *members, size_t index) {
    return index == 0 || compare_identity(&members[index - 1], &members[index]) != 0;
}

struct group *grouping_split(const struct group *parent, size_t *count) {
    struct group_member *members = parent->members;
    qsort(members, parent->count, sizeof *members, compare_identity);
    size_t needed = 1;
    for (size_t i = 1; i < parent->count; i++)
        needed += starts_group(members, i);
    struct group *groups = calloc(needed, sizeof *groups);
    *count = 0;
    for (size_t i = 0; groups && i < parent->count; i++) {
        if (starts_group(members, i))
            groups[(*count)++] = (struct group){.label = members[i].label, .members = members + i};
        count_in(&groups[*count - 1], members[i].row);
    }
    return groups;
}

struct label_suffix grouping_suffix(struct label label) {
    struct label_suffix suffix = {{0}};
    int used = label.line ? snprintf(suffix.text, sizeof suffix.text, ":%" PRIu32, label.line) : 0;
    if (label.cloned)
        snprintf(suffix.text + used, sizeof suffix.text - (size_t)used, ";via-clone");
    return suffix;
}

// UTF-8 sorts as UTF-16 does, except that U+E000 to U+FFFF come after the surrogate pairs.
static unsigned utf16_rank(char byte) {
    unsigned value = (unsigned char)byte;
    return value == 0xee || value == 0xef ? value + 0x100 : value;
}

static int compare_printed(const struct label *a, const struct label *b) {
    const struct label *labels[] = {a, b};
    const char *at[] = {a->name ? a->name : SNAPSHOT_UNKNOWN, b->name ? b->name : SNAPSHOT_UNKNOWN};
    struct label_suffix suffixes[2];
    bool in_suffix[] = {false, false};
    for (;; at[0]++, at[1]++) {
        for (int side = 0; side < 2; side++) {
            if (!*at[side] && !in_suffix[side]) {
                suffixes[side] = grouping_suffix(*labels[side]);
                at[side] = suffixes[side].text;
                in_suffix[side] = true;
            }
        }
        if (*at[0] != *at[1] || !*at[0])
            return TABLE_ORDER(utf16_rank(*at[0]), utf16_rank(*at[1]));
    }
}

static int compare_size(const void *left, const void *right, void *by_objects) {
    const struct group *a = left;
    const struct group *b = right;
    int order = *(bool *)by_objects ? TABLE_ORDER(b->totals.objects, a->totals.objects)
                                    : TABLE_ORDER(b->totals.bytes, a->totals.bytes);
    return order ? order : compare_printed(&a->label, &b->label);
}

void grouping_sort(struct group *groups, size_t count, bool by_objects) {
    qsort_r(groups, count, sizeof *groups, compare_size, &by_objects);
}
