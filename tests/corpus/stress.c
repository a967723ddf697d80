// stress JDK_HOME IN OUT: patches every instruction and widens most jumps of every class, has that JDK's JVM verify
// the result, and writes it as `jtally rewrite` would. Exits 1 if a class broke, or if none was verified.
#include "tests/unit/support/stress.h"
#include "tools/base/cli.h"
#include "tools/jars/compare.h"
#include "tools/jars/libjvm.h"
#include "tools/jars/linking.h"
#include "tools/jars/output.h"

#include <stdlib.h>

struct run {
    struct spool spool;
    size_t broken;
};

static void stress_one(void *context, const struct input_class *input) {
    struct run *run = context;
    struct class_file before = {0};
    struct class_file after = {0};
    struct problem problem;
    if (class_parse(&before, input->bytes) != CLASS_OK || !compare_is_sound(&before)) {
        printf("%s: damaged: %s\n", input->path, class_error_text(&before));
    } else if (class_parse(&after, input->bytes) != CLASS_OK || stress_class(&after, run->spool.count) != CLASS_OK) {
        printf("%s: %s\n", input->path, class_error_text(&after));
        run->broken++;
    } else if (!compare_rewritten(&before, class_bytes(&after), &problem)) {
        printf("%s: %s\n", input->path, problem.text);
        run->broken++;
    } else {
        spool_add(&run->spool, input, before.name, class_bytes(&after));
    }
    class_release(&before);
    class_release(&after);
}

int main(int argc, char **argv) {
    char *library = argc == 4 ? libjvm_find(argv[1]) : NULL;
    if (!library)
        cli_fail("usage: stress JDK_HOME IN OUT");
    struct run run = {0};
    struct inputs inputs = {.visit = stress_one, .context = &run};
    inputs_read(&inputs, argv[2]);
    spool_seal(&run.spool);
    output_write(&run.spool, argv[3]);
    struct problem problem;
    struct link_result *results = linking_check(&run.spool, library, &problem);
    if (!results)
        cli_fail("%s", problem.text);
    size_t counts[LINK_VERDICTS] = {0};
    for (size_t i = 0; i < run.spool.count; i++) {
        counts[results[i].verdict]++;
        if (results[i].verdict == LINK_FAILED_AFTER)
            printf("%s: %s\n", run.spool.classes[i].path, results[i].error);
    }
    run.broken += counts[LINK_FAILED_AFTER];
    printf("stressed %zu classes: %zu verified, %zu unlinkable before, %zu broken\n", run.spool.count,
           counts[LINK_PASSED], counts[LINK_FAILED_BEFORE], run.broken);
    free(results);
    free(library);
    spool_free(&run.spool);
    return run.broken > 0 || counts[LINK_PASSED] == 0;
}
