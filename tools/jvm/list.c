// jtally list.
#include "runtime/base/spelling.h"
#include "tools/base/cli.h"
#include "tools/base/commands.h"
#include "tools/jvm/hotspot_state.h"
#include "tools/jvm/running_jvms.h"

#include <stdlib.h>

static const char *remark(const struct target *target) {
    char *agent = process_mapped_file(target->pid, "*/libjtally.so*");
    bool has_agent = agent != NULL;
    free(agent);
    if (target->suspended)
        return "suspended";
    if (!has_agent && hotspot_state_refuses_attach(target))
        return "no-attach";
    return inside_has_own_files(target->pid) ? "container" : "-";
}

// What a JVM says of itself reaches the terminal as text only.
static void print_jvm(const struct running_jvm *jvm, void *out) {
    long release = hotspot_state_release(&jvm->target);
    fprintf(out, "%-8d %-7u ", jvm->target.pid, jvm->target.owner.user);
    if (release > 0)
        fprintf(out, "%-4ld ", release);
    else
        fputs("?    ", out);
    fprintf(out, "%-10s ", remark(&jvm->target));
    spell_name(out, *jvm->command ? jvm->command : jvm->target.name, "");
    fputc('\n', out);
}

int list_main(int argc, char **argv) {
    static const struct cli_usage usage = {
        .synopsis = "list",
        .description =
            "Lists the JVMs that you may profile: your own, or everyone's for root. Any command that takes a\n"
            "PID also takes the main class or the jar shown here, if only one JVM runs it.",
    };
    cli_parse(argc, argv, &usage);
    FILE *out = cli_open_output(NULL);
    fprintf(out, "%-8s %-7s %-4s %-10s %s\n", "PID", "UID", "JDK", "NOTE", "COMMAND");
    running_jvms_visit(print_jvm, out);
    cli_close_output();
    return CLI_OK;
}
