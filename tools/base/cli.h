// What every command shares: flags, help, error messages and output files.
//
// An error that ends the command goes to cli_fail where it is found. A function whose caller may carry on returns false
// or NULL and fills a `struct problem`. That text is only shown: a caller that must tell causes apart gets a status.
#ifndef JTALLY_TOOLS_BASE_CLI_H
#define JTALLY_TOOLS_BASE_CLI_H

#include "runtime/base/pattern.h"

#include <limits.h>
#include <stdio.h>

enum cli_status {
    CLI_OK = 0,
    CLI_CHECK_FAILED = 1,
    CLI_BAD_INPUT = 2,
};

struct cli_flag {
    const char *name;  // `format` for --format VALUE and --format=VALUE
    char letter;       // 'o' for -o VALUE, or 0
    const char *takes; // the value's name in the help, or NULL for a switch
    const char *help;
    const char **value; // receives the value, or for a switch its name; left alone when the flag is absent
};

#define CLI_ANY_NUMBER INT_MAX

struct cli_usage {
    const char *synopsis;         // `report PROFILE [FLAGS]`
    const char *description;      // for --help
    const struct cli_flag *flags; // ends with {0}; may be NULL
    int min_operands;
    int max_operands;
    bool dashed_operands; // a word such as `-callers` is an operand, not an unknown flag
};

struct cli_operands {
    char **items; // ends with NULL
    int count;
    int before_separator; // how many stood before `--`, or -1 without one
};

// `argv[0]` is the command's name. Flags and operands may mix. Exits after --help, and on bad usage.
struct cli_operands cli_parse(int argc, char **argv, const struct cli_usage *usage);

// Both print `jtally: MESSAGE` on standard error, with control characters escaped. cli_fail exits with CLI_BAD_INPUT.
void cli_warn(const char *format, ...) __attribute__((format(printf, 1, 2)));
_Noreturn void cli_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

// Exits with this status, or fails with a message if standard output has not taken all that was printed.
_Noreturn void cli_exit(int status);

// Fails with "out of memory" unless `allocated`. Inline, so that the analyser sees that it does not return then.
static inline void cli_need_memory(bool allocated) {
    if (!allocated)
        cli_fail("out of memory");
}

// A flag's value, or failure with a message that names the flag. `choices` ends with NULL; a NULL value is the first.
int cli_choice(const char *flag, const char *value, const char *const *choices);
struct pattern *cli_pattern(const char *flag, const char *value); // NULL for a NULL value

// To be freed.
char *cli_working_directory(void);

// The command's one output: `path`, or standard output for NULL or `-`. The file appears only at cli_close_output, so a
// failure in between leaves nothing. They fail with a message when it cannot be written. A name that ends in `.gz`
// is compressed. A binary output, named by `what`, is refused on a terminal.
FILE *cli_open_output(const char *path);
FILE *cli_open_binary_output(const char *path, const char *what, bool always_compressed);
void cli_close_output(void);

#endif
