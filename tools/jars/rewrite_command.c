// jtally rewrite: writes classes as the agent would rewrite them.
#include "runtime/base/spelling.h"
#include "tools/base/cli.h"
#include "tools/base/commands.h"
#include "tools/jars/offline.h"
#include "tools/jars/output.h"

#include <sys/stat.h>

static const char description[] =
    "Writes the classes of IN (a jar, folder or class) as the agent would rewrite them, for reading with javap.\n"
    "OUT is a new or empty folder, a jar, or a class. The result calls the agent, and cannot be run.";

struct rewriting {
    struct offline offline;
    struct spool spool;
    const char *path; // of the class in hand
    size_t changed, allocations;
};

static void warn_uncounted(void *context, struct class_file *file, const struct method *method, const char *reason) {
    const struct rewriting *run = context;
    cli_warn("%s: not fully counted: %s: %s", run->path, class_method_text(file, method), reason);
}

static void rewrite_one(void *context, const struct input_class *input) {
    struct rewriting *run = context;
    struct offline *offline = &run->offline;
    run->path = input->path;
    if (offline_rewrite(offline, input->bytes) != CLASS_OK)
        cli_fail("%s: %s", input->path, class_error_text(&offline->file));
    run->changed += offline->result.changed;
    run->allocations += offline->result.allocations;
    spool_add(&run->spool, input, offline->file.name, offline->rewritten);
    class_release(&offline->file);
}

static bool is_same_file(const char *left_path, const char *right_path) {
    struct stat left;
    struct stat right;
    return stat(left_path, &left) == 0 && stat(right_path, &right) == 0 && left.st_dev == right.st_dev &&
           left.st_ino == right.st_ino;
}

int rewrite_main(int argc, char **argv) {
    struct cli_usage usage = {"rewrite IN OUT", description, NULL, 2, 2, false};
    char **operands = cli_parse(argc, argv, &usage).items;
    if (is_same_file(operands[0], operands[1]))
        cli_fail("%s is both the input and the output", operands[1]);
    struct rewriting run = {.offline = {.uncounted = warn_uncounted, .context = &run}};
    struct inputs inputs = {.visit = rewrite_one, .context = &run};
    inputs_read(&inputs, operands[0]);
    if (inputs.failures == 0) {
        spool_seal(&run.spool);
        output_write(&run.spool, operands[1]);
        printf("Classes written: %s. Rewritten: %s. Allocation sites: %s.\n", spell_number(run.spool.count).text,
               spell_number(run.changed).text, spell_number(run.allocations).text);
    }
    spool_free(&run.spool);
    return inputs.failures ? CLI_BAD_INPUT : CLI_OK;
}
