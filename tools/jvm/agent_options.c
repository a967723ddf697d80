#include "tools/jvm/agent_options.h"

#include "runtime/options/options_parse.h"
#include "runtime/options/table.h"
#include "tools/base/cli.h"

#include <stdlib.h>

char *agent_options_join(char *const *words, int count) {
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    cli_need_memory(out != NULL);
    for (int i = 0; i < count; i++)
        fprintf(out, "%s%s", i ? ":" : "", words[i]);
    cli_need_memory(fclose(out) == 0);
    return text;
}

struct options *agent_options_check(const char *text) {
    struct problem problem;
    struct options *options = options_parse(text, "", &problem);
    if (!options)
        cli_fail("%s", problem.text);
    if (options->help) {
        option_write_help(stdout);
        cli_exit(CLI_OK);
    }
    return options;
}
