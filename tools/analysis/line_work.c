#include "tools/analysis/line_work.h"

#include "runtime/base/interned.h"
#include "tools/base/entries.h"

#include <string.h>

struct work_walker {
    const struct snapshot *snapshot;
    size_t measure;
    struct line_works works;
};

void line_work_add_part(struct work_part **parts, struct place name, struct totals totals) {
    if (name.method)
        totals_add(&ENTRY_FOR(*parts, name, name, SNAPSHOT_PLACE_BYTES)->totals, totals);
}

const struct work_part *line_work_largest(const struct work_part *parts) {
    const struct work_part *largest = parts;
    for (; parts; parts = parts->hh.next)
        largest = parts->totals.bytes > largest->totals.bytes ? parts : largest;
    return largest;
}

static struct line_work *work_for(struct work_walker *walker, struct place location) {
    return ENTRY_FOR(walker->works.lines, location, location, SNAPSHOT_PLACE_BYTES);
}

static struct place library_of(struct work_walker *walker, const struct call_path *path) {
    char label[PACKAGES_LABEL_SIZE];
    library_work_label(path, label);
    const char *name = interned_find(walker->snapshot->store.names, label);
    name = name ? name : interned_add(&walker->works.labels, label);
    cli_need_memory(name);
    return (struct place){name, 0};
}

// Returns the library's work.
static struct line_work *pass_on(struct work_walker *walker, const struct call_path *path, struct line_work *line,
                                 struct totals totals) {
    struct line_work *library = work_for(walker, library_of(walker, path));
    line->passed_on = snapshot_sum(line->passed_on, totals.bytes);
    library->passed_on = snapshot_sum(library->passed_on, totals.bytes);
    line_work_add_part(&line->passed, library->location, totals);
    line_work_add_part(&library->passed, line->location, totals);
    return library;
}

static void add_path(const struct call_path *path, void *context) {
    struct work_walker *walker = context;
    struct totals totals = {path->totals.objects, path->figures[walker->measure].value};
    if (!totals.bytes || (path->row && path->row->verdict == JIT_REMOVED))
        return;
    struct line_work *work = work_for(walker, snapshot_location(path->key));
    size_t start = library_work_start(path);
    const char *call = path->key->via || !start || start == path->depth ? path->key->via : path->frames[start].method;
    if (library_work_is_passed_on(path)) {
        work = pass_on(walker, path, work, totals);
        call = NULL;
    } else {
        line_work_add_part(&work->callers, library_work_caller(path), totals);
    }
    totals_add(&work->totals, totals);
    line_work_add_part(&work->types, (struct place){path->key->type, 0}, totals);
    if (library_work_is_loading(path)) {
        work->loading = snapshot_sum(work->loading, totals.bytes);
        return;
    }
    line_work_add_part(&work->calls, (struct place){call, 0}, totals);
    struct place worker = {library_work_frame(path).method, 0};
    bool for_library = worker.method && strcmp(work->location.method, LINE_WORK_JDK) == 0;
    line_work_add_part(&work->workers, for_library ? library_of(walker, path) : worker, totals);
}

struct line_works line_work_of(const struct snapshot *snapshot, struct measured measured) {
    struct work_walker walker = {.snapshot = snapshot, .measure = measured.index};
    call_paths_walk_table(snapshot, measured.table, add_path, &walker);
    return walker.works;
}

const struct line_work *line_work_at(const struct line_works *works, struct place location) {
    const struct line_work *work = works->lines;
    while (work && row_key_compare_places(work->location, location) != 0)
        work = work->hh.next;
    return work;
}

void line_work_free(struct line_works *works) {
    for (struct line_work *work = works->lines; work; work = work->hh.next) {
        TABLE_FREE(work->types);
        TABLE_FREE(work->calls);
        TABLE_FREE(work->workers);
        TABLE_FREE(work->callers);
        TABLE_FREE(work->passed);
    }
    TABLE_FREE(works->lines);
    interned_free(&works->labels);
}
