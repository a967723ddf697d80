// The one table of options, behind parsing, help, the manual's list and the report's `Arguments` line.
#ifndef JTALLY_RUNTIME_OPTIONS_TABLE_H
#define JTALLY_RUNTIME_OPTIONS_TABLE_H

#include "runtime/options/options.h"

#include <stdio.h>

enum option_kind {
    OPTION_SWITCH,   // bool
    OPTION_NUMBER,   // int64_t
    OPTION_PERCENT,  // double
    OPTION_INTERVAL, // uint64_t nanoseconds; a negative one is 0
    OPTION_PERIOD,   // uint64_t nanoseconds
    OPTION_SIZE,     // uint64_t bytes
    OPTION_COUNT,    // enum count_mode
    OPTION_PATH,     // char *
    OPTION_LIST,     // struct name_list
    OPTION_PATTERNS, // struct name_list; a separator within brackets belongs to the pattern
};

struct option {
    const char *name;
    size_t offset;       // in struct options
    const char *takes;   // the value's name in the help; NULL for a switch
    const char *initial; // the default, as typed
    const char *help;
    enum option_kind kind;
    bool alias;   // another name for the option before it
    bool ignored; // a switch with no effect; its help says why
};

// Ends with a NULL name.
extern const struct option option_table[];

// In any letter case. NULL for no such option.
const struct option *option_find(const char *name, size_t length);

void *option_field(const struct options *options, const struct option *option);
// Whether it is on, or has a value other than 0 or nothing.
bool option_is_set(const struct options *options, const struct option *option);

void option_write_help(FILE *out);
void option_write_markdown(FILE *out);

#endif
