#include "tools/analysis/selection.h"

#include "runtime/base/spelling.h"
#include "runtime/model/blind_spots.h"
#include "runtime/model/grouping.h"
#include "runtime/model/operations.h"
#include "runtime/model/process_facts.h"
#include "tools/analysis/blind_choice.h"
#include "tools/analysis/chosen_measure.h"
#include "tools/analysis/gaps.h"
#include "tools/analysis/latency_table.h"
#include "tools/analysis/load.h"
#include "tools/analysis/one_off.h"
#include "tools/analysis/per.h"
#include "tools/analysis/unsampled.h"
#include "tools/base/cli.h"

#include <stdlib.h>

static const char *const flag_names[SELECT_FIELDS] = {"--type", "--location", "--site", "--thread", "--process"};

struct matcher {
    struct selection *selection;
    struct pattern *patterns[SELECT_FIELDS]; // NULL for one that does not compile
    bool present[SELECT_FIELDS];             // some row of the table that is being checked has such a name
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

static struct place field_of(const struct row_key *key, enum selection_field field) {
    const struct place places[SELECT_FIELDS] = {
        {key->type, 0}, snapshot_location(key), key->site, {key->thread, 0}, {key->process, 0}};
    return places[field];
}

static bool allows(const struct matcher *matcher, const struct row_key *key, enum selection_field field) {
    return !matcher->selection->sources[field] || matches_place(matcher, field, field_of(key, field));
}

static bool keep_row(const struct row *row, void *matcher) {
    bool kept = true;
    for (enum selection_field field = 0; kept && field < SELECT_FIELDS; field++)
        kept = allows(matcher, &row->key, field);
    return kept;
}

// The calls that --per divides by are those of the chosen threads and processes, whatever the chosen code.
static bool counts_calls(const struct row_key *key, void *matcher) {
    return (!key->thread || allows(matcher, key, SELECT_THREAD)) && allows(matcher, key, SELECT_PROCESS);
}

static void note_names_of_row(const struct table_row *row, void *context) {
    struct matcher *matcher = context;
    struct selection *selection = matcher->selection;
    const struct row_key *key = &row->key.row;
    for (enum selection_field field = 0; field < SELECT_FIELDS; field++) {
        matcher->present[field] |= field_of(key, field).method != NULL;
        if (selection->sources[field] && !selection->matched[field])
            selection->matched[field] = allows(matcher, key, field);
    }
    if (selection->sources[SELECT_LOCATION] && !selection->matched[SELECT_LOCATION] && key->caller.method)
        selection->matched_library |= matches_place(matcher, SELECT_LOCATION, key->site);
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

// Notes which patterns match, and exits if the table lacks what a flag asks about.
static void check_names(struct matcher *matcher, const struct snapshot *snapshot, const struct measure_table *table,
                        const char *path) {
    const char *const *sources = matcher->selection->sources;
    for (enum selection_field field = 0; field < SELECT_FIELDS; field++)
        matcher->present[field] = !measured_row_count(snapshot, table);
    measured_walk_rows(snapshot, table, note_names_of_row, matcher);
    if (sources[SELECT_TYPE] && !matcher->present[SELECT_TYPE])
        cli_fail("--type: the measures of '%s' have no types", table->name);
    if (sources[SELECT_THREAD] && !matcher->present[SELECT_THREAD] && table != &measured_allocation)
        cli_fail("--thread: %s holds no threads for the measures of '%s'", path, table->name);
    if (sources[SELECT_THREAD] && !matcher->present[SELECT_THREAD])
        cli_fail("--thread: %s holds no threads; profile with the agent's option +threads", path);
    if (sources[SELECT_PROCESS] && !matcher->present[SELECT_PROCESS])
        cli_fail("--process: %s holds no rows by process; make it with `jtally merge --processes rows`", path);
}

static struct matcher compile(struct selection *selection) {
    struct matcher matcher = {.selection = selection};
    for (enum selection_field field = 0; field < SELECT_FIELDS; field++) {
        if (selection->sources[field] && !*selection->sources[field])
            cli_fail("%s: the pattern is empty", flag_names[field]);
        if (selection->sources[field])
            matcher.patterns[field] = pattern_compile(selection->sources[field], &selection->problems[field]);
    }
    return matcher;
}

static bool takes_method(const char *method, void *by_method) {
    const struct matcher *matcher = by_method;
    struct row_key key = {.site.method = method};
    // A library's method and the one that is charged for it are two spots, so one match is enough.
    return (matcher->selection->sources[SELECT_LOCATION] && allows(matcher, &key, SELECT_LOCATION)) ||
           (matcher->selection->sources[SELECT_SITE] && allows(matcher, &key, SELECT_SITE));
}

static bool takes_thread(const char *thread, void *by_method) {
    return matches_name(by_method, SELECT_THREAD, thread);
}

static bool lacks_only_place(const struct row *row, void *by_row) {
    bool lacks = true;
    for (enum selection_field field = 0; lacks && field < SELECT_FIELDS; field++)
        lacks = allows(by_row, &row->key, field) != (field == SELECT_LOCATION);
    return lacks;
}

// The line of a metered or divided row is certain, and so are the thread and process of any row.
static bool may_hide_selected(const struct row *row, void *by_row) {
    const struct row_key *key = &row->key;
    bool has_line = key->divided || (!key->estimated && key->caller.method);
    return !keep_row(row, by_row) && allows(by_row, key, SELECT_PROCESS) &&
           (!key->thread || allows(by_row, key, SELECT_THREAD)) && (!has_line || allows(by_row, key, SELECT_LOCATION));
}

static void free_patterns(struct matcher *matcher) {
    for (enum selection_field field = 0; field < SELECT_FIELDS; field++)
        pattern_free(matcher->patterns[field]);
}

// One such as Long.valueOf is counted by whichever method calls it.
static bool has_library_site(const struct snapshot *kept) {
    const struct row *row = kept->rows;
    while (row && !(row->key.library && !row->key.site.line))
        row = row->hh.next;
    return row != NULL;
}

// Under --app, and for an operation, what a method allocates is charged to some other one.
static void choose_blind_spots(struct matcher *by_row, const struct snapshot *whole, struct snapshot *kept) {
    const struct selection *selection = by_row->selection;
    const char *const *sources = selection->sources;
    const struct measure_table *table = selection->by ? measured_find(kept, selection->by).table : NULL;
    bool charges_others = selection->app || (table && strcmp(table->name, OPERATIONS_TABLE) == 0);
    char *location =
        sources[SELECT_LOCATION] && !charges_others ? blind_choice_without_lines(sources[SELECT_LOCATION]) : NULL;
    char *site = sources[SELECT_SITE] && !charges_others ? blind_choice_without_lines(sources[SELECT_SITE]) : NULL;
    struct selection by_method = {.sources = {[SELECT_LOCATION] = location && *location ? location : NULL,
                                              [SELECT_SITE] = site && *site && !has_library_site(kept) ? site : NULL,
                                              [SELECT_THREAD] = sources[SELECT_THREAD]}};
    struct matcher matcher = compile(&by_method);
    bool names_methods = by_method.sources[SELECT_LOCATION] || by_method.sources[SELECT_SITE];
    struct blind_choice choice = {.takes_method = names_methods ? takes_method : NULL,
                                  .takes_thread = sources[SELECT_THREAD] ? takes_thread : NULL,
                                  .takes_jvm =
                                      !sources[SELECT_TYPE] && !sources[SELECT_LOCATION] && !sources[SELECT_SITE],
                                  .context = &matcher};
    blind_choice_apply(kept, &choice);
    if (sources[SELECT_LOCATION] && !charges_others)
        blind_choice_add_unplaced(kept, whole, &choice, lacks_only_place, by_row);
    free_patterns(&matcher);
    free(location);
    free(site);
}

static bool takes_process(const char *process, void *matcher) {
    return matches_name(matcher, SELECT_PROCESS, process);
}

static void choose_processes(struct matcher *matcher, const struct snapshot *whole, struct snapshot *kept) {
    struct selection others = *matcher->selection;
    others.sources[SELECT_PROCESS] = NULL;
    bool all_their_rows = !selection_has_patterns(&others) && !others.skip_loading;
    cli_need_memory(process_facts_narrow(kept, whole, all_their_rows, takes_process, matcher));
}

static struct snapshot *filter(struct matcher *matcher, const struct snapshot *snapshot) {
    const struct selection *selection = matcher->selection;
    struct snapshot *kept = snapshot_filter(snapshot, keep_row, matcher);
    cli_need_memory(kept);
    if (selection->sources[SELECT_PROCESS])
        choose_processes(matcher, snapshot, kept);
    choose_blind_spots(matcher, snapshot, kept);
    if (snapshot->facts.count == COUNT_SAMPLES || selection->sources[SELECT_TYPE] || selection->sources[SELECT_SITE])
        unsampled_add_blind_spot(kept, snapshot, may_hide_selected, matcher);
    match_known(matcher, snapshot, SELECT_LOCATION);
    match_known(matcher, snapshot, SELECT_SITE);
    for (enum selection_field field = 0; field < SELECT_FIELDS; field++) {
        if (!selection->sources[field])
            continue;
        char note[512];
        snprintf(note, sizeof note, "Only the rows that match %s %s", flag_names[field], selection->sources[field]);
        cli_need_memory(snapshot_add_note(kept, note));
    }
    return kept;
}

static void replace(struct snapshot **snapshot, struct snapshot *derived) {
    snapshot_free(*snapshot);
    *snapshot = derived;
}

bool selection_has_patterns(const struct selection *selection) {
    bool any = false;
    for (enum selection_field field = 0; field < SELECT_FIELDS; field++)
        any |= selection->sources[field] != NULL;
    return any;
}

static void use_view(struct snapshot **snapshot, struct snapshot **view) {
    struct snapshot *taken = *view;
    if (!taken)
        return;
    *view = NULL;
    replace(snapshot, taken);
}

static struct snapshot *load(struct selection *selection, const char *path, bool by_location) {
    struct snapshot *snapshot = load_profile(path);
    struct snapshot *views[] = {snapshot, snapshot->by_location, snapshot->by_thread};
    for (size_t i = 0; selection->infers_blind_spots && i < sizeof views / sizeof *views; i++)
        cli_need_memory(!views[i] || blind_spots_infer(views[i], views[i]));
    if (selection->sources[SELECT_THREAD] && snapshot->by_thread && selection->sources[SELECT_SITE])
        cli_fail("%s is a text report, which cannot combine --thread and --site; use a profile from data=FILE", path);
    if (selection->sources[SELECT_THREAD] && snapshot->by_thread && selection->skip_loading)
        cli_fail("%s is a text report, which cannot combine --thread and --skip-loading; use a profile from data=FILE",
                 path);
    if (selection->skip_loading)
        replace(&snapshot, one_off_skip(snapshot, path));
    if (selection->app)
        replace(&snapshot, recharge_to_app(snapshot, selection->app, path));
    if (selection->sources[SELECT_THREAD])
        gaps_warn_of_folded_threads(snapshot, path);
    if (selection->sources[SELECT_THREAD])
        use_view(&snapshot, &snapshot->by_thread);
    else if ((by_location || selection->sources[SELECT_LOCATION]) && !selection->sources[SELECT_SITE])
        use_view(&snapshot, &snapshot->by_location);
    bool by_latency = latency_table_has(selection->by);
    if (by_latency && selection->per)
        cli_fail("--by %s is the time of one call already, so it takes no --per", selection->by);
    struct matcher matcher = compile(selection);
    if (selection_has_patterns(selection)) {
        check_names(&matcher, snapshot,
                    chosen_measure_in(snapshot, by_latency ? OPERATION_TIME : selection->by, path).table, path);
        if (selection->by && selection->with_allocation)
            check_names(&matcher, snapshot, &measured_allocation, path);
    }
    if (selection->per)
        selection->operations = per_operations(snapshot, selection->per, path, counts_calls, &matcher);
    if (selection_has_patterns(selection))
        replace(&snapshot, filter(&matcher, snapshot));
    free_patterns(&matcher);
    if (by_latency)
        latency_table_add(snapshot, path);
    return snapshot;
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

static void write_divisors(FILE *out, const char *per, uint64_t old_operations, uint64_t new_operations) {
    if (per_is_number(per))
        fputs("Per operation", out);
    else
        fprintf(out, "Per call of %s", per);
    fprintf(out, ": the totals are divided by %s", spell_number(old_operations).text);
    if (new_operations != old_operations)
        fprintf(out, " before and by %s after", spell_number(new_operations).text);
    fputs(". ", out);
}

char *selection_heading(const struct selection *selection, uint64_t old_operations, uint64_t new_operations) {
    if (!selection->per && !selection->app && !selection->skip_loading)
        return NULL;
    char *heading = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&heading, &size);
    cli_need_memory(out);
    if (selection->per)
        write_divisors(out, selection->per, old_operations, new_operations);
    if (selection->app)
        fputs("Locations are estimated from sampled stacks. ", out);
    if (selection->skip_loading)
        fputs("Loading and linking are left out. ", out);
    cli_need_memory(fclose(out) == 0 && heading && size);
    heading[size - 1] = '\0';
    return heading;
}
