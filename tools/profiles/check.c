// jtally check: enforces a budget, or limits growth against a baseline.
#include "runtime/base/spelling.h"
#include "runtime/base/units.h"
#include "tools/analysis/changes_text.h"
#include "tools/analysis/gaps.h"
#include "tools/analysis/selection.h"
#include "tools/base/cli.h"
#include "tools/base/commands.h"

#include <math.h>
#include <stdlib.h>

#define LISTED_CHANGES 20

struct budget {
    const char *measure; // `bytes` or `objects`
    const char *typed;   // the flag's value, or NULL for no limit
    uint64_t amount;
    double percent; // of the baseline
};

static void parse_budget(struct budget *budget, bool (*parse)(const char *, uint64_t *), bool has_baseline) {
    if (!budget->typed || parse(budget->typed, &budget->amount))
        return;
    char *end;
    budget->amount = 0;
    budget->percent = strtod(budget->typed, &end);
    if (end == budget->typed || strcmp(end, "%") != 0 || !isfinite(budget->percent) || budget->percent < 0)
        cli_fail("--max-%s takes a whole number such as %s, not '%s'", budget->measure,
                 parse == units_parse_size ? "4096, 512k or 1.5m" : "0 or 1,000,000", budget->typed);
    if (!has_baseline)
        cli_fail("--max-%s %s needs a --baseline to be a percentage of", budget->measure, budget->typed);
}

static bool within(FILE *out, const struct budget *budget, uint64_t before, uint64_t after, bool has_baseline) {
    if (!budget->typed)
        return true;
    long double share = (long double)before * budget->percent / 100;
    uint64_t allowed = snapshot_sum(budget->amount, share < (long double)UINT64_MAX ? (uint64_t)share : UINT64_MAX);
    uint64_t used = snapshot_less(after, before);
    fprintf(out, "%s: %s %s", used <= allowed ? "OK" : "FAILED", spell_number(after).text, budget->measure);
    if (has_baseline)
        fprintf(out, " against %s in the baseline, a growth of %s", spell_number(before).text, spell_number(used).text);
    fprintf(out, ", with %s allowed", spell_number(allowed).text);
    if (used > allowed)
        fprintf(out, ": %s too many", spell_number(used - allowed).text);
    fputc('\n', out);
    return used <= allowed;
}

static void write_culprits(FILE *out, const struct snapshot *before, const struct snapshot *after, bool by_objects,
                           bool has_baseline) {
    struct changes changes = changes_between(before, after, by_objects);
    size_t grown = 0;
    for (size_t i = 0; i < changes.count; i++) {
        struct totals growth = totals_less(changes.items[i].after, changes.items[i].before);
        if (by_objects ? growth.objects : growth.bytes)
            changes.items[grown++] = changes.items[i];
    }
    changes.count = grown;
    fputc('\n', out);
    changes_write_table(out, &changes, LISTED_CHANGES, has_baseline);
    changes_free(&changes);
}

static void warn_of_gaps(const struct selection *selection, const struct snapshot *snapshot, const char *path) {
    bool selected = false;
    for (enum selection_field field = 0; field < SELECT_FIELDS; field++)
        selected |= selection->sources[field] != NULL;
    if (snapshot->facts.folded && selected)
        cli_warn("%s folds its small rows, and no pattern can select those; data=FILE keeps them all", path);
    if (snapshot->uncounted)
        cli_warn("%s could not count everything in %s classes or methods; `jtally report` lists them", path,
                 spell_number(HASH_COUNT(snapshot->uncounted)).text);
}

int check_main(int argc, char **argv) {
    struct budget bytes = {.measure = "bytes"};
    struct budget objects = {.measure = "objects"};
    const char *baseline = NULL;
    struct selection selection = {0};
    const struct cli_flag flags[] = {
        {"max-bytes", 0, "SIZE", "At most this many bytes, such as 0, 4096 or 512k", &bytes.typed},
        {"max-objects", 0, "N", "At most this many objects", &objects.typed},
        {"baseline", 0, "PROFILE", "Limit growth over this profile: to zero, or to the maximums, which may be like 5%",
         &baseline},
        SELECTION_FLAGS(selection),
        {0},
    };
    const struct cli_usage usage = {"check PROFILE [FLAGS]",
                                    "Exits 1, and names the lines responsible, if the chosen rows together are over a "
                                    "budget.\nA pattern that matches nothing known is an error.",
                                    flags,
                                    1,
                                    1,
                                    false};
    const char *path = cli_parse(argc, argv, &usage).items[0];
    bool no_growth = !bytes.typed && !objects.typed;
    if (no_growth && !baseline)
        cli_fail("check needs --max-bytes, --max-objects or --baseline\nUsage: jtally %s", usage.synopsis);
    parse_budget(&bytes, units_parse_size, baseline != NULL);
    parse_budget(&objects, units_parse_count, baseline != NULL);

    struct snapshot *after = selection_load_locations(&selection, path);
    struct snapshot *before = baseline ? selection_load_locations(&selection, baseline) : snapshot_new();
    cli_need_memory(before);
    gaps_refuse_start(after, path);
    gaps_refuse_start(before, baseline);
    bool objects_only = before->facts.objects_only || after->facts.objects_only;
    if (bytes.typed && objects_only)
        cli_fail("--max-bytes: a report written with -size holds no bytes");
    if (no_growth) {
        bytes.typed = objects_only ? NULL : "0";
        objects.typed = "0";
    }
    warn_of_gaps(&selection, after, path);
    int status = CLI_BAD_INPUT;
    if (selection_report_unmatched(&selection)) {
        if (baseline)
            changes_warn_of_unlike(before, after);
        FILE *out = cli_open_output(NULL);
        struct totals old = snapshot_totals(before);
        struct totals now = snapshot_totals(after);
        bool bytes_pass = within(out, &bytes, old.bytes, now.bytes, baseline != NULL);
        bool objects_pass = within(out, &objects, old.objects, now.objects, baseline != NULL);
        status = bytes_pass && objects_pass ? CLI_OK : CLI_CHECK_FAILED;
        if (status != CLI_OK)
            write_culprits(out, before, after, bytes_pass, baseline != NULL);
        cli_close_output();
    }
    snapshot_free(before);
    snapshot_free(after);
    return status;
}
