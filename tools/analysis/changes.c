#include "tools/analysis/changes.h"

#include "runtime/base/interned.h"
#include "runtime/base/tables.h"
#include "tools/analysis/amounts.h"
#include "tools/base/cli.h"

#include <ctype.h>
#include <math.h>

struct comparison {
    const struct changes_request *request;
    struct changes changes;
    struct change_entry *entries;
    size_t entry_count;
    size_t line_count;
    struct interned *plain_names;
    bool reading_new;
    struct measured ranked;                // of the side that is being read
    size_t positions[CHANGES_MAX_COLUMNS]; // of the columns among the figures of the side that is being read
};

const char *changes_kind(struct change_amounts before, struct change_amounts after, size_t ranked) {
    if (change_lines_is_empty(before) || change_lines_is_empty(after))
        return change_lines_is_empty(before) ? "appeared" : "went";
    return change_lines_compare_amounts(after, before, ranked) > 0 ? "grew" : "shrank";
}

bool changes_is_estimated_row(const struct changes *changes, const struct line_change *line) {
    return changes->has_estimated_rows && line->before.variance + line->after.variance > 0;
}

struct line_change changes_summary(const struct change *change) {
    uint32_t line = change->line_count == 1 ? change->lines->line : 0;
    return (struct line_change){change->location, change->type, line, change->before, change->after};
}

bool changes_within_margin(struct change_amounts before, struct change_amounts after, size_t ranked) {
    return fabsl(after.values[ranked] - before.values[ranked]) < amounts_margin(before.variance + after.variance);
}

static void add_values(struct change_amounts *sum, struct change_amounts more) {
    for (size_t i = 0; i < CHANGES_MAX_COLUMNS; i++)
        sum->values[i] += more.values[i];
}

static void add_amounts(struct change_amounts *sum, struct change_amounts more) {
    add_values(sum, more);
    sum->variance += more.variance;
}

// Sums are divided, and never added after that, so that equal costs per operation stay equal.
static void divide(struct change_amounts *amounts, uint64_t operations) {
    if (!operations)
        return;
    for (size_t i = 0; i < CHANGES_MAX_COLUMNS; i++)
        amounts->values[i] /= operations;
    amounts->variance /= (double)operations * (double)operations;
}

static struct change_amounts distance(struct change_amounts a, struct change_amounts b) {
    return (struct change_amounts){.values = {fabsl(a.values[0] - b.values[0]), fabsl(a.values[1] - b.values[1])}};
}

static int compare_subject(const struct change_entry *a, const struct change_entry *b) {
    int order = row_key_compare_names(a->plain_location, b->plain_location);
    return order ? order : row_key_compare_names(a->plain_type, b->plain_type);
}

static int compare_by_subject(const void *a, const void *b) {
    int order = compare_subject(a, b);
    return order ? order : change_lines_compare(a, b);
}

static int compare_line_changes(const void *left, const void *right, void *context) {
    const struct line_change *a = left;
    const struct line_change *b = right;
    size_t ranked = *(size_t *)context;
    int order = change_lines_compare_amounts(distance(b->before, b->after), distance(a->before, a->after), ranked);
    if (!order)
        order = change_lines_compare_amounts(b->after, b->before, ranked) -
                change_lines_compare_amounts(a->after, a->before, ranked);
    return order ? order : TABLE_ORDER(a->line, b->line);
}

static int compare_changes(const void *left, const void *right, void *ranked) {
    const struct change *a = left;
    const struct change *b = right;
    int order = compare_line_changes(&(struct line_change){.before = a->before, .after = a->after},
                                     &(struct line_change){.before = b->before, .after = b->after}, ranked);
    order = order ? order : strcmp(a->location, b->location);
    return order ? order : strcmp(a->type, b->type);
}

// What stands before a serial number: `Cart$1` and `lambda$add$0` from javac, then Kotlin's, Groovy's and a proxy's.
static bool precedes_serial(const char *name, const char *digit) {
    static const char *const markers[] = {"$", "$lambda-", "_closure", "$Proxy"};
    for (size_t i = 0; i < sizeof markers / sizeof *markers; i++) {
        size_t length = strlen(markers[i]);
        if ((size_t)(digit - name) >= length && memcmp(digit - length, markers[i], length) == 0)
            return true;
    }
    return false;
}

const char *changes_plain_name(struct interned **known, const char *name) {
    if (!strchr(name, '$'))
        return name;
    char *plain = strdup(name);
    cli_need_memory(plain);
    char *end = plain;
    for (const char *at = name; *at;) {
        bool serial = isdigit((unsigned char)*at) && precedes_serial(name, at);
        *end++ = (char)(serial ? '#' : *at);
        at += serial ? strspn(at, "0123456789") : 1;
    }
    *end = '\0';
    name = interned_add(known, plain);
    free(plain);
    cli_need_memory(name);
    return name;
}

static void add_entry(const struct table_row *row, void *context) {
    struct comparison *comparison = context;
    const struct changes *changes = &comparison->changes;
    struct place place = snapshot_location(&row->key.row);
    const char *type = row->key.row.type && !comparison->request->by_location ? row->key.row.type : "";
    struct figure figure = *type ? row->figures[comparison->ranked.index] : measured_in_line(comparison->ranked, row);
    struct change_amounts amounts = {.variance = figure.variance};
    for (size_t i = 0; i < changes->column_count; i++)
        amounts.values[i] = row->figures[comparison->positions[i]].value;
    if (!change_lines_is_empty(amounts))
        comparison->entries[comparison->entry_count++] = (struct change_entry){
            .location = place.method,
            .type = type,
            .plain_location = changes_plain_name(&comparison->plain_names, place.method),
            .plain_type = changes_plain_name(&comparison->plain_names, type),
            .line = place.line,
            .is_new = comparison->reading_new,
            .amounts = amounts,
        };
}

static void read_side(struct comparison *comparison, const struct changes_side *side, bool is_new) {
    const struct changes_request *request = comparison->request;
    struct changes *changes = &comparison->changes;
    size_t *positions = comparison->positions;
    bool objects_only = request->before.snapshot->facts.objects_only || request->after.snapshot->facts.objects_only;
    struct measured first = side->measured.table->paired ? measured_main(side->measured.table) : side->measured;
    struct measured second = measured_partner(first);
    changes->column_count = second.table && !objects_only ? 2 : 1;
    positions[0] = second.table && objects_only ? second.index : first.index;
    positions[1] = second.index;
    changes->ranked = changes->column_count == 2 && side->measured.index == second.index ? 1 : 0;
    for (size_t i = 0; i < changes->column_count && !changes->has_estimated_rows; i++)
        changes->columns[i] =
            measured_declaration(side->snapshot, (struct measured){side->measured.table, positions[i]});
    changes->has_estimated_rows |= measured_has_estimated_rows(side->snapshot, first.table);
    comparison->reading_new = is_new;
    comparison->ranked = (struct measured){side->measured.table, positions[changes->ranked]};
    (is_new ? &changes->after : &changes->before)->variance =
        measured_total(side->snapshot, comparison->ranked).variance;
    measured_walk_rows(side->snapshot, side->measured.table, add_entry, comparison);
}

// Rows that differ only in site, stack, thread or process become one entry.
static size_t join_equal(struct change_entry *entries, size_t count) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (kept && compare_by_subject(&entries[kept - 1], &entries[i]) == 0)
            add_amounts(&entries[kept - 1].amounts, entries[i].amounts);
        else
            entries[kept++] = entries[i];
    }
    return kept;
}

// The entries are those of one location and type.
static void compare_entries(struct comparison *comparison, struct change_entry *entries, size_t count) {
    const struct changes_request *request = comparison->request;
    struct changes *changes = &comparison->changes;
    struct change change = {.lines = changes->all_lines + comparison->line_count};
    for (struct change_entry *entry = entries; entry < entries + count; entry++) {
        add_amounts(entry->is_new ? &change.after : &change.before, entry->amounts);
        divide(&entry->amounts, entry->is_new ? request->after.operations : request->before.operations);
    }
    add_values(&changes->before, change.before);
    add_values(&changes->after, change.after);
    divide(&change.before, request->before.operations);
    divide(&change.after, request->after.operations);
    bool same = change_lines_compare_amounts(change.before, change.after, 0) == 0;
    bool small = distance(change.before, change.after).values[changes->ranked] < request->minimum;
    if (same || small) {
        changes->hidden += !same;
        return;
    }
    change.line_count = change_lines_explain(entries, count, change.lines);
    if (!change.line_count)
        return;
    qsort_r(change.lines, change.line_count, sizeof *change.lines, compare_line_changes, &changes->ranked);
    change.location = change.lines->location;
    change.type = change.lines->type;
    comparison->line_count += change.line_count;
    changes->items[changes->count++] = change;
}

static size_t row_count(const struct changes_side *side) {
    return side->measured.table ? measured_row_count(side->snapshot, side->measured.table) : 0;
}

struct changes changes_of(const struct changes_request *request) {
    size_t room = row_count(&request->before) + row_count(&request->after) + 1;
    struct comparison comparison = {.request = request, .entries = calloc(room, sizeof *comparison.entries)};
    struct change_entry *entries = comparison.entries;
    struct changes *changes = &comparison.changes;
    changes->items = calloc(room, sizeof *changes->items);
    changes->all_lines = calloc(room, sizeof *changes->all_lines);
    cli_need_memory(entries && changes->items && changes->all_lines);
    if (request->before.measured.table)
        read_side(&comparison, &request->before, false);
    read_side(&comparison, &request->after, true);
    qsort(entries, comparison.entry_count, sizeof *entries, compare_by_subject);
    size_t count = join_equal(entries, comparison.entry_count);
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && compare_subject(&entries[start], &entries[end]) == 0)
            end++;
        compare_entries(&comparison, entries + start, end - start);
    }
    divide(&changes->before, request->before.operations);
    divide(&changes->after, request->after.operations);
    qsort_r(changes->items, changes->count, sizeof *changes->items, compare_changes, &changes->ranked);
    interned_free(&comparison.plain_names);
    free(entries);
    return *changes;
}

void changes_free(struct changes *changes) {
    free(changes->items);
    free(changes->all_lines);
}
