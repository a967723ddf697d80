#include "tools/text/view.h"

// Not const, since it stands in for names that are parts of a line.
static char folded[] = SNAPSHOT_FOLDED;

static size_t level_count(enum text_view view) {
    return view == TEXT_BY_TYPE ? VIEW_MAX_LEVELS : view == TEXT_BY_LOCATION ? 2 : 3;
}

static void extend_type_key(struct row_key *key, size_t depth, char *name) {
    if (depth == 0) {
        key->type = name;
    } else if (depth == 1) {
        key->site = scan_place(name, &key->cloned);
    } else if (strcmp(name, SNAPSHOT_UNKNOWN) != 0) {
        // What looked like the caller was the library method.
        key->via = key->caller.method ? key->caller.method : key->site.method;
        key->caller = scan_place(name, &key->cloned);
        key->library = true;
    }
}

static void extend_key(enum text_view view, struct row_key *key, size_t depth, char *name) {
    if (view == TEXT_BY_TYPE)
        extend_type_key(key, depth, name);
    else if (depth == level_count(view) - 1)
        key->type = name;
    else if (depth == level_count(view) - 2)
        key->site = scan_place(name, &key->cloned);
    else
        key->thread = name;
}

static bool does_not_add_up(struct problem *problem) {
    return problem_set(problem, "it is truncated or damaged: a row is not the sum of the rows under it");
}

// Only the main measure must add up: with histograms, aprof prints too few objects in location and summary rows.
static uint64_t main_measure(const struct view_reader *reader, struct totals totals) {
    return reader->snapshot->facts.objects_only ? totals.objects : totals.bytes;
}

static bool close_level(struct view_reader *reader, struct problem *problem) {
    size_t depth = --reader->open;
    struct view_level *level = &reader->levels[depth];
    struct row *row = &level->row;
    bool needs_children = !level->summary && depth < (reader->view == TEXT_BY_THREAD ? 2U : 1U);
    if (level->has_children ? main_measure(reader, row->totals) > 0 : needs_children)
        return does_not_add_up(problem);
    // What the children left over is what a summary row among them did not show.
    bool left_over = row->totals.objects || row->totals.bytes;
    for (size_t i = 0; i < row->buckets; i++)
        left_over |= row->histogram[i] > 0;
    if (level->has_children)
        extend_key(reader->view, &row->key, depth + 1, folded);
    return !left_over || snapshot_add_row(reader->snapshot, row) || problem_set(problem, "out of memory");
}

static void take_from(struct view_level *parent, const struct row *child) {
    parent->has_children = true;
    parent->row.totals = totals_less(parent->row.totals, child->totals);
    for (size_t i = 0; i < child->buckets && i < parent->row.buckets; i++)
        parent->histogram[i] = snapshot_less(parent->histogram[i], child->histogram[i]);
}

bool view_add(struct view_reader *reader, struct scanned_row *row, struct problem *problem) {
    if (reader->view == TEXT_BY_LOCATION && row->depth == 2 && strcmp(row->name, TEXT_ELIMINATED) == 0) {
        struct row *type = &reader->levels[1].row;
        type->verdict = row->totals.objects > type->totals.objects / 2 ? JIT_REMOVED : JIT_NO_VERDICT;
        return true;
    }
    if (row->depth > reader->open || row->depth >= level_count(reader->view))
        return problem_set(problem, "a row is indented too far");
    while (reader->open > row->depth) {
        if (!close_level(reader, problem))
            return false;
    }
    struct view_level *parent = row->depth ? &reader->levels[row->depth - 1] : NULL;
    struct view_level *level = &reader->levels[reader->open++];
    level->has_children = false;
    level->summary = row->summary;
    level->row = (struct row){
        .key = parent ? parent->row.key : (struct row_key){.type = folded, .site.method = folded},
        .totals = row->totals,
        .histogram = memcpy(level->histogram, row->histogram, row->buckets * sizeof *row->histogram),
        .buckets = (uint32_t)row->buckets,
        .verdict = row->eliminated ? JIT_REMOVED : JIT_NO_VERDICT,
    };
    level->row.key.estimated = row->estimated;
    extend_key(reader->view, &level->row.key, row->depth, row->summary ? folded : row->name);
    reader->snapshot->facts.folded |= row->summary || strcmp(row->name, folded) == 0;
    if (!parent)
        return true;
    // A histogram with only its first bucket is not printed.
    if (parent->row.buckets && !row->buckets && !row->summary)
        level->histogram[level->row.buckets++] = row->totals.objects;
    if (main_measure(reader, row->totals) > main_measure(reader, parent->row.totals))
        return does_not_add_up(problem);
    take_from(parent, &level->row);
    return true;
}

bool view_may_end(const struct view_reader *reader, const struct snapshot *by_location) {
    if (reader->view != TEXT_BY_TYPE || !reader->open || reader->open == VIEW_MAX_LEVELS || !by_location)
        return true;
    const struct view_level *last = &reader->levels[reader->open - 1];
    struct place charged = snapshot_location(&last->row.key);
    if (last->summary || strcmp(charged.method, folded) == 0)
        return true;
    for (const struct row *row = by_location->rows; row; row = row->hh.next) {
        if (strcmp(row->key.type, last->row.key.type) == 0 && strcmp(row->key.site.method, charged.method) == 0 &&
            row->key.site.line == charged.line)
            return row->totals.objects >= last->row.totals.objects;
    }
    return false;
}

bool view_finish(struct view_reader *reader, struct problem *problem) {
    while (reader->open) {
        if (!close_level(reader, problem))
            return false;
    }
    return true;
}
