// jtally verify: rewrites classes offline, and checks that none is broken.
#include "runtime/base/spelling.h"
#include "tools/base/cli.h"
#include "tools/base/commands.h"
#include "tools/jars/compare.h"
#include "tools/jars/libjvm.h"
#include "tools/jars/linking.h"
#include "tools/jars/offline.h"

#include <stdlib.h>

enum {
    LISTED_UNLINKABLE = 10
};

static const char description[] =
    "Rewrites every class with the agent's own rewriter, and checks that\n"
    "  - the class as given is sound, and is written back byte for byte;\n"
    "  - the result is sound, keeps every instruction on its line, and differs only in code and added constants;\n"
    "  - a real JVM links the result, bytecode verifier included, if it links the class as given.\n"
    "No code of the classes is run. Name the jars that they depend on too, or they may not link at all.\n"
    "Exit status: 0 nothing broke, 1 rewriting broke a class, 2 a file or class is damaged.";

struct verification {
    struct offline offline;
    struct spool spool;
    const char *path; // of the class in hand
    size_t classes, changed, allocations, calls, uncounted, damaged, broken;
};

static void print_finding(const char *path, const char *finding, const char *detail) {
    spell_name(stdout, path, "");
    printf(": %s: ", finding);
    spell_name(stdout, detail, "");
    putchar('\n');
}

static void report_broken(struct verification *run, const char *path, const char *detail) {
    print_finding(path, "BROKEN BY REWRITING", detail);
    run->broken++;
}

static void report_damaged(struct verification *run, struct class_file *file) {
    cli_need_memory(file->error.status != CLASS_NO_MEMORY);
    cli_warn("%s: damaged before rewriting, and left unchanged: %s", run->path, class_error_text(file));
    run->damaged++;
}

static void report_uncounted(void *context, struct class_file *file, const struct method *method, const char *reason) {
    struct verification *run = context;
    char *detail;
    cli_need_memory(asprintf(&detail, "%s: %s", class_method_text(file, method), reason) >= 0);
    print_finding(run->path, "not fully counted", detail);
    free(detail);
    run->uncounted++;
}

static void verify_sound_class(struct verification *run, const struct input_class *input, struct class_file *original) {
    struct offline *offline = &run->offline;
    struct problem problem;
    enum class_status status = offline_rewrite(offline, input->bytes);
    if (status != CLASS_OK) {
        // Only a widened jump makes the rewriter follow types, which can show damage that the first check did not.
        report_damaged(run, &offline->file);
    } else if (!compare_rewritten(original, offline->rewritten, &problem)) {
        report_broken(run, input->path, problem.text);
    } else {
        run->changed += offline->result.changed;
        run->allocations += offline->result.allocations;
        run->calls += offline->result.calls;
        spool_add(&run->spool, input, original->name, offline->rewritten);
    }
    class_release(&offline->file);
}

static void verify_class(void *context, const struct input_class *input) {
    struct verification *run = context;
    run->path = input->path;
    run->classes++;
    struct class_file original;
    if (class_parse(&original, input->bytes) == CLASS_OK && compare_is_sound(&original)) {
        verify_sound_class(run, input, &original);
    } else {
        report_damaged(run, &original);
    }
    class_release(&original);
}

static void report_links(struct verification *run, const struct link_result *results, bool list_all, size_t *counts) {
    for (size_t i = 0; i < run->spool.count; i++) {
        size_t count = ++counts[results[i].verdict];
        if (results[i].verdict == LINK_FAILED_AFTER)
            report_broken(run, run->spool.classes[i].path, results[i].error);
        else if (results[i].verdict == LINK_FAILED_BEFORE && (list_all || count <= LISTED_UNLINKABLE))
            print_finding(run->spool.classes[i].path, "unlinkable before rewriting", results[i].error);
    }
    if (!list_all && counts[LINK_FAILED_BEFORE] > LISTED_UNLINKABLE)
        printf("... and %s more unlinkable before rewriting; --all lists them.\n",
               spell_number(counts[LINK_FAILED_BEFORE] - LISTED_UNLINKABLE).text);
}

static void print_count(size_t count, const char *what) {
    printf("%12s  %s\n", spell_number(count).text, what);
}

static void print_summary(const struct verification *run, const size_t *links, const char *library) {
    print_count(run->classes, "classes read");
    print_count(run->changed, "rewritten");
    print_count(run->spool.count - run->changed, "unchanged, with no probe to add");
    print_count(run->damaged, "damaged before rewriting");
    print_count(run->allocations, "allocation sites");
    print_count(run->calls, "library calls that record their caller");
    print_count(run->uncounted, "methods not fully counted, at a limit of the JVM");
    if (library) {
        print_count(links[LINK_PASSED], "linked by the JVM after rewriting");
        print_count(links[LINK_FAILED_BEFORE], "unlinkable before rewriting, so checked for structure only");
        print_count(links[LINK_RESERVED], "in java.* or module-info, so checked for structure only");
    }
    print_count(run->broken, "broken by rewriting");
    fputs("JVM: ", stdout);
    spell_name(stdout, library ? library : "none, so only the structure of the classes was checked", "");
    putchar('\n');
}

int verify_main(int argc, char **argv) {
    const char *java = NULL;
    const char *no_jvm = NULL;
    const char *list_all = NULL;
    const char *live = NULL;
    const char *lines = NULL;
    const struct cli_flag flags[] = {
        {"java", 0, "PATH", "the java command whose JVM links the classes (default: the one on PATH)", &java},
        {"no-jvm", 0, NULL, "check the structure only", &no_jvm},
        {"live", 0, NULL, "rewrite the classes as +live does", &live},
        {"lines", 0, NULL, "rewrite the classes as count=lines does", &lines},
        {"all", 0, NULL, "list every class that was unlinkable before rewriting", &list_all},
        {0},
    };
    struct cli_usage usage = {"verify JAR|DIR|CLASS... [FLAGS]", description, flags, 1, CLI_ANY_NUMBER, false};
    struct cli_operands operands = cli_parse(argc, argv, &usage);
    char *library = no_jvm ? NULL : libjvm_find(java);
    if (!library && java && !no_jvm)
        cli_fail("--java: %s is neither the java command nor the home of a JVM", java);

    struct verification run = {
        .offline = {.uncounted = report_uncounted, .context = &run, .live = live != NULL, .lines = lines != NULL}};
    struct inputs inputs = {.visit = verify_class, .context = &run};
    for (int i = 0; i < operands.count; i++)
        inputs_read(&inputs, operands.items[i]);
    spool_seal(&run.spool);

    struct problem problem = {"found no java on PATH or in JAVA_HOME"};
    struct link_result *results = library ? linking_check(&run.spool, library, &problem) : NULL;
    size_t links[LINK_VERDICTS] = {0};
    if (results)
        report_links(&run, results, list_all, links);
    else if (java && !no_jvm)
        cli_fail("%s", problem.text);
    else if (!no_jvm)
        cli_warn("%s; name one with --java", problem.text);
    if (run.classes > 0 || inputs.failures == 0) {
        cli_open_output(NULL);
        print_summary(&run, links, results ? library : NULL);
        cli_close_output();
    }
    free(results);
    free(library);
    spool_free(&run.spool);
    return run.broken ? CLI_CHECK_FAILED : run.damaged || inputs.failures ? CLI_BAD_INPUT : CLI_OK;
}
