#include "tools/analysis/per.h"

#include "runtime/base/units.h"
#include "runtime/model/operations.h"
#include "tools/base/cli.h"

#include <ctype.h>
#include <strings.h>

static bool ends_with_name(const char *operation, const char *name) {
    size_t length = strlen(operation), wanted = strlen(name);
    return length >= wanted && strcasecmp(operation + length - wanted, name) == 0 &&
           (length == wanted || strchr(".$", operation[length - wanted - 1]));
}

static const char *find_operation(const struct measure_table *table, const char *name, const char *path) {
    const char *found = NULL, *rival = NULL;
    char known[1024] = "";
    for (const struct table_row *row = table->rows; row; row = row->hh.next) {
        const char *operation = row->key.row.site.method;
        if (strcmp(operation, name) == 0)
            return operation;
        if (operation != found && ends_with_name(operation, name))
            *(found ? &rival : &found) = operation;
        size_t used = strlen(known);
        if (!strstr(known, operation))
            snprintf(known + used, sizeof known - used, "%s%s", used ? ", " : "", operation);
    }
    if (rival)
        cli_fail("--per %s could be %s or %s; give the whole name", name, found, rival);
    if (!found)
        cli_fail("--per: %s has no calls of an operation '%s'. It has %s", path, name, *known ? known : "none");
    return found;
}

// No class name starts with a digit.
bool per_is_number(const char *typed) {
    char first = typed[strspn(typed, " +-.")];
    return !first || isdigit((unsigned char)first);
}

uint64_t per_operations(const struct snapshot *snapshot, const char *typed, const char *path,
                        bool (*counts)(const struct row_key *key, void *context), void *context) {
    uint64_t calls = 0;
    if (per_is_number(typed)) {
        if (!units_parse_count(typed, &calls) || !calls)
            cli_fail("--per takes a whole number from 1 up, or the name of an operation, not '%s'", typed);
        return calls;
    }
    const struct measure_table *table = snapshot_table(snapshot, OPERATIONS_TABLE);
    int index = table ? measure_table_index(table, OPERATIONS_OUTERMOST) : -1;
    if (index < 0)
        cli_fail("--per %s: %s counts no operations; profile with the agent's option operation=CLASS.METHOD, or give "
                 "a number",
                 typed, path);
    const char *operation = find_operation(table, typed, path);
    for (const struct table_row *row = table->rows; row; row = row->hh.next) {
        if (row->key.row.site.method == operation && counts(&row->key.row, context))
            calls = snapshot_sum(calls, row->figures[index].value);
    }
    if (!calls)
        cli_fail("--per: %s has no finished call of %s to divide by", path, operation);
    return calls;
}
