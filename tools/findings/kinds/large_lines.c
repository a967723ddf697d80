// Describes each line that allocates much and that no cause explains: what it makes, how often, through which call and
// for which caller.
#include "runtime/base/tables.h"
#include "runtime/model/grouping.h"
#include "tools/findings/base/blame.h"
#include "tools/findings/base/cause.h"
#include "tools/findings/base/words.h"
#include "tools/findings/kinds/kinds.h"

#define LEAST_SHARE 0.05

static double percent(uint64_t part, uint64_t whole) {
    return 100 * (double)part / (double)whole;
}

static void say_made(FILE *out, const struct finding *finding, const struct line_work *work) {
    const struct work_part *type = line_work_largest(work->types);
    if (!type || !type->totals.objects) {
        fputs("Makes objects that no sample shows", out);
        return;
    }
    fputs("Makes ", out);
    if (type->totals.bytes < work->totals.bytes / 2)
        fprintf(out, "%s objects of many types, such as ", words_count(work->totals.objects, finding->uncounted).text);
    fprintf(out, "%s %s of %s%s", words_count(type->totals.objects, finding->uncounted).text,
            words_short_type(type->name.method),
            words_bytes((double)type->totals.bytes / (double)type->totals.objects).text,
            type->totals.objects == 1              ? ""
            : snapshot_is_array(type->name.method) ? " on average"
                                                   : " each");
}

static void say_large(FILE *out, const struct findings *findings, const struct finding *finding) {
    const struct line_work *work = line_work_at(&findings->works, finding->location);
    say_made(out, finding, work);
    if (finding->via)
        fprintf(out, ", through %s", words_short_method(finding->via));
    fputc('.', out);
    const struct work_part *worker = line_work_largest(work->workers);
    if (finding->inside.method)
        fprintf(out, " About %.0f%% is made in %s.", percent(worker->totals.bytes, work->totals.bytes),
                words_short_method(worker->name.method));
    const struct work_part *caller = line_work_largest(work->callers);
    if (caller)
        fprintf(out, " Called from %s%s%s.", words_short_method(caller->name.method),
                grouping_suffix((struct label){.line = caller->name.line}).text,
                caller->totals.bytes < work->totals.bytes - work->totals.bytes / 10 ? ", among others" : "");
}

static void say_loading(FILE *out, const struct findings *findings, const struct finding *finding) {
    const struct line_work *work = line_work_at(&findings->works, finding->location);
    fprintf(out, "About %.0f%% of it goes to loading and initialising classes, which is usual at start-up.",
            percent(work->loading, work->totals.bytes));
}

static void say_passed_on(FILE *out, const struct findings *findings, const struct finding *finding) {
    const struct line_work *work = line_work_at(&findings->works, finding->location);
    fputs("The line only passes the call on, so there is nothing to change on it. The work is that of", out);
    const char *between = " ";
    for (const struct work_part *library = work->passed; library; library = library->hh.next) {
        if (library == work->passed || library->totals.bytes >= work->passed_on / 10)
            fprintf(out, "%s%s (about %.0f%%)", between, library->name.method,
                    percent(library->totals.bytes, work->passed_on));
        between = ", ";
    }
    fputc('.', out);
}

// The summary's table of lines already says as much.
static double nothing(const struct findings *findings, const struct finding *finding) {
    (void)findings;
    (void)finding;
    return 0;
}

static const struct finding_kind large_kind = {
    .name = "large", .title = "Allocates much", .say = say_large, .says_calls = true};
static const struct finding_kind loading_kind = {
    .name = "loading", .title = "Loads classes", .say = say_loading, .stake = nothing, .tier = TIER_REMARK};
static const struct finding_kind framework_kind = {.name = "framework",
                                                   .title = "A framework's own work",
                                                   .say = say_passed_on,
                                                   .stake = nothing,
                                                   .tier = TIER_REMARK};

static bool is_explained(const struct findings *findings, const struct line_work *work) {
    uint64_t explained = 0;
    for (const struct finding *each = findings->items; each < findings->items + findings->count; each++)
        if (each->kind->is_cause && row_key_compare_places(each->location, work->location) == 0)
            explained = snapshot_sum(explained, each->totals.bytes);
    return explained > work->totals.bytes / 2;
}

static struct finding describe(const struct findings *findings, const struct line_work *work) {
    struct finding finding = {.kind = &large_kind, .location = work->location, .totals = work->totals};
    if (work->passed_on > work->totals.bytes) {
        finding.kind = &framework_kind;
        for (const struct work_part *library = work->passed; library; library = library->hh.next)
            totals_add(&finding.totals, library->totals);
    } else if (work->loading > work->totals.bytes / 2) {
        finding.kind = &loading_kind;
    } else {
        const struct work_part *type = line_work_largest(work->types), *call = line_work_largest(work->calls);
        const struct work_part *worker = line_work_largest(work->workers), *caller = line_work_largest(work->callers);
        finding.subject = type ? type->name.method : NULL;
        finding.times = type ? type->totals.objects : 0;
        finding.via = call && call->totals.bytes >= work->totals.bytes / 3 ? call->name.method : NULL;
        if (finding.via && worker && worker->name.method != finding.via &&
            worker->totals.bytes >= work->totals.bytes / 10)
            finding.inside = worker->name;
        finding.caller = caller ? caller->name : finding.caller;
    }
    finding.share = (double)finding.totals.bytes / (double)findings->all.bytes;
    return finding;
}

static int largest_part_first(const struct work_part *a, const struct work_part *b) {
    return TABLE_ORDER(b->totals.bytes, a->totals.bytes);
}

static int largest_line_first(const struct line_work *a, const struct line_work *b) {
    int order = TABLE_ORDER(snapshot_sum(b->totals.bytes, b->passed_on), snapshot_sum(a->totals.bytes, a->passed_on));
    return order ? order : row_key_compare_places(a->location, b->location);
}

void large_lines_find(struct findings *findings) {
    double least = LEAST_SHARE * (double)snapshot_less(findings->all.bytes, findings->removed);
    HASH_SORT(findings->works.lines, largest_line_first);
    for (struct line_work *work = findings->works.lines; work; work = work->hh.next) {
        if ((double)work->totals.bytes + (double)work->passed_on < least)
            break;
        bool is_excluded = blame_main_heir(findings->blame, work->location).method != work->location.method;
        if (*work->location.method == '<' || is_excluded || is_explained(findings, work))
            continue;
        HASH_SORT(work->passed, largest_part_first);
        struct finding finding = describe(findings, work);
        if (cause_matters(findings, &finding))
            finding_add(findings, finding);
    }
}
