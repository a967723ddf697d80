#include "tools/analysis/selection.h"

#include "runtime/model/grouping.h"
#include "tools/analysis/load.h"
#include "tools/base/cli.h"

#include <stdlib.h>

static const char *const flag_names[SELECT_FIELDS] = {"--type", "--location", "--site", "--thread", "--process"};

struct matcher {
    struct selection *selection;
    struct pattern *patterns[SELECT_FIELDS]; // NULL for one that does not compile
};

// A name copied from a report matches too, though `byte[]` and `Map$Entry` are no good as patterns.
static bool matches_name(const struct matcher *matcher, enum selection_field field, const char *name) {
    return strcmp(name, matcher->selection->sources[field]) == 0 ||
           (matcher->patterns[field] && pattern_search(matcher->patterns[field], name));
}

static bool matches_place(const struct matcher *matcher, enum selection_field field, struct place place) {
    if (!place.method)
        return false;
    bool matched = matches_name(matcher, field, place.method);
    if (!matched && place.line) {
        char *name;
        cli_need_memory(
            asprintf(&name, "%s%s", place.method, grouping_suffix((struct label){.line = place.line}).text) >= 0);
        matched = matches_name(matcher, field, name);
        free(name);
    }
    return matched;
}

static bool keep_row(const struct row *row, void *context) {
    const struct matcher *matcher = context;
    struct selection *selection = matcher->selection;
    const struct row_key *key = &row->key;
    const struct place places[SELECT_FIELDS] = {
        {key->type, 0}, snapshot_location(key), key->site, {key->thread, 0}, {key->process, 0}};
    bool kept = true;
    for (enum selection_field field = 0; field < SELECT_FIELDS; field++) {
        if (selection->sources[field] && (kept || !selection->matched[field])) {
            bool matched = matches_place(matcher, field, places[field]);
            selection->matched[field] |= matched;
            kept &= matched;
        }
    }
    if (selection->sources[SELECT_LOCATION] && !selection->matched[SELECT_LOCATION] && key->caller.method)
        selection->matched_library |= matches_place(matcher, SELECT_LOCATION, key->site);
    return kept;
}

static void match_known(const struct matcher *matcher, const struct snapshot *snapshot, enum selection_field field) {
    struct selection *selection = matcher->selection;
    // Zero would be true of a library method, but not what was meant.
    if (!selection->sources[field] || (field == SELECT_LOCATION && selection->matched_library))
        return;
    for (const struct known_location *known = snapshot->known; known && !selection->matched[field];
         known = known->hh.next)
        selection->matched[field] = matches_name(matcher, field, known->method);
}

static void require_detail(const struct selection *selection, const struct snapshot *snapshot, const char *path) {
    bool threads = !snapshot->rows;
    bool processes = !snapshot->rows;
    for (const struct row *row = snapshot->rows; row; row = row->hh.next) {
        threads |= row->key.thread != NULL;
        processes |= row->key.process != NULL;
    }
    if (selection->sources[SELECT_THREAD] && !threads)
        cli_fail("--thread: %s holds no threads; profile with the agent's option +threads", path);
    if (selection->sources[SELECT_PROCESS] && !processes)
        cli_fail("--process: %s holds no rows by process; make it with `jtally merge --processes rows`", path);
}

static struct snapshot *filter(struct selection *selection, const struct snapshot *snapshot) {
    struct matcher matcher = {.selection = selection};
    for (enum selection_field field = 0; field < SELECT_FIELDS; field++) {
        if (selection->sources[field] && !*selection->sources[field])
            cli_fail("%s: the pattern is empty", flag_names[field]);
        if (selection->sources[field])
            matcher.patterns[field] = pattern_compile(selection->sources[field], &selection->problems[field]);
    }
    struct snapshot *kept = snapshot_filter(snapshot, keep_row, &matcher);
    cli_need_memory(kept);
    match_known(&matcher, snapshot, SELECT_LOCATION);
    match_known(&matcher, snapshot, SELECT_SITE);
    for (enum selection_field field = 0; field < SELECT_FIELDS; field++) {
        if (!selection->sources[field])
            continue;
        pattern_free(matcher.patterns[field]);
        char note[512];
        snprintf(note, sizeof note, "Only the rows that match %s %s", flag_names[field], selection->sources[field]);
        cli_need_memory(snapshot_add_note(kept, note));
    }
    return kept;
}

static void use_view(struct snapshot **snapshot, struct snapshot **view) {
    struct snapshot *taken = *view;
    if (!taken)
        return;
    *view = NULL;
    snapshot_free(*snapshot);
    *snapshot = taken;
}

static struct snapshot *load(struct selection *selection, const char *path, bool by_location) {
    struct snapshot *snapshot = load_profile(path);
    if (selection->sources[SELECT_THREAD] && snapshot->by_thread && selection->sources[SELECT_SITE])
        cli_fail("%s is a text report, which cannot combine --thread and --site; use a profile from data=FILE", path);
    if (selection->sources[SELECT_THREAD])
        use_view(&snapshot, &snapshot->by_thread);
    else if ((by_location || selection->sources[SELECT_LOCATION]) && !selection->sources[SELECT_SITE])
        use_view(&snapshot, &snapshot->by_location);
    bool any = false;
    for (enum selection_field field = 0; field < SELECT_FIELDS; field++)
        any |= selection->sources[field] != NULL;
    if (!any)
        return snapshot;
    require_detail(selection, snapshot, path);
    struct snapshot *kept = filter(selection, snapshot);
    snapshot_free(snapshot);
    return kept;
}

struct snapshot *selection_load(struct selection *selection, const char *path) {
    return load(selection, path, false);
}

struct snapshot *selection_load_locations(struct selection *selection, const char *path) {
    return load(selection, path, true);
}

bool selection_report_unmatched(const struct selection *selection) {
    bool all = true;
    for (enum selection_field field = 0; field < SELECT_FIELDS; field++) {
        if (!selection->sources[field] || selection->matched[field])
            continue;
        if (*selection->problems[field].text)
            cli_fail("%s: %s", flag_names[field], selection->problems[field].text);
        all = false;
        cli_warn("%s '%s' matches no known %s%s", flag_names[field], selection->sources[field], flag_names[field] + 2,
                 field == SELECT_LOCATION && selection->matched_library
                     ? ". It matches library code, whose callers are charged: --site selects that"
                     : "");
    }
    return all;
}

bool selection_by_objects(const char *by, bool objects_only) {
    bool by_objects = cli_choice("--by", by, (const char *const[]){"bytes", "objects", NULL}) == 1;
    if (by && !by_objects && objects_only)
        cli_fail("--by bytes: a report written with -size holds no bytes");
    return by_objects || objects_only;
}
