// The agent's options, as the agent and the command both read them. They never change once parsed.
#ifndef JTALLY_RUNTIME_OPTIONS_H
#define JTALLY_RUNTIME_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { OPTIONS_ERROR_SIZE = 1024, OPTIONS_MAX_BOUNDS = 63 };

struct name_list {
    char **items;
    size_t count;
};

struct rules;

// No string is NULL; one that is not set is empty.
struct options {
    // What is counted.
    bool callers;
    bool threads;
    bool reflect;
    bool size;
    bool inline_limits;
    uint64_t stacks_bytes; // 0 for no sampling
    uint64_t timeline_ns;  // 0 for no timeline
    bool check_eliminate_allocation;

    // Reports.
    char *file;
    char *data;
    bool file_append;
    int64_t filecount;
    uint64_t interval_ns; // 0 for no periodic reports
    double threshold;     // percent
    int64_t level;
    bool lines;
    int64_t port;

    // Diagnostics.
    bool verbose;
    bool verbose_redefinition;
    bool verbose_tracked;
    bool verbose_eliminate_allocation;
    char *log_file;
    char *dump_classes_dir;
    bool help;

    // Accepted for aprof's sake, with no effect.
    bool skipdebug;
    bool noframes;
    bool unknown;

    // As typed. Ask runtime/rules.h what they mean for a name.
    char *config_file;
    struct name_list include;
    struct name_list exclude;
    struct name_list library;
    struct name_list signature;
    struct name_list aggregate;
    struct name_list track;
    char *track_file;
    bool track_file_replace;
    struct name_list histogram;
    char *histogram_file;
    struct rules *rules;
};

// Reads the config file, then `text` (which may be NULL), then the files that they name. Returns NULL with one line
// in `error` if anything is wrong.
struct options *options_parse(const char *text, char error[OPTIONS_ERROR_SIZE]);
void options_free(struct options *options);

// Every option and its value, for the report's `Arguments` line. The caller frees it. NULL when memory runs out.
char *options_describe(const struct options *options);

#endif
