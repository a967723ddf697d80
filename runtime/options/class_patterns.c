#include "runtime/options/class_patterns.h"

#include "runtime/base/pattern.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PATTERN_SIGNS "\\^|?*+()[]{}"

struct selector {
    const char *name;
    bool exact;
    struct pattern *pattern; // NULL for a plain name
};

// People who write `.*` at one end are describing a whole name, as for String.matches: `java\..*` is not meant to find
// `org.acme.java.Parser`, nor `.*Test` to find `TestData`.
static struct pattern *compile(const char *source, struct problem *problem) {
    struct pattern *as_typed = pattern_compile(source, problem);
    size_t length = strlen(source);
    bool open_start =
        strncmp(source, ".*", 2) == 0 && (isalnum((unsigned char)source[length - 1]) || source[length - 1] == ')');
    bool open_end = length >= 2 && strcmp(source + length - 2, ".*") == 0;
    if (!as_typed || !(open_start || open_end))
        return as_typed;
    pattern_free(as_typed);
    char *anchored;
    if (asprintf(&anchored, "^(?:%s)%s", source, open_start ? "$" : "") < 0) {
        problem_set(problem, "out of memory");
        return NULL;
    }
    struct pattern *pattern = pattern_compile(anchored, problem);
    free(anchored);
    return pattern;
}

bool class_patterns_build(struct class_patterns *patterns, const struct name_list *items, bool exact_names,
                          struct problem *problem) {
    *patterns = (struct class_patterns){.selectors = calloc(items->count + 1, sizeof(struct selector))};
    if (!patterns->selectors)
        return problem_set(problem, "out of memory");
    for (size_t i = 0; i < items->count; i++) {
        const char *item = items->items[i];
        // Scala's objects end in `$`, so it is an anchor only where names are not exact.
        bool plain = !strpbrk(item, PATTERN_SIGNS) && (exact_names || item[strlen(item) - 1] != '$');
        struct selector *selector = &patterns->selectors[patterns->count++];
        *selector = (struct selector){.name = item, .exact = exact_names};
        if (!plain && !(selector->pattern = compile(item, problem)))
            return false;
    }
    return true;
}

bool class_patterns_check(const struct name_list *items, bool exact_names, struct problem *problem) {
    struct class_patterns patterns;
    bool built = class_patterns_build(&patterns, items, exact_names, problem);
    class_patterns_free(&patterns);
    return built;
}

void class_patterns_free(struct class_patterns *patterns) {
    for (size_t i = 0; i < patterns->count; i++)
        pattern_free(patterns->selectors[i].pattern);
    free(patterns->selectors);
}

static bool selects(const struct selector *selector, const char *class_name) {
    if (selector->pattern)
        return pattern_search(selector->pattern, class_name);
    if (!selector->exact)
        return strstr(class_name, selector->name) != NULL;
    size_t length = strlen(selector->name);
    return strncmp(class_name, selector->name, length) == 0 &&
           (!class_name[length] || class_name[length] == '.' || selector->name[length - 1] == '.');
}

bool class_patterns_holds(const struct class_patterns *patterns, const char *class_name) {
    for (size_t i = 0; i < patterns->count; i++) {
        if (selects(&patterns->selectors[i], class_name))
            return true;
    }
    return false;
}
