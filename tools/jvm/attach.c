// jtally attach and jtally stop.
#include "tools/jvm/attach.h"

#include "runtime/base/channel.h"
#include "runtime/options/options_parse.h"
#include "tools/base/cli.h"
#include "tools/base/commands.h"
#include "tools/base/interrupts.h"
#include "tools/base/library.h"
#include "tools/container/staging.h"
#include "tools/jvm/agent_options.h"
#include "tools/jvm/attach_socket.h"
#include "tools/jvm/contained.h"
#include "tools/jvm/remote.h"
#include "tools/jvm/slowdown.h"

#include <stdlib.h>
#include <string.h>

static char *attach_request(const char *verb, const char *text) {
    char *directory = cli_working_directory();
    if (strpbrk(directory, "\t\n") || strchr(text, '\n'))
        cli_fail("attach takes no line break in its options, and no tab or line break in the working directory's name");
    char *request;
    int length = asprintf(&request, "%s%s\t%s\n", verb, directory, text);
    cli_need_memory(length >= 0);
    if (length >= CHANNEL_MAX_REQUEST)
        cli_fail("the options are longer than %d KB; put them in a config.file", CHANNEL_MAX_REQUEST >> 10);
    free(directory);
    return request;
}

void attach_load_agent(const struct target *target) {
    if (remote_has_agent(target))
        return;
    char *library = library_path();
    bool apart = inside_has_own_files(target->pid);
    char *lent = apart ? staging_lend(target->pid, target->owner, library, LIBRARY_NAME) : NULL;
    apart |= inside_has_own_namespace(target->pid, "net") || inside_has_own_namespace(target->pid, "user");
    attach_socket_load(target, lent ? lent : library, apart ? CHANNEL_OPEN_HIDDEN : CHANNEL_OPEN_ONLY);
    free(lent);
    free(library);
}

// Only once, though an attach may be tried again.
static void announce(const struct target *target, const struct options *options) {
    static bool announced;
    for (size_t i = 0; !announced && i < options->notes.count; i++)
        cli_warn("note: %s", options->notes.items[i]);
    if (!announced)
        slowdown_warn(target, options);
    announced = true;
}

bool attach_and_count(const struct target *target, int lease, const char *text, struct reply *reply,
                      struct problem *problem) {
    struct options *options = agent_options_check(text);
    bool contained = inside_has_own_files(target->pid);
    char *extended = contained ? contained_lend_inputs(target, options, text) : NULL;
    const char *sent = contained ? extended : text;
    char *request = attach_request(CHANNEL_ATTACH, sent);
    attach_load_agent(target);
    announce(target, options);
    if (contained && contained_receive_reports(target, options)) {
        free(request);
        request = attach_request(CHANNEL_ATTACH_CARRIED, sent);
    }
    free(extended);
    bool attached =
        lease < 0 ? remote_ask(target, request, reply, problem) : remote_ask_on(lease, target, request, reply, problem);
    staging_clear();
    options_free(options);
    free(request);
    return attached;
}

int attach_main(int argc, char **argv) {
    static const struct cli_usage usage = {
        .synopsis = "attach PID [OPTIONS]",
        .description = "Starts counting in a running JVM, until `jtally stop PID` or its exit. Relative paths\n"
                       "start here. `jtally options` lists the OPTIONS.",
        .min_operands = 1,
        .max_operands = CLI_ANY_NUMBER,
        .dashed_operands = true,
    };
    struct cli_operands operands = cli_parse(argc, argv, &usage);
    char *text = agent_options_join(operands.items + 1, operands.count - 1);
    options_free(agent_options_check(text));
    struct target target = remote_find(operands.items[0]);
    struct reply reply;
    struct problem problem;
    interrupts_catch();
    if (!attach_and_count(&target, -1, text, &reply, &problem))
        cli_fail("%s%s", problem.text,
                 reply.status ? "" : ". If it has begun to attach, it will finish; `jtally stop` ends that");
    fputs(reply.text, cli_open_output(NULL));
    cli_close_output();
    free(reply.text);
    free(text);
    return CLI_OK;
}

int stop_main(int argc, char **argv) {
    static const struct cli_usage usage = {
        .synopsis = "stop PID",
        .description =
            "Writes the last report, ends profiling and, after `jtally attach`, restores the original bytecode.",
        .min_operands = 1,
        .max_operands = 1,
    };
    struct target target = remote_find(cli_parse(argc, argv, &usage).items[0]);
    remote_print(&target, CHANNEL_STOP "\n", NULL);
    return CLI_OK;
}
