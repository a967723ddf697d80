#include "tools/jvm/contained.h"

#include "runtime/base/channel.h"
#include "runtime/options/table.h"
#include "tools/base/cli.h"
#include "tools/container/receiver.h"
#include "tools/container/staging.h"
#include "tools/jvm/remote.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *const inputs[] = {"config.file", "track.file", "histogram.file", NULL};
// The agent writes these bit by bit, so they stay in the container.
static const char *const written_inside[] = {"log.file", "dump.classes.dir", NULL};

static bool is_among(const struct option *option, const char *const *names) {
    while (*names && strcmp(*names, option->name) != 0)
        names++;
    return *names != NULL;
}

// Empty for an option that names no file.
static const char *path_in(const struct options *options, const struct option *option) {
    return option->kind == OPTION_PATH ? *(char *const *)option_field(options, option) : "";
}

char *contained_lend_inputs(const struct target *target, const struct options *options, const char *text) {
    char *extended = NULL;
    size_t size;
    FILE *out = open_memstream(&extended, &size);
    cli_need_memory(out != NULL);
    fputs(text, out);
    for (const struct option *option = option_table; option->name; option++) {
        const char *path = path_in(options, option);
        if (*path && *path != '/' && is_among(option, written_inside))
            cli_fail("process %d is in a container, and writes its %s there; give that option an absolute path",
                     target->pid, option->name);
        if (!*path || !is_among(option, inputs))
            continue;
        char *lent = access(path, F_OK) == 0 ? staging_lend(target->pid, target->owner, path, option->name) : NULL;
        fprintf(out, ":%s=%s", option->name, lent ? lent : "");
        free(lent);
    }
    cli_need_memory(fclose(out) == 0);
    return extended;
}

static void list_reports(const struct options *options, struct name_list *patterns) {
    char *directory = cli_working_directory();
    for (const struct option *option = option_table; option->name; option++) {
        const char *path = path_in(options, option);
        if (!*path || is_among(option, inputs) || is_among(option, written_inside))
            continue;
        // A percent sign in the directory's name is no placeholder.
        char *pattern = NULL;
        size_t size;
        FILE *out = open_memstream(&pattern, &size);
        cli_need_memory(out != NULL);
        for (const char *at = directory; *path != '/' && *at; at++)
            fprintf(out, "%s%c%s", *at == '%' ? "%" : "", *at, !at[1] && *at != '/' ? "/" : "");
        fputs(path, out);
        cli_need_memory(fclose(out) == 0 && name_list_add(patterns, pattern));
        free(pattern);
    }
    free(directory);
}

bool contained_receive_reports(const struct target *target, const struct options *options) {
    struct name_list patterns = {0};
    list_reports(options, &patterns);
    int connection = patterns.count ? remote_connect(target) : -1;
    bool carried = connection >= 0;
    if (carried) {
        struct reply reply;
        struct problem problem;
        if (!remote_ask_on(connection, target, CHANNEL_CARRY "\n", &reply, &problem))
            cli_fail("%s", problem.text);
        free(reply.text);
        receiver_start(connection, &patterns);
    }
    name_list_clear(&patterns);
    return carried;
}
