// jtally check: enforces a budget, or limits growth against a baseline.
#include "tools/analysis/amounts.h"
#include "tools/analysis/budget_risk.h"
#include "tools/analysis/chosen_measure.h"
#include "tools/analysis/gaps.h"
#include "tools/analysis/selection.h"
#include "tools/analysis/unlike.h"
#include "tools/base/cli.h"
#include "tools/base/commands.h"
#include "tools/export/changes_text.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

#define LISTED_CHANGES 20

struct budget {
    const char *flag;
    const char *measure; // NULL for the profile's default
    const char *typed;   // the flag's value, or NULL without the flag
    bool no_growth;      // it applies without the flag, because a baseline was given and no limit
};

enum {
    BUDGET_BYTES,
    BUDGET_OBJECTS,
    BUDGET_CHOSEN,
    BUDGETS,
};

struct checked_profiles {
    struct changes_request sides; // with no baseline, `before` is empty
    const char *path, *baseline;
};

// Chance may move a measure that is sampled by design, but is no excuse for allocation that was not counted.
static bool forgives_chance(const struct budget *budget, const struct checked_profiles *profiles) {
    return budget->no_growth && profiles->sides.after.snapshot->facts.count != COUNT_OBJECTS;
}

// In whole units, unless the amounts are per operation.
static long double allowance(const struct budget *budget, const struct checked_profiles *profiles,
                             const struct changes *changes) {
    const struct measure *measure = changes->columns[changes->ranked];
    bool fractions = profiles->sides.after.operations != 0;
    long double allowed;
    if (budget->no_growth)
        return changes->has_estimated_rows && !forgives_chance(budget, profiles)
                   ? 0
                   : amounts_margin(changes->before.variance + changes->after.variance);
    if (amounts_parse(budget->typed, measure->unit, fractions, &allowed))
        return allowed;
    char *end;
    double percent = strtod(budget->typed, &end);
    if (end == budget->typed || strcmp(end, "%") != 0 || !isfinite(percent) || percent < 0)
        cli_fail("%s takes %s, not '%s'", budget->flag, amounts_example(measure->unit), budget->typed);
    if (!profiles->baseline)
        cli_fail("%s %s needs a --baseline to be a percentage of", budget->flag, budget->typed);
    allowed = changes->before.values[changes->ranked] * percent / 100;
    return fractions ? allowed : floorl(allowed);
}

static struct changes changes_in(const struct budget *budget, const struct checked_profiles *profiles,
                                 long double *risk) {
    struct changes_request request = profiles->sides;
    request.after.measured = chosen_measure_in(request.after.snapshot, budget->measure, profiles->path);
    request.before.measured =
        profiles->baseline ? chosen_measure_again(request.before.snapshot, request.after.measured, profiles->baseline)
                           : (struct measured){0};
    if (profiles->baseline && request.after.measured.table == &measured_allocation)
        unlike_refuse_kinds(request.before.snapshot, request.after.snapshot);
    *risk = budget_risk_of(&request.before, &request.after, forgives_chance(budget, profiles));
    return changes_of(&request);
}

static bool write_verdict(FILE *out, const struct changes *changes, long double allowed, long double risk,
                          bool has_baseline) {
    const struct measure *measure = changes->columns[changes->ranked];
    enum measure_unit unit = measure->unit;
    long double before = changes->before.values[changes->ranked], after = changes->after.values[changes->ranked];
    long double excess = after - before - allowed;
    fprintf(out, "%s: %s ", excess + risk <= 0 ? "OK" : "FAILED", amounts_spell(after, unit).text);
    spell_name(out, measure->name, "");
    if (has_baseline)
        fprintf(out, " against %s in the baseline, a %s of %s", amounts_spell(before, unit).text,
                after < before ? "drop" : "growth", amounts_spell(fabsl(after - before), unit).text);
    fprintf(out, ", with %s allowed", amounts_spell(allowed, unit).text);
    if (excess > 0)
        fprintf(out, ": %s too %s", amounts_spell(excess, unit).text, unit == MEASURE_NANOSECONDS ? "much" : "many");
    if (measure->sampled && (!changes->has_estimated_rows || changes->before.variance + changes->after.variance > 0))
        fprintf(out, " (estimated to within %s)", changes_spell_margin(changes, changes->before, changes->after).text);
    if (risk > 0 && excess <= 0)
        fprintf(out, ", %s what was not counted could add %s", excess + risk > 0 ? "but" : "though",
                amounts_spell(risk, unit).text);
    fputc('\n', out);
    return excess + risk <= 0;
}

static void write_culprits(FILE *out, struct changes *changes, bool has_baseline) {
    size_t grown = 0;
    for (const struct change *change = changes->items; change < changes->items + changes->count; change++) {
        if (change->after.values[changes->ranked] > change->before.values[changes->ranked])
            changes->items[grown++] = *change;
    }
    changes->count = grown;
    if (!grown)
        return;
    fputc('\n', out);
    changes_write_table(out, changes, LISTED_CHANGES, has_baseline);
}

// Every limit is read before any verdict is written, so that bad usage prints none.
static bool enforce(const struct budget *budgets, const struct checked_profiles *profiles,
                    const struct selection *selection) {
    struct changes changes[BUDGETS] = {0};
    long double allowed[BUDGETS] = {0}, risks[BUDGETS] = {0};
    for (size_t i = 0; i < BUDGETS; i++) {
        if (budgets[i].typed || budgets[i].no_growth) {
            changes[i] = changes_in(&budgets[i], profiles, &risks[i]);
            allowed[i] = allowance(&budgets[i], profiles, &changes[i]);
        }
    }
    FILE *out = cli_open_output(NULL);
    char *heading = selection_heading(selection, profiles->sides.before.operations, profiles->sides.after.operations);
    changes_write_heading(out, heading);
    free(heading);
    struct changes *first_failure = NULL;
    for (size_t i = 0; i < BUDGETS; i++) {
        if (changes[i].items && !write_verdict(out, &changes[i], allowed[i], risks[i], profiles->baseline) &&
            !first_failure)
            first_failure = &changes[i];
    }
    if (first_failure)
        write_culprits(out, first_failure, profiles->baseline);
    if (first_failure && risks[first_failure - changes] > 0)
        budget_risk_explain(out, profiles->sides.before.snapshot, profiles->sides.after.snapshot);
    cli_close_output();
    for (size_t i = 0; i < BUDGETS; i++)
        changes_free(&changes[i]);
    return !first_failure;
}

static void warn_of_gaps(const struct selection *selection, const struct snapshot *snapshot, const char *path) {
    if (snapshot->facts.folded && selection_has_patterns(selection))
        cli_warn("%s folds its small rows, and no pattern can select those; data=FILE keeps them all", path);
    if (snapshot->uncounted)
        cli_warn("%s could not count everything in %s classes or methods; `jtally report` lists them", path,
                 spell_number(HASH_COUNT(snapshot->uncounted)).text);
}

static void settle_budgets(struct budget *budgets, const struct checked_profiles *profiles) {
    const struct snapshot *after = profiles->sides.after.snapshot;
    bool objects_only = profiles->sides.before.snapshot->facts.objects_only || after->facts.objects_only;
    struct budget *chosen = &budgets[BUDGET_CHOSEN];
    bool chose_bytes = chosen->measure ? strcasecmp(chosen->measure, "bytes") == 0 : chosen->typed != NULL;
    if (objects_only && (budgets[BUDGET_BYTES].typed || chose_bytes))
        cli_fail("%s: a report written with -size holds no bytes", chose_bytes ? "--max" : "--max-bytes");
    if (chosen->typed)
        return;
    chosen->no_growth = chosen->measure != NULL;
    if (!chosen->measure && !budgets[BUDGET_BYTES].typed && !budgets[BUDGET_OBJECTS].typed) {
        budgets[BUDGET_BYTES].no_growth = !objects_only;
        budgets[BUDGET_OBJECTS].no_growth = true;
    }
}

int check_main(int argc, char **argv) {
    struct budget budgets[BUDGETS] = {
        [BUDGET_BYTES] = {.flag = "--max-bytes", .measure = "bytes"},
        [BUDGET_OBJECTS] = {.flag = "--max-objects", .measure = "objects"},
        [BUDGET_CHOSEN] = {.flag = "--max"},
    };
    struct checked_profiles profiles = {0};
    struct selection selection = {.infers_blind_spots = true};
    const struct cli_flag flags[] = {
        {"max-bytes", 0, "SIZE", "At most this many bytes, such as 0, 4096 or 512k", &budgets[BUDGET_BYTES].typed},
        {"max-objects", 0, "N", "At most this many objects", &budgets[BUDGET_OBJECTS].typed},
        {"by", 0, "MEASURE", "Check this measure of the profile, with --max or --baseline", &selection.by},
        {"max", 0, "AMOUNT", "At most this much of that measure, such as 64m or 250ms", &budgets[BUDGET_CHOSEN].typed},
        {"baseline", 0, "PROFILE", "Limit growth over this profile: to zero, or to the maximums, which may be like 5%",
         &profiles.baseline},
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
    profiles.path = cli_parse(argc, argv, &usage).items[0];
    budgets[BUDGET_CHOSEN].measure = selection.by;
    if (selection.by && !budgets[BUDGET_CHOSEN].typed && !profiles.baseline)
        cli_fail("check --by %s needs --max or --baseline", selection.by);
    if (!budgets[BUDGET_BYTES].typed && !budgets[BUDGET_OBJECTS].typed && !budgets[BUDGET_CHOSEN].typed &&
        !profiles.baseline)
        cli_fail("check needs --max-bytes, --max-objects, --max or --baseline\nUsage: jtally %s", usage.synopsis);
    selection.with_allocation = budgets[BUDGET_BYTES].typed || budgets[BUDGET_OBJECTS].typed;

    struct snapshot *after = selection_load_locations(&selection, profiles.path);
    profiles.sides.after = (struct changes_side){.snapshot = after, .operations = selection.operations};
    struct snapshot *before =
        profiles.baseline ? selection_load_locations(&selection, profiles.baseline) : snapshot_new();
    cli_need_memory(before);
    profiles.sides.before = (struct changes_side){.snapshot = before, .operations = selection.operations};
    gaps_refuse_start(after, profiles.path);
    gaps_refuse_start(before, profiles.baseline);
    settle_budgets(budgets, &profiles);
    warn_of_gaps(&selection, after, profiles.path);
    int status = CLI_BAD_INPUT;
    if (selection_report_unmatched(&selection)) {
        if (profiles.baseline)
            unlike_warn(before, after);
        status = enforce(budgets, &profiles, &selection) ? CLI_OK : CLI_CHECK_FAILED;
    }
    snapshot_free(before);
    snapshot_free(after);
    return status;
}
