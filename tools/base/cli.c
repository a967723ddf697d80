#include "tools/base/cli.h"

#include "runtime/base/gzip.h"
#include "runtime/base/nearest.h"
#include "runtime/base/outfile.h"
#include "runtime/base/spelling.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

static struct outfile output;
static const char *output_path;
static FILE *compressing; // stands in front of the output, or NULL

__attribute__((format(printf, 1, 0))) static void print_message(const char *format, va_list arguments) {
    char message[8192];
    vsnprintf(message, sizeof message, format, arguments);
    fputs("jtally: ", stderr);
    for (char *rest = message; rest;) {
        spell_name(stderr, strsep(&rest, "\n"), "");
        fputc('\n', stderr);
    }
}

void cli_warn(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_message(format, arguments);
    va_end(arguments);
}

void cli_fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_message(format, arguments);
    va_end(arguments);
    if (compressing)
        fclose(compressing);
    outfile_discard(&output);
    exit(CLI_BAD_INPUT);
}

void cli_exit(int status) {
    cli_open_output(NULL);
    cli_close_output();
    exit(status);
}

static _Noreturn void print_help(const struct cli_usage *usage) {
    printf("Usage: jtally %s\n\n%s\n%s", usage->synopsis, usage->description, usage->flags ? "\n" : "");
    for (const struct cli_flag *flag = usage->flags; flag && flag->name; flag++) {
        int width = flag->letter ? printf("  -%c, ", flag->letter) : printf("      ");
        width += printf("--%s %s", flag->name, flag->takes ? flag->takes : "");
        printf("%*s%s\n", width < 32 ? 32 - width : 1, "", flag->help);
    }
    cli_exit(CLI_OK);
}

// Sets `attached` to a value given in the same word.
static const struct cli_flag *find_flag(const struct cli_usage *usage, const char *word, const char **attached) {
    size_t length = strcspn(word, "=");
    *attached = word[length] ? word + length + 1 : NULL;
    for (const struct cli_flag *flag = usage->flags; flag && flag->name; flag++) {
        if (word[1] == '-' ? length - 2 == strlen(flag->name) && strncasecmp(word + 2, flag->name, length - 2) == 0
                           : length == 2 && word[1] == flag->letter)
            return flag;
    }
    return NULL;
}

static _Noreturn void refuse_flag(const struct cli_usage *usage, const char *command, char *word) {
    word[strcspn(word, "=")] = '\0';
    struct nearest nearest = {.word = word + strspn(word, "-")};
    for (const struct cli_flag *flag = usage->flags; flag && flag->name; flag++)
        nearest_offer(&nearest, flag->name);
    nearest_offer(&nearest, "help");
    if (!nearest.best)
        cli_fail("%s has no flag %s; `jtally %s --help` lists them\nUsage: jtally %s", command, word, command,
                 usage->synopsis);
    cli_fail("%s has no flag %s; the nearest is --%s\nUsage: jtally %s", command, word, nearest.best, usage->synopsis);
}

// A second value would silently replace the first, and with it a budget or a filter.
static void refuse_repeat(const struct cli_usage *usage, const struct cli_flag *flag, unsigned long long *seen) {
    unsigned long long bit = 1ULL << (flag - usage->flags);
    if (flag->takes && (*seen & bit))
        cli_fail("--%s is given twice", flag->name);
    *seen |= bit;
}

struct cli_operands cli_parse(int argc, char **argv, const struct cli_usage *usage) {
    struct cli_operands operands = {.items = argv + 1, .before_separator = -1};
    unsigned long long seen = 0;
    for (int i = 1; i < argc; i++) {
        char *word = argv[i];
        const char *value;
        const struct cli_flag *flag;
        if (operands.before_separator >= 0 || word[0] != '-' || !word[1]) {
            operands.items[operands.count++] = word;
        } else if (strcmp(word, "--") == 0) {
            operands.before_separator = operands.count;
        } else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
            print_help(usage);
        } else if ((flag = find_flag(usage, word, &value))) {
            refuse_repeat(usage, flag, &seen);
            if (!flag->takes && value)
                cli_fail("--%s takes no value", flag->name);
            if (flag->takes && !value && ++i == argc)
                cli_fail("%s needs a value: %s", word, flag->takes);
            *flag->value = !flag->takes ? flag->name : value ? value : argv[i];
        } else {
            if (!usage->dashed_operands || word[1] == '-')
                refuse_flag(usage, argv[0], word);
            operands.items[operands.count++] = word;
        }
    }
    operands.items[operands.count] = NULL;
    if (operands.count < usage->min_operands)
        cli_fail("%s needs more arguments\nUsage: jtally %s", argv[0], usage->synopsis);
    if (operands.count > usage->max_operands)
        cli_fail("unexpected argument '%s'\nUsage: jtally %s", operands.items[usage->max_operands], usage->synopsis);
    return operands;
}

int cli_choice(const char *flag, const char *value, const char *const *choices) {
    char listed[256] = "";
    for (int i = 0; choices[i]; i++) {
        if (!value || strcasecmp(value, choices[i]) == 0)
            return i;
        size_t used = strlen(listed);
        snprintf(listed + used, sizeof listed - used, "%s%s", !i ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
    }
    cli_fail("%s takes %s, not '%s'", flag, listed, value);
}

struct pattern *cli_pattern(const char *flag, const char *value) {
    struct problem problem;
    struct pattern *pattern = value ? pattern_compile(value, &problem) : NULL;
    if (value && !pattern)
        cli_fail("%s: %s", flag, problem.text);
    return pattern;
}

char *cli_working_directory(void) {
    char *directory = getcwd(NULL, 0);
    if (!directory)
        cli_fail("cannot tell the working directory: %s", strerror(errno));
    return directory;
}

static FILE *open_output(const char *path, bool compressed) {
    output_path = path && strcmp(path, "-") != 0 ? path : NULL;
    if (output_path && !outfile_open(&output, path))
        cli_fail("cannot write %s: %s", path, strerror(errno));
    FILE *out = output_path ? output.stream : stdout;
    cli_need_memory(!compressed || (compressing = gzip_open(out)));
    return compressed ? compressing : out;
}

FILE *cli_open_output(const char *path) {
    return open_output(path, path && gzip_is_wanted(path));
}

FILE *cli_open_binary_output(const char *path, const char *what, bool always_compressed) {
    if ((!path || strcmp(path, "-") == 0) && isatty(STDOUT_FILENO))
        cli_fail("%s is binary: name a file with -o", what);
    return always_compressed ? open_output(path, true) : cli_open_output(path);
}

void cli_close_output(void) {
    // A failure here is one of the stream below, which the next lines find.
    if (compressing)
        fclose(compressing);
    compressing = NULL;
    if (output_path ? !outfile_commit(&output) : fflush(stdout) != 0 || ferror(stdout))
        cli_fail("cannot write %s: %s", output_path ? output_path : "standard output", strerror(errno));
}
