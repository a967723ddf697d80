// jtally merge: adds up profiles, holding only the sum and one input in memory.
#include "runtime/base/interned.h"
#include "runtime/formats/profile.h"
#include "runtime/model/measured.h"
#include "tools/analysis/gaps.h"
#include "tools/analysis/load.h"
#include "tools/analysis/unlike.h"
#include "tools/base/cli.h"
#include "tools/base/commands.h"

#include <inttypes.h>
#include <stdlib.h>

// Rows by process multiply the size of the sum, so by default only this many inputs get them.
#define MAX_INPUTS_WITH_ROWS 16

struct merger {
    struct snapshot *sum;
    struct interned *runs;      // each JVM met so far
    struct interned *processes; // their names
    bool by_process;
    bool warned;
};

// True the first time.
static bool remember(struct interned **names, const char *name) {
    bool known = interned_find(*names, name) != NULL;
    cli_need_memory(interned_add(names, name) != NULL);
    return !known;
}

// Containers reuse both process ids and host names, so a repeat gets its place among the inputs.
static char *name_process(struct merger *merger, const struct snapshot_facts *facts, const char *path, int position) {
    char *name;
    cli_need_memory((facts->pid ? asprintf(&name, "%" PRIu64 "@%s", facts->pid, facts->host ? facts->host : "")
                                : asprintf(&name, "%s", path)) >= 0);
    char *run;
    cli_need_memory(asprintf(&run, "%s %" PRIu64, name, facts->start_ms) >= 0);
    if (!remember(&merger->runs, run) && !merger->warned) {
        cli_warn("%s is from the same run as an earlier input, so what both hold is counted twice", path);
        merger->warned = true;
    }
    free(run);
    if (remember(&merger->processes, name))
        return name;
    char *numbered;
    cli_need_memory(asprintf(&numbered, "%s#%d", name, position) >= 0);
    free(name);
    return numbered;
}

static bool same_meaning(const struct measure *a, const struct measure *b) {
    return a->unit == b->unit && a->kind == b->kind;
}

static void refuse_unlike_tables(const struct snapshot *sum, const struct snapshot *input, const char *path) {
    for (const struct measure_table *table = input->tables; table; table = table->next) {
        const struct measure_table *earlier = snapshot_table(sum, table->name);
        if (!earlier)
            continue;
        size_t count = earlier->measure_count;
        bool alike = !table->distribution.name || !earlier->distribution.name ||
                     same_meaning(&table->distribution, &earlier->distribution);
        for (size_t i = 0; i < table->measure_count; i++) {
            int index = measure_table_index(earlier, table->measures[i].name);
            count += index < 0;
            alike &= index < 0 || same_meaning(&table->measures[i], &earlier->measures[index]);
        }
        if (!alike)
            cli_fail("cannot merge %s: a measure of its table '%s' has another unit or kind than before", path,
                     table->name);
        if (count > MEASURE_TABLE_MAX_MEASURES)
            cli_fail("cannot merge %s: the table '%s' would have over %d measures", path, table->name,
                     MEASURE_TABLE_MAX_MEASURES);
    }
}

static void note_unlike_kind(struct snapshot *sum, const struct snapshot *input, const char *path) {
    struct problem difference = unlike_kinds(sum, input), note;
    if (!*difference.text)
        return;
    cli_warn("%s: %s", path, difference.text);
    problem_set(&note, "This sum mixes figures: %s.", difference.text);
    cli_need_memory(snapshot_add_note(sum, note.text));
}

static void add_profile(struct merger *merger, const char *path, int position) {
    struct snapshot *input = load_profile(path);
    if (position > 1 && input->facts.objects_only != merger->sum->facts.objects_only)
        cli_fail("cannot merge %s: only some of the inputs hold bytes, and a report written with -size has none", path);
    refuse_unlike_tables(merger->sum, input, path);
    if (position > 1)
        note_unlike_kind(merger->sum, input, path);
    gaps_name_unknown_keys(input, path, merger->sum);
    char *name = name_process(merger, &input->facts, path, position);
    cli_need_memory(snapshot_merge(merger->sum, input, name, merger->by_process));
    cli_need_memory(input->processes || snapshot_describe_process(merger->sum, name, path, input->facts.command));
    free(name);
    snapshot_free(input);
}

int merge_main(int argc, char **argv) {
    const char *output = NULL;
    const char *detail = NULL;
    const struct cli_flag flags[] = {
        {"output", 'o', "FILE", "Where the sum goes; - is standard output", &output},
        {"processes", 0, "DETAIL", "Keep each process's rows (the default for up to 16 inputs) or only its totals",
         &detail},
        {0},
    };
    const struct cli_usage usage = {"merge PROFILE... -o FILE",
                                    "Adds up the profiles of many processes, exactly, into one.",
                                    flags,
                                    1,
                                    CLI_ANY_NUMBER,
                                    false};
    struct cli_operands operands = cli_parse(argc, argv, &usage);
    if (!output)
        cli_fail("merge needs -o FILE\nUsage: jtally %s", usage.synopsis);
    struct merger merger = {.sum = snapshot_new(), .by_process = operands.count <= MAX_INPUTS_WITH_ROWS};
    cli_need_memory(merger.sum);
    if (detail)
        merger.by_process = cli_choice("--processes", detail, (const char *const[]){"rows", "totals", NULL}) == 0;
    for (int i = 0; i < operands.count; i++)
        add_profile(&merger, operands.items[i], i + 1);
    if (!measured_totals_fit(merger.sum))
        cli_fail("cannot merge these profiles: the totals would not fit in 64 bits");
    FILE *out = cli_open_output(output);
    cli_need_memory(profile_write(out, merger.sum) || ferror(out));
    cli_close_output();
    interned_free(&merger.runs);
    interned_free(&merger.processes);
    snapshot_free(merger.sum);
    return CLI_OK;
}
