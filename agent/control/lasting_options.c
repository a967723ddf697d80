#include "agent/control/lasting_options.h"

#include "agent/collectors/collectors.h"
#include "agent/instrument/probe_classes.h"
#include "runtime/options/options_parse.h"
#include "runtime/options/rules.h"
#include "runtime/options/values.h"

#include <stdlib.h>
#include <string.h>

// Each is a switch, a list or a path, so its text does not depend on the locale.
static struct name_list names;
static struct name_list first_items; // one for each name, as typed, such as `+callers`
static uint64_t first_tracked;

// To be freed. NULL when memory runs out.
static char *item_of(const struct options *options, const char *name) {
    const struct option *option = option_find(name, strlen(name));
    char *item = NULL;
    size_t size;
    FILE *out = open_memstream(&item, &size);
    if (!out)
        return NULL;
    const char *path = option->kind == OPTION_PATH ? *(char *const *)option_field(options, option) : "";
    char *resolved = *path ? options_resolve(options, path) : NULL;
    char *absolute = resolved ? realpath(resolved, NULL) : NULL;
    if (absolute)
        fprintf(out, "%s=%s", name, absolute);
    else
        values_write(out, options, option);
    free(absolute);
    free(resolved);
    if (fclose(out) == 0)
        return item;
    free(item);
    return NULL;
}

bool lasting_options_remember(const struct options *options) {
    first_tracked = rules_tracked_checksum(options);
    bool whole = true;
    for (size_t i = 0; probe_traits.permanent && collectors[i]; i++) {
        for (const char *const *name = collectors[i]->lasting_options; whole && name && *name; name++) {
            char *item = item_of(options, *name);
            whole = item && name_list_add(&names, *name) && name_list_add(&first_items, item);
            free(item);
        }
    }
    return whole;
}

static bool has_item(const struct options *options, const char *name, const char *expected) {
    char *item = item_of(options, name);
    bool same = item && strcmp(item, expected) == 0;
    free(item);
    return same;
}

// The first values go in front, so that what the user has typed still has the last word, and can be refused.
static char *complete_text(const struct options *given, const char *text) {
    struct problem ignored;
    struct options *defaults = options_parse("config.file=", "", &ignored);
    char *completed = NULL;
    size_t size;
    FILE *out = defaults ? open_memstream(&completed, &size) : NULL;
    for (size_t i = 0; out && i < names.count; i++) {
        char *default_item = item_of(defaults, names.items[i]);
        if (default_item && has_item(given, names.items[i], default_item))
            fprintf(out, "%s:", first_items.items[i]);
        free(default_item);
    }
    if (out)
        fputs(text, out);
    // `jtally record` passes these unasked. `auto` leaves the choice to jtally, and probes that stay give more than
    // count=lines at no further cost.
    for (size_t i = 0; out && i < names.count; i++)
        if ((strcmp(names.items[i], "app") == 0 && has_item(given, "app", "app=auto")) ||
            (strcmp(names.items[i], "count") == 0 && given->count == COUNT_LINES))
            fprintf(out, ":%s", first_items.items[i]);
    options_free(defaults);
    if (out && fclose(out) == 0)
        return completed;
    free(completed);
    return NULL;
}

static bool check_unchanged(const struct options *options, struct problem *problem) {
    static const char reason[] = "this JVM was started with -agentpath, and its classes keep the probes that they got";
    for (size_t i = 0; i < names.count; i++)
        if (strcmp(names.items[i], "track.file") != 0 && !has_item(options, names.items[i], first_items.items[i]))
            return problem_set(problem, "%s with %s. Leave option '%s' out, or restart the JVM to change it", reason,
                               first_items.items[i], names.items[i]);
    return rules_tracked_checksum(options) == first_tracked ||
           problem_set(problem, "%s when track.file named other methods. Restart the JVM to change them", reason);
}

struct options *lasting_options_parse(const char *text, const char *directory, struct problem *problem) {
    struct options *options = options_parse(text, directory, problem);
    if (!options || !names.count)
        return options;
    char *completed = complete_text(options, text ? text : "");
    options_free(options);
    options = completed ? options_parse(completed, directory, problem) : NULL;
    if (!completed)
        problem_set(problem, "out of memory");
    free(completed);
    if (!options || check_unchanged(options, problem))
        return options;
    options_free(options);
    return NULL;
}
