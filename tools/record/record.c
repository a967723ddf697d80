// jtally record: one command from a program to its profile, its page and a summary.
#include "runtime/base/outfile.h"
#include "runtime/base/units.h"
#include "runtime/options/options_parse.h"
#include "tools/base/cli.h"
#include "tools/base/commands.h"
#include "tools/jvm/agent_options.h"
#include "tools/record/recording.h"
#include "tools/session/waiting.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DEFAULT_COUNT "count=lines" // of a running JVM
#define DEFAULT_APP "app=auto"
#define DEFAULT_STACKS "stacks=auto"
#define DEFAULT_TIMELINE "timeline=10ms"
#define DEFAULT_CPU "cpu=10ms"
#define DEFAULT_WALL "wall=10ms"

static int length_without_extension(const char *name) {
    const char *dot = strrchr(name, '.');
    bool ours = dot && (strcasecmp(dot, ".json") == 0 || strcasecmp(dot, ".html") == 0);
    return (int)(ours ? (size_t)(dot - name) : strlen(name));
}

// Refuses now, and not after an hour's recording.
static char *writable_path(const char *name, const char *extension) {
    char *path;
    struct outfile trial;
    cli_need_memory(asprintf(&path, "%.*s%s", length_without_extension(name), name, extension) >= 0);
    if (outfile_is_stream(path) || !outfile_open(&trial, path))
        cli_fail("cannot write %s: %s", path, outfile_is_stream(path) ? "it is not a plain file" : strerror(errno));
    outfile_discard(&trial);
    return path;
}

static char *join(const char *first, const char *second) {
    char *text;
    cli_need_memory(asprintf(&text, "%s%s%s", first, *second ? ":" : "", second) >= 0);
    return text;
}

// A default gives way to a config file's value, which would otherwise lose to it, and is left out where it has no use.
static void write_defaults(char *text, size_t size, const char *own, bool attaches) {
    struct problem ignored;
    struct options *given = options_parse(own, "", &ignored);
    bool has_cpu = given && given->cpu_ns;
    options_free(given);
    // Without CPU time, -allocations would be refused.
    char *with_cpu = join(DEFAULT_CPU, own);
    given = agent_options_check(with_cpu);
    bool counts = given->allocations;
    snprintf(text, size, "file=:data=:+lines%s%s%s%s%s%s",
             attaches && counts && !given->count_given ? ":" DEFAULT_COUNT : "", counts ? ":+offheap" : "",
             given->callers && !given->app.count ? ":" DEFAULT_APP : "",
             counts && !given->stacks_bytes ? ":" DEFAULT_STACKS : "",
             counts && !given->timeline_ns ? ":" DEFAULT_TIMELINE : "", has_cpu ? "" : ":" DEFAULT_CPU);
    if (!given->wall_ns)
        strncat(text, ":" DEFAULT_WALL, size - strlen(text) - 1);
    options_free(given);
    free(with_cpu);
}

static char *agent_options(char *const *words, int count, bool attaches) {
    char *own = agent_options_join(words, count);
    char defaults[128];
    write_defaults(defaults, sizeof defaults, own, attaches);
    char *text = join(defaults, own);
    free(own);
    struct options *options = agent_options_check(text);
    if (*options->data)
        cli_fail("record takes no data=; -o NAME says where the profile goes");
    options_free(options);
    return text;
}

static bool is_option(const char *word) {
    return !*word || strchr(word, '=') || strchr("+-", *word) || strchr("+-", word[strlen(word) - 1]);
}

// The JVM's id or name may stand before or after the options. Takes it out of them.
static const char *take_jvm(struct cli_operands *operands, const struct cli_usage *usage) {
    const char *jvm = NULL;
    int options = 0;
    for (int i = 0; i < operands->count; i++) {
        if (is_option(operands->items[i]))
            operands->items[options++] = operands->items[i];
        else
            jvm = operands->items[i];
    }
    if (options != operands->count - 1)
        cli_fail("record needs a process id, or a command after --\nUsage: jtally %s", usage->synopsis);
    operands->count = options;
    return jvm;
}

int record_main(int argc, char **argv) {
    const char *delay = NULL, *duration = NULL, *name = "profile";
    const struct cli_flag flags[] = {
        {"delay", 0, "TIME", "Leave out this much at the start, such as 10s", &delay},
        {"duration", 0, "TIME", "Record for this long, instead of until the program ends or Ctrl-C", &duration},
        {"output", 'o', "NAME", "Write NAME.json and NAME.html; the default is profile", &name},
        {0},
    };
    const struct cli_usage usage = {
        .synopsis = "record [OPTIONS] [FLAGS] (PID | -- COMMAND...)",
        .description = "Profiles a running JVM or a command, writes the profile and its page, and prints a summary.\n"
                       "It turns on +lines, +offheap, " DEFAULT_APP ", " DEFAULT_STACKS ", " DEFAULT_TIMELINE
                       ", " DEFAULT_CPU " and " DEFAULT_WALL ",\nand for a PID " DEFAULT_COUNT
                       ". `jtally options` lists the OPTIONS, which override those.",
        .flags = flags,
        .max_operands = CLI_ANY_NUMBER,
        .dashed_operands = true,
    };
    struct cli_operands operands = cli_parse(argc, argv, &usage);
    if (operands.before_separator == operands.count)
        cli_fail("record needs a command after --\nUsage: jtally %s", usage.synopsis);
    const char *pid = operands.before_separator < 0 ? take_jvm(&operands, &usage) : NULL;
    int option_count = pid ? operands.count : operands.before_separator;
    if (!length_without_extension(name) || strcmp(name, "-") == 0 || name[strlen(name) - 1] == '/')
        cli_fail("-o takes a name for the two files, such as before or out/before, not '%s'", name);

    struct recording recording = {
        .has_own_options = option_count > 0,
        .delay = waiting_parse_time("--delay", delay),
        .duration = waiting_parse_time("--duration", duration),
    };
    if (duration && !recording.duration)
        cli_fail("--duration needs a time above zero; without it, the recording lasts until the program ends");
    recording.options = agent_options(operands.items, option_count, pid != NULL);
    struct options *options = agent_options_check(recording.options);
    recording.awaits_jit = !delay && options_have_probes(options);
    options_free(options);
    recording.profile_path = writable_path(name, ".json");
    recording.page_path = writable_path(name, ".html");
    int status =
        pid ? recording_of_jvm(&recording, pid) : recording_of_command(&recording, operands.items + option_count);
    free(recording.options);
    free(recording.profile_path);
    free(recording.page_path);
    return status;
}
