#include "tools/analysis/unlike.h"

#include "runtime/options/table.h"
#include "tools/base/cli.h"

// One option within an `Arguments` line, as in `+lines` or `time=10s`.
struct option_text {
    const char *start;
    int length;
};

static const struct option *option_at(const char *item) {
    bool is_switch = *item == '+' || *item == '-';
    const char *name = item + is_switch;
    size_t length = strcspn(name, "=:");
    return is_switch || name[length] == '=' ? option_find(name, length) : NULL;
}

// A value can hold a colon too, so an item ends only where another option starts.
static struct option_text find_option(const char *arguments, const struct option *option) {
    for (const char *item = arguments; *item;) {
        const char *end = strchrnul(item, ':');
        while (*end && !option_at(end + 1))
            end = strchrnul(end + 1, ':');
        if (option_at(item) == option)
            return (struct option_text){item, (int)(end - item)};
        item = end + (*end == ':');
    }
    return (struct option_text){0};
}

// A profile from an older jtally does not list the newer options, and ran as if they had their defaults.
static bool is_default(struct option_text text, const struct option *option) {
    if (!text.start)
        return true;
    if (!option->takes)
        return (*text.start == '+') == (strcmp(option->initial, "true") == 0);
    const char *value = text.start + strlen(option->name) + 1;
    size_t length = (size_t)(text.start + text.length - value);
    bool is_off = strspn(value, "0ms") >= length;
    return is_off || (length == strlen(option->initial) && strncmp(value, option->initial, length) == 0);
}

// Most options only say where and how results are written. Those with a path differ between any two runs.
static bool changes_results(const struct option *option) {
    static const char *const harmless[] = {"file.append", "filecount", "threshold", "level",   "time",
                                           "port",        "lines",     "size",      "threads", "count"};
    for (size_t i = 0; i < sizeof harmless / sizeof *harmless; i++) {
        if (strcmp(option->name, harmless[i]) == 0)
            return false;
    }
    bool names_output = option->kind == OPTION_PATH && strcmp(option->name, "track.file") != 0;
    return !option->ignored && !names_output && strncmp(option->name, "verbose", strlen("verbose")) != 0;
}

static void warn_of_options(const char *before, const char *after) {
    for (const struct option *option = option_table; option->name; option++) {
        struct option_text old = find_option(before, option), new = find_option(after, option);
        bool same = old.start && new.start
                        ? old.length == new.length &&memcmp(old.start, new.start, (size_t)old.length) == 0
                        : is_default(old, option) && is_default(new, option);
        if (!same && changes_results(option))
            cli_warn("the profiles were recorded with different options, which can change their figures: %.*s%s, then "
                     "%.*s%s",
                     old.length, old.start ? old.start : "", old.start ? "" : "the default", new.length,
                     new.start ? new.start : "", new.start ? "" : "the default");
    }
}

struct problem unlike_kinds(const struct snapshot *before, const struct snapshot *after) {
    const struct snapshot_facts *old = &before->facts, *new = &after->facts;
    struct problem difference = {""};
    if (old->count != new->count && !old->no_allocations && !new->no_allocations)
        problem_set(&difference,
                    "the profiles are of different kinds, count=%s and count=%s, which differ in what is estimated and "
                    "in whether what the JIT removed is included",
                    count_mode_name(old->count), count_mode_name(new->count));
    return difference;
}

void unlike_refuse_kinds(const struct snapshot *before, const struct snapshot *after) {
    struct problem difference = unlike_kinds(before, after);
    if (*difference.text)
        cli_fail("%s. Record both with count=%s", difference.text, count_mode_name(before->facts.count));
}

void unlike_warn(const struct snapshot *before, const struct snapshot *after) {
    const struct snapshot_facts *old = &before->facts, *new = &after->facts;
    struct problem difference = unlike_kinds(before, after);
    if (*difference.text)
        cli_warn("%s", difference.text);
    if (old->folded || new->folded)
        cli_warn("a text report folds its small rows into " SNAPSHOT_FOLDED
                 ", so they can seem to come and go; data=FILE keeps them all");
    else if (old->version && new->version && old->callers != new->callers)
        cli_warn(
            "only one of the profiles has callers, so what library code allocates is charged to different locations");
    if (old->jvm && new->jvm && strcmp(old->jvm, new->jvm) != 0)
        cli_warn("the profiles come from different JDKs, whose classes allocate differently: %s, then %s", old->jvm,
                 new->jvm);
    if (old->arguments && new->arguments)
        warn_of_options(old->arguments, new->arguments);
}
