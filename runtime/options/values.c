#include "runtime/options/values.h"

#include "runtime/base/packages.h"
#include "runtime/base/units.h"
#include "runtime/options/class_patterns.h"
#include "runtime/options/counter_events.h"
#include "runtime/options/histograms.h"
#include "runtime/options/methods.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define SHORTEST_PERIOD (10 * UNITS_MICROSECOND)
#define SHORTEST_CPU_PERIOD (100 * UNITS_MICROSECOND)
#define LONGEST_CPU_PERIOD (10 * UNITS_SECOND)
#define FIRST_AUTO_INTERVAL (UINT64_C(64) << 10)
#define LONGEST_TIME (UINT64_C(1) << 62)

// aprof takes any word but `true` as false. A word that reads as true is refused, since either meaning would surprise.
static bool read_switch(const char *text, bool *value) {
    static const char *const off[] = {"false", "no", "off", "0", ""};
    *value = strcasecmp(text, "true") == 0;
    for (size_t i = 0; i < sizeof off / sizeof *off; i++) {
        if (strcasecmp(text, off[i]) == 0)
            return true;
    }
    return *value;
}

static bool read_number(const char *text, int64_t most, int64_t *value) {
    char *end;
    errno = 0;
    *value = strtoll(text, &end, 10);
    return end != text && !*end && !errno && *value >= INT32_MIN && *value <= most;
}

static bool read_percent(const char *text, double *value) {
    char *end;
    *value = strtod(text, &end);
    return end != text && (!*end || strcmp(end, "%") == 0) && *value >= 0 && *value <= 100;
}

static bool read_time(const char *text, uint64_t shortest, uint64_t *value) {
    return units_parse_duration(text, value) && (*value == 0 || *value >= shortest) && *value <= LONGEST_TIME;
}

static bool read_interval(const char *text, uint64_t *value) {
    if (*text != '-')
        return read_time(text, UNITS_MILLISECOND, value);
    uint64_t ignored;
    *value = 0;
    return units_parse_duration(text + 1, &ignored);
}

static bool read_stacks(const char *text, struct options *options) {
    options->stacks_auto = strcasecmp(text, "auto") == 0;
    options->stacks_bytes = FIRST_AUTO_INTERVAL;
    return options->stacks_auto ||
           (units_parse_size(text, &options->stacks_bytes) && options->stacks_bytes <= INT32_MAX);
}

// Returns NULL, or what the value should have been.
static const char *read_scalar(struct options *options, const struct option *option, const char *text) {
    void *field = option_field(options, option);
    switch (option->kind) {
    case OPTION_SWITCH:
        return read_switch(text, field) ? NULL : "true or false";
    case OPTION_NUMBER:
        if (field == &options->port)
            return read_number(text, UINT16_MAX, field) ? NULL : "a port number up to 65535";
        return read_number(text, INT32_MAX, field) ? NULL : "a whole number";
    case OPTION_PERCENT:
        return read_percent(text, field) ? NULL : "a percentage from 0 to 100, such as 0.5";
    case OPTION_INTERVAL:
        return read_interval(text, field) ? NULL : "a time of 1ms or more, such as 500ms, 10s, 2m or 1h";
    case OPTION_PERIOD:
        if (field == &options->cpu_ns || field == &options->wall_ns)
            return read_time(text, SHORTEST_CPU_PERIOD, field) && *(uint64_t *)field <= LONGEST_CPU_PERIOD
                       ? NULL
                       : "a time from 100us to 10s, such as 10ms";
        return read_time(text, SHORTEST_PERIOD, field) ? NULL : "a time of 10us or more, such as 50us, 1ms or 1s";
    case OPTION_COUNT:
        options->count_given = true;
        return count_mode_parse(text, field) ? NULL : "objects, lines or samples";
    default:
        return read_stacks(text, options) ? NULL : "a size below 2g, such as 512k, or auto";
    }
}

static bool read_list(const char *text, bool patterns, struct name_list *list) {
    name_list_clear(list);
    while (*text) {
        size_t length = name_list_element_length(text, ",", patterns);
        char *copy = strndup(text, length);
        const char *element = copy ? name_list_trim(copy) : NULL;
        bool added = element && (!*element || name_list_add(list, element));
        free(copy);
        if (!added)
            return false;
        text += length + (text[length] != '\0');
    }
    return true;
}

static bool check_packages(const struct name_list *list, struct problem *problem) {
    struct packages packages = {0};
    bool sound = true;
    for (size_t i = 0; sound && i < list->count; i++)
        sound = packages_add(&packages, list->items[i], problem);
    packages_free(&packages);
    return sound;
}

// Checked as it is read, while a config file's line is still known.
static bool check_list(const struct options *options, const struct option *option, struct problem *problem) {
    const struct name_list *list = option_field(options, option);
    if (option->kind == OPTION_PATTERNS)
        return class_patterns_check(list, list == &options->exclude, problem);
    if (list == &options->counters)
        return counter_events_choose(list, &(struct counter_choice){0}, problem);
    if (list == &options->operation)
        return methods_check_operations(list, problem);
    if (list == &options->histogram)
        return histograms_check(list, problem);
    if (list == &options->app || list == &options->scope)
        return check_packages(list, problem);
    return list == &options->aggregate || methods_check(list, problem);
}

bool values_set(struct options *options, const struct option *option, const char *text, struct problem *problem) {
    void *field = option_field(options, option);
    struct problem cause;
    if (option->kind == OPTION_PATH) {
        free(*(char **)field);
        return (*(char **)field = strdup(text)) || problem_set(problem, "out of memory");
    }
    if (option->kind == OPTION_LIST || option->kind == OPTION_PATTERNS) {
        if (!read_list(text, option->kind == OPTION_PATTERNS, field))
            return problem_set(problem, "out of memory");
        return check_list(options, option, &cause) ||
               problem_set(problem, "bad value '%.200s' for option '%s': %s", text, option->name, cause.text);
    }
    const char *expected = read_scalar(options, option, text);
    return !expected ||
           problem_set(problem, "bad value '%.200s' for option '%s': expected %s", text, option->name, expected);
}

// With as few decimals as read back to the same number.
static void write_decimal(FILE *out, double value) {
    char text[64];
    for (int decimals = 0; decimals < 30; decimals++) {
        snprintf(text, sizeof text, "%.*f", decimals, value);
        if (strtod(text, NULL) == value)
            break;
    }
    fputs(text, out);
}

// In the largest unit that gives a whole number, up to minutes, which is how aprof gives it.
static void write_interval(FILE *out, uint64_t nanoseconds) {
    const uint64_t minute = 60 * UNITS_SECOND;
    uint64_t unit = nanoseconds % minute == 0         ? minute
                    : nanoseconds % UNITS_SECOND == 0 ? UNITS_SECOND
                                                      : UNITS_MILLISECOND;
    write_decimal(out, (double)nanoseconds / (double)unit);
    fputs(unit == minute ? "m" : unit == UNITS_SECOND ? "s" : "ms", out);
}

void values_write(FILE *out, const struct options *options, const struct option *option) {
    const void *field = option_field(options, option);
    const struct name_list *list = field;
    if (option->takes)
        fprintf(out, "%s=", option->name);
    switch (option->kind) {
    case OPTION_SWITCH:
        fprintf(out, "%c%s", *(const bool *)field ? '+' : '-', option->name);
        break;
    case OPTION_NUMBER:
        fprintf(out, "%" PRId64, *(const int64_t *)field);
        break;
    case OPTION_PERCENT:
        write_decimal(out, *(const double *)field);
        break;
    case OPTION_INTERVAL:
        write_interval(out, *(const uint64_t *)field);
        break;
    case OPTION_PERIOD:
        write_decimal(out, (double)*(const uint64_t *)field / UNITS_MILLISECOND);
        fputs("ms", out);
        break;
    case OPTION_SIZE:
        if (options->stacks_auto)
            fputs("auto", out);
        else
            fprintf(out, "%" PRIu64, *(const uint64_t *)field);
        break;
    case OPTION_COUNT:
        fputs(count_mode_name(options->count), out);
        break;
    case OPTION_PATH:
        fputs(*(char *const *)field, out);
        break;
    case OPTION_LIST:
    case OPTION_PATTERNS:
        for (size_t i = 0; i < list->count; i++)
            fprintf(out, "%s%s", i ? "," : "", list->items[i]);
        break;
    }
}

void values_free(struct options *options, const struct option *option) {
    void *field = option_field(options, option);
    if (option->kind == OPTION_PATH)
        free(*(char **)field);
    else if (option->kind == OPTION_LIST || option->kind == OPTION_PATTERNS)
        name_list_clear(field);
}
