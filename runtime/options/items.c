#include "runtime/options/items.h"

#include "runtime/base/nearest.h"
#include "runtime/options/values.h"

#include <stdlib.h>
#include <string.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

static const char *skip_spaces(const char *text) {
    return text + strspn(text, NAME_LIST_SPACES);
}

static size_t name_length(const char *text) {
    return strspn(text, LETTERS) ? strspn(text, LETTERS "._0123456789") : 0;
}

// Whether the text after a comma is a new item, or more of the value before it.
static bool starts_item(const char *text, bool in_list) {
    text = skip_spaces(text);
    if (!*text || *text == ':')
        return true;
    if (*text == '+' || *text == '-')
        return name_length(skip_spaces(text + 1)) > 0;
    size_t length = name_length(text);
    const char *after = skip_spaces(text + length);
    if (length && *after == '=')
        return true;
    if (!option_find(text, length))
        return false;
    bool signed_after = *after == '+' || *after == '-';
    return (signed_after || !in_list) && strchr(":,", *skip_spaces(after + signed_after));
}

static bool starts_number(const char *text) {
    return strspn(skip_spaces(text), "0123456789") > 0;
}

static size_t item_length(const char *text) {
    const char *name = skip_spaces(text);
    const char *at = name + strcspn(name, "=:,");
    if (*at != '=')
        return (size_t)(at - text);
    const struct option *option = option_find(name, name_length(name));
    bool patterns = option && option->kind == OPTION_PATTERNS;
    bool in_list = patterns || (option && option->kind == OPTION_LIST);
    bool takes_line = option && option->offset == offsetof(struct options, progress);
    do
        at += 1 + name_list_element_length(at + 1, ":,", patterns);
    while ((*at == ',' && !starts_item(at + 1, in_list)) || (*at == ':' && takes_line && starts_number(at + 1)));
    return (size_t)(at - text);
}

static bool refuse_name(const char *name, struct problem *problem) {
    struct nearest nearest = {.word = name};
    for (const struct option *option = option_table; option->name; option++)
        nearest_offer(&nearest, option->name);
    if (!nearest.best)
        return problem_set(problem, "unknown option '%.200s' ('help' lists them all)", name);
    return problem_set(problem, "unknown option '%.200s'; the nearest is '%s' ('help' lists them all)", name,
                       nearest.best);
}

// Removes a switch's + or -, before or after its name. Returns it, or 0.
static char take_sign(char **name) {
    size_t length = strlen(*name);
    char *place = strspn(*name, "+-") || !length ? *name : *name + length - 1;
    char sign = *place;
    if (sign != '+' && sign != '-')
        return 0;
    *place = ' ';
    *name = name_list_trim(*name);
    return sign;
}

static bool apply_item(struct options *options, char *item, struct problem *problem) {
    char *value = item;
    char *name = name_list_trim(strsep(&value, "="));
    if (!value && !*name)
        return true;
    char sign = '\0';
    if (!value)
        sign = take_sign(&name);
    const struct option *option = option_find(name, strlen(name));
    if (!option)
        return refuse_name(name, problem);
    if (value)
        return values_set(options, option, name_list_trim(value), problem);
    if (option->takes)
        return problem_set(problem, "option '%s' needs a value: %s=%s", option->name, option->name, option->takes);
    if (!sign && option_field(options, option) != &options->help)
        return problem_set(problem, "option '%s' is a switch: write +%s or -%s", name, option->name, option->name);
    return values_set(options, option, sign == '-' ? "false" : "true", problem);
}

bool items_apply(struct options *options, const char *text, struct problem *problem) {
    while (*text) {
        size_t length = item_length(text);
        char *item = strndup(text, length);
        bool applied = item ? apply_item(options, item, problem) : problem_set(problem, "out of memory");
        free(item);
        if (!applied)
            return false;
        text += length + (text[length] != '\0');
    }
    return true;
}
