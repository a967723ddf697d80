#include "tools/causal/coz_input.h"

#include "tools/base/cli.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#define MOST_LINES 10000000

bool coz_input_is_coz(const char *path) {
    const char *dot = strrchr(path, '.');
    if (dot && strcasecmp(dot, ".coz") == 0)
        return true;
    struct stat status;
    FILE *in = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    struct causal_results results = {0};
    struct coz_reader reader = {.results = &results};
    struct problem problem;
    char line[4096];
    // Empty lines and a logger's messages may come first.
    while (in && !reader.records && fgets(line, sizeof line, in) && coz_read_line(&reader, line, &problem))
        continue;
    if (in)
        fclose(in);
    free(reader.selected);
    causal_results_free(&results);
    return reader.records > 0;
}

// With `may_grow`, it stops before a line that has no end yet.
static void read_lines(FILE *in, const char *path, struct coz_reader *reader, bool may_grow) {
    static char line[COZ_LONGEST_LINE + 2];
    struct problem problem;
    for (size_t length = 0;; length = 0) {
        int byte = 0;
        while (length <= COZ_LONGEST_LINE && (byte = getc_unlocked(in)) != EOF && byte != '\n' && byte != '\0')
            line[length++] = (char)byte;
        line[length] = '\0';
        if (ferror(in))
            cli_fail("cannot read %s: %s", path, strerror(errno));
        if (length > COZ_LONGEST_LINE || byte == '\0' || reader->line_number == MOST_LINES)
            cli_fail("cannot read %s: line %" PRIu64 ": %s", path, reader->line_number + 1,
                     length > COZ_LONGEST_LINE ? "it is longer than 64 KiB"
                     : byte == '\0'            ? "it is not UTF-8 text"
                                               : "the limit is ten million lines");
        if (byte == EOF && may_grow) {
            fseek(in, -(long)length, SEEK_CUR);
            return;
        }
        if (!coz_read_line(reader, line, &problem))
            cli_fail("cannot read %s: %s", path, problem.text);
        if (byte == EOF)
            return;
    }
}

void coz_input_read_more(FILE *in, const char *path, struct coz_reader *reader) {
    read_lines(in, path, reader, true);
}

void coz_input_load(const char *path, struct causal_results *results) {
    FILE *in = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
    if (!in)
        cli_fail("cannot read %s: %s", path, strerror(errno));
    struct coz_reader reader = {.results = results};
    read_lines(in, path, &reader, false);
    if (!reader.records)
        cli_fail("cannot read %s: it holds no record of a causal run", path);
    free(reader.selected);
    if (in != stdin)
        fclose(in);
}
