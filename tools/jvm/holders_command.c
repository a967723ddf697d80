// jtally holders.
#include "runtime/base/channel.h"
#include "runtime/base/pattern.h"
#include "runtime/base/units.h"
#include "tools/base/cli.h"
#include "tools/base/commands.h"
#include "tools/jvm/remote.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEFAULT_LIMIT = 10000000,
    DEFAULT_PAUSE_SECONDS = 5,
    LARGEST_LIMIT = 1000000000,
    LONGEST_PATTERN = 4096,
    LONGEST_PAUSE_MINUTES = 4, // the command waits five for an answer
};

static void check_pattern(const char *location) {
    struct problem problem;
    if (!location)
        cli_fail("--location is missing: say whose objects to look for, as in --location 'Cart\\.add'");
    if (strlen(location) > LONGEST_PATTERN || strpbrk(location, "\r\n"))
        cli_fail("--location takes one line of at most %d bytes", LONGEST_PATTERN);
    struct pattern *pattern = pattern_compile(location, &problem);
    if (!pattern)
        cli_fail("--location: %s", problem.text);
    pattern_free(pattern);
}

int holders_main(int argc, char **argv) {
    const char *location = NULL;
    const char *limit = NULL;
    const char *pause = NULL;
    const char *path = NULL;
    const struct cli_flag flags[] = {
        {"location", 0, "REGEX", "the locations whose objects to look for; required", &location},
        {"limit", 0, "OBJECTS", "end the walk after this many objects (default 10000000)", &limit},
        {"pause", 0, "DURATION", "end the walk after this long (default 5s)", &pause},
        {"output", 'o', "FILE", "write here instead of standard output", &path},
        {0},
    };
    const struct cli_usage usage = {
        .synopsis = "holders PID --location REGEX [FLAGS]",
        .description = "Says what keeps the objects of a location alive, by class and field. The JVM must be profiled\n"
                       "with +live. It is paused while its heap is walked, and the answer says for how long.",
        .flags = flags,
        .min_operands = 1,
        .max_operands = 1,
    };
    const char *pid = cli_parse(argc, argv, &usage).items[0];
    check_pattern(location);
    uint64_t most = DEFAULT_LIMIT;
    if (limit && (!units_parse_count(limit, &most) || most == 0 || most > LARGEST_LIMIT))
        cli_fail("--limit takes a number of objects from 1 to %d, not '%s'", LARGEST_LIMIT, limit);
    uint64_t pause_ns = DEFAULT_PAUSE_SECONDS * UNITS_SECOND;
    if (pause && (!units_parse_duration(pause, &pause_ns) || pause_ns == 0 ||
                  pause_ns > UNITS_SECOND * 60 * LONGEST_PAUSE_MINUTES))
        cli_fail("--pause takes a duration such as 500ms or 30s, of at most %dm, not '%s'", LONGEST_PAUSE_MINUTES,
                 pause);
    struct target target = remote_find(pid);
    char *request = NULL;
    cli_need_memory(asprintf(&request, CHANNEL_HOLDERS "%" PRIu64 ",%" PRIu64 " %s\n", most, pause_ns, location) >= 0);
    remote_print(&target, request, path);
    free(request);
    return CLI_OK;
}
