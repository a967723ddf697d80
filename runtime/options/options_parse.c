#include "runtime/options/options_parse.h"

#include "runtime/base/units.h"
#include "runtime/options/items.h"
#include "runtime/options/lines.h"
#include "runtime/options/progress_point.h"
#include "runtime/options/rules.h"
#include "runtime/options/values.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Counting would distort the times that experiments measure, and with no counts there is no report to write.
#define CAUSAL_DEFAULTS "-allocations:file=:app=auto"
// A leak is mended on the program's own line, whichever library allocates for it.
#define LIVE_DEFAULTS "app=auto"

// The JVM adopts the user's locale, where the decimal point may be a comma and `I` need not be the capital of `i`.
// Returns the thread's locale so far. The object for "C" is static in glibc.
static locale_t use_plain_locale(void) {
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static bool add_note(struct options *options, const struct problem *note, struct problem *problem) {
    return name_list_add(&options->notes, note->text) || problem_set(problem, "out of memory");
}

static bool set_defaults(struct options *options, struct problem *problem) {
    for (const struct option *option = option_table; option->name; option++) {
        if (!values_set(options, option, option->initial, problem))
            return false;
    }
    options->count_given = false;
    return true;
}

static bool apply_config_line(void *options, char *line, bool indented, struct problem *problem) {
    (void)indented;
    return items_apply(options, line, problem);
}

// The options hold `text` already, which is how the file's name is known. It is applied again, to have the last word.
static bool apply_config(struct options *options, const char *text, struct problem *problem) {
    char *path = options_resolve(options, options->config_file);
    if (!path)
        return problem_set(problem, "out of memory");
    bool exists = access(path, F_OK) == 0;
    free(path);
    if (!*options->config_file)
        return true;
    if (!exists) {
        struct problem note;
        problem_set(&note, "config.file %s is not there, and is ignored", options->config_file);
        return strcmp(options->config_file, option_table[0].initial) == 0 || add_note(options, &note, problem);
    }
    // The file cannot name another in its own place.
    char *chosen = options->config_file;
    options->config_file = NULL;
    bool applied = lines_read(options, chosen, apply_config_line, options, problem);
    free(options->config_file);
    options->config_file = chosen;
    return applied && items_apply(options, text, problem);
}

// +live and +native change the default of +offheap, so what the user has said is applied once more.
static bool settle_offheap(struct options *options, const char *text, struct problem *problem) {
    if (options->offheap || !(options->live || options->native))
        return true;
    options->offheap = true;
    name_list_clear(&options->notes);
    return items_apply(options, text, problem) && apply_config(options, text, problem) &&
           (options->offheap || !options->native || problem_set(problem, "+native cannot go with -offheap"));
}

static bool note_ignored(struct options *options, struct problem *problem) {
    for (const struct option *option = option_table; option->name; option++) {
        if (!option->ignored || !*(bool *)option_field(options, option))
            continue;
        struct problem note;
        problem_set(&note, "option '%s' has no effect: %s", option->name, option->help);
        if (!add_note(options, &note, problem))
            return false;
    }
    return true;
}

static bool settle_cpu(struct options *options, struct problem *problem) {
    if (options->counters.count && !options->cpu_ns)
        options->cpu_ns = 10 * UNITS_MILLISECOND;
    if (options->allocations || *options->causal)
        return true;
    if (!options->offheap && !options->cpu_ns && !options->wall_ns)
        return problem_set(problem, "with -allocations there is nothing to record; add cpu=10ms");
    if (options->operation.count)
        return problem_set(
            problem,
            "operation needs probes in your code, so it cannot go with -allocations; count=lines rewrites least");
    struct problem note = {"stacks and +live have no effect with -allocations"};
    return (!options->stacks_bytes && !options->live) || add_note(options, &note, problem);
}

// The first option that the mode cannot serve, or NULL.
static const char *needs_every_object(const struct options *options) {
    if (options->live)
        return "+live";
    if (options->histogram.count || *options->histogram_file)
        return "histogram";
    if (options->check_eliminate_allocation || options->verbose_eliminate_allocation)
        return "+check.eliminate.allocation";
    return options->count == COUNT_LINES && !options->callers ? "-callers" : NULL;
}

static bool settle_count(struct options *options, struct problem *problem) {
    if (!options->allocations)
        options->count = COUNT_OBJECTS;
    if (options->count == COUNT_OBJECTS)
        return true;
    struct problem note;
    const char *option = needs_every_object(options);
    if (option) {
        problem_set(&note, "%s needs every object, so count=objects takes the place of count=%s", option,
                    count_mode_name(options->count));
        options->count = COUNT_OBJECTS;
    } else if (options->count == COUNT_SAMPLES && options->operation.count) {
        problem_set(&note, "operation needs probes in your code, so count=lines takes the place of count=samples");
        options->count = COUNT_LINES;
    } else {
        return true;
    }
    return add_note(options, &note, problem);
}

// With no `app`, every jar would be the application, and be rewritten.
static bool settle_app(struct options *options, struct problem *problem) {
    return options->count != COUNT_LINES || options->app.count || name_list_add(&options->app, "auto") ||
           problem_set(problem, "out of memory");
}

static bool settle_causal(const struct options *options, struct problem *problem) {
    size_t points = (*options->progress != '\0') + options->operation.count;
    if (!*options->causal)
        return (!*options->progress && !options->scope.count && !options->causal_duration_ns) ||
               problem_set(problem, "progress, scope and causal.duration have no meaning without causal=FILE");
    if (points != 1)
        return problem_set(problem, "causal needs one way to see progress: progress=CLASS:LINE, or one operation");
    if (*options->progress && !progress_point_parse(options->progress, &(struct progress_point){0}))
        return problem_set(problem,
                           "option 'progress' takes a class and a line, such as com.acme.Shop:42, not '%.200s'",
                           options->progress);
    return true;
}

// `defaults` go on top of the table's.
static struct options *parse(const char *defaults, const char *text, const char *directory, struct problem *problem) {
    struct options *options = calloc(1, sizeof *options);
    if (!options || !(options->directory = strdup(directory)))
        problem_set(problem, "out of memory");
    else if (set_defaults(options, problem) && items_apply(options, defaults, problem) &&
             items_apply(options, text, problem) && apply_config(options, text, problem) &&
             settle_offheap(options, text, problem) && note_ignored(options, problem) && settle_cpu(options, problem) &&
             settle_count(options, problem) && settle_app(options, problem) && settle_causal(options, problem) &&
             rules_build(options, problem)) {
        options->verbose |= options->verbose_redefinition;
        return options;
    }
    options_free(options);
    return NULL;
}

// NULL if the table's are all.
static const char *defaults_for(const struct options *given) {
    if (*given->causal)
        return CAUSAL_DEFAULTS;
    return given->live && given->callers && !given->app.count ? LIVE_DEFAULTS : NULL;
}

struct options *options_parse(const char *text, const char *directory, struct problem *problem) {
    locale_t before = use_plain_locale();
    struct options *options = parse("", text ? text : "", directory, problem);
    const char *defaults = options ? defaults_for(options) : NULL;
    if (defaults) {
        options_free(options);
        options = parse(defaults, text ? text : "", directory, problem);
    }
    uselocale(before);
    return options;
}

void options_free(struct options *options) {
    if (!options)
        return;
    rules_free(options->rules);
    for (const struct option *option = option_table; option->name; option++)
        values_free(options, option);
    name_list_clear(&options->notes);
    free(options->directory);
    free(options);
}

char *options_describe(const struct options *options) {
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return NULL;
    locale_t before = use_plain_locale();
    for (const struct option *option = option_table; option->name; option++) {
        if (option->alias || option_field(options, option) == &options->help)
            continue;
        if (option != option_table)
            fputc(':', out);
        values_write(out, options, option);
    }
    uselocale(before);
    bool failed = ferror(out);
    if (fclose(out) == 0 && !failed)
        return text;
    free(text);
    return NULL;
}
