#include "runtime/options/progress_point.h"

#include "runtime/base/units.h"

#include <string.h>

static size_t without_suffix(const char *text, size_t length, const char *suffix) {
    size_t size = strlen(suffix);
    return length > size && memcmp(text + length - size, suffix, size) == 0 ? length - size : length;
}

bool progress_point_parse(const char *text, struct progress_point *point) {
    const char *colon = strrchr(text, ':');
    uint64_t line;
    if (!colon || !units_parse_count(colon + 1, &line) || line == 0 || line > UINT16_MAX)
        return false;
    size_t length = (size_t)(colon - text);
    while (length && text[length - 1] == ' ')
        length--;
    if (length > 2 && text[0] == 'L' && text[length - 1] == ';') {
        text++;
        length -= 2;
    }
    length = without_suffix(text, length, ".java");
    if (length == 0 || length >= sizeof point->class_name || strcspn(text, " ,:;=") < length)
        return false;
    *point = (struct progress_point){.line = (uint16_t)line};
    for (size_t i = 0; i < length; i++)
        point->class_name[i] = (char)(text[i] == '/' ? '.' : text[i]);
    return true;
}

bool progress_point_holds(const struct progress_point *point, const char *class_name) {
    const char *typed = point->class_name;
    for (; *typed && (*typed == *class_name || (*typed == '.' && *class_name == '$')); typed++)
        class_name++;
    return !*typed && (!*class_name || *class_name == '$');
}
