// `jtally selftest`: compares what the agent counts on the user's JVM with what Selftest.java says it allocated.
#include "runtime/base/spelling.h"
#include "tools/analysis/load.h"
#include "tools/base/cli.h"
#include "tools/base/commands.h"
#include "tools/selftest/trial.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define ROW_FORMAT "%-5s %-17s %9s %9s %11s %11s  %s\n"
#define REFUSAL "refuse "

struct expectation {
    char check[64];
    char location[128];
    char type[128];
    struct totals totals;
};

static bool parse_expectation(const char *line, struct expectation *expected) {
    return sscanf(line, "expect %63s %127s %127s %" SCNu64 " %" SCNu64, expected->check, expected->location,
                  expected->type, &expected->totals.objects, &expected->totals.bytes) == 5;
}

static struct totals counted_for(const struct snapshot *snapshot, const struct expectation *expected) {
    struct totals counted = {0};
    for (const struct row *row = snapshot->rows; row; row = row->hh.next) {
        const char *location = snapshot_location(&row->key).method;
        if (location && strcmp(location, expected->location) == 0 && strcmp(row->key.type, expected->type) == 0)
            totals_add(&counted, row->totals);
    }
    return counted;
}

static bool compare(const struct snapshot *snapshot, const struct expectation *expected) {
    struct totals counted = counted_for(snapshot, expected);
    bool exact = counted.objects == expected->totals.objects && counted.bytes == expected->totals.bytes;
    printf(ROW_FORMAT, exact ? "ok" : "WRONG", expected->check, spell_number(expected->totals.objects).text,
           spell_number(counted.objects).text, spell_number(expected->totals.bytes).text,
           spell_number(counted.bytes).text, expected->type);
    return exact;
}

static void print_heading(const char *java, const struct snapshot *snapshot) {
    printf("Checking %s (%s)\n\n", java, snapshot->facts.jvm ? snapshot->facts.jvm : "an unknown JVM");
    printf("%-23s %19s %23s\n", "", "objects", "bytes");
    printf(ROW_FORMAT, "", "check", "expected", "counted", "expected", "counted", "type");
}

// Lines that the JVM prints of its own, as under -verbose:gc, are passed over.
static int judge(const char *java, struct trial trial) {
    struct snapshot *snapshot = NULL;
    int compared = 0, wrong = 0;
    for (char line[1024]; fgets(line, sizeof line, trial.output);) {
        line[strcspn(line, "\n")] = '\0';
        if (strncmp(line, REFUSAL, strlen(REFUSAL)) == 0)
            cli_fail("%s", line + strlen(REFUSAL));
        struct expectation expected;
        if (!parse_expectation(line, &expected))
            continue;
        if (!snapshot) {
            snapshot = load_profile(trial.profile);
            print_heading(java, snapshot);
        }
        compared++;
        wrong += !compare(snapshot, &expected);
    }
    snapshot_free(snapshot);
    if (!compared)
        cli_warn("%s ran no check", java);
    else if (wrong)
        printf("\n%d of %d counts are wrong.\n", wrong, compared);
    else
        printf("\nAll %d counts are exact.\n", compared);
    return compared && !wrong ? CLI_OK : CLI_CHECK_FAILED;
}

// A JVM that cannot start says why on standard output.
static int explain_failure(const char *java, struct trial trial) {
    struct expectation expected;
    for (char line[1024]; fgets(line, sizeof line, trial.output);) {
        if (!parse_expectation(line, &expected))
            fputs(line, stderr);
    }
    cli_warn("%s ended with status %d", java, trial.status);
    return CLI_CHECK_FAILED;
}

int selftest_main(int argc, char **argv) {
    const char *home = getenv("JAVA_HOME");
    char *usual;
    cli_need_memory(asprintf(&usual, home && *home ? "%s/bin/java" : "java", home) >= 0);
    const char *java = usual;
    const struct cli_flag flags[] = {
        {"java", 0, "PATH", "the JVM to check; by default $JAVA_HOME/bin/java, or else java", &java}, {0}};
    struct cli_operands names = cli_parse(
        argc, argv,
        &(struct cli_usage){
            .synopsis = "selftest [NAME...] [FLAGS]",
            .description =
                "Runs code with known allocations under the agent, and prints expected beside counted.\n"
                "NAME is a check from the table that it prints, or `all`. Put JVM flags in JAVA_TOOL_OPTIONS.",
            .flags = flags,
            .max_operands = CLI_ANY_NUMBER});
    struct trial trial = trial_run(java, names.items, names.count);
    int status = trial.status ? explain_failure(java, trial) : judge(java, trial);
    fclose(trial.output);
    free(usual);
    return status;
}
