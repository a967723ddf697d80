#include "runtime/base/units.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"
#define KILO UINT64_C(1024)

struct unit {
    const char *name;
    uint64_t scale;
};

static const char *skip_spaces(const char *text) {
    while (isspace((unsigned char)*text))
        text++;
    return text;
}

// Reads digits, with commas only between groups of three. Returns where they end, or NULL on overflow.
static const char *read_whole(const char *text, uint64_t *value) {
    size_t first_group = strspn(text, DIGITS);
    bool may_group = first_group >= 1 && first_group <= 3 && *text != '0';
    for (*value = 0;; text++) {
        if (*text == ',' && may_group && strspn(text + 1, DIGITS) == 3)
            continue;
        if (!isdigit((unsigned char)*text))
            return text;
        if (__builtin_mul_overflow(*value, 10, value) || __builtin_add_overflow(*value, *text - '0', value))
            return NULL;
    }
}

// Not strtod: that follows the JVM's locale, and loses the last digits of a large budget.
static bool parse(const char *text, const struct unit *units, uint64_t *result) {
    const char *start = skip_spaces(text);
    uint64_t whole;
    const char *at = read_whole(start, &whole);
    if (!at)
        return false;
    long double fraction = 0;
    if (*at == '.' && isdigit((unsigned char)at[1])) {
        size_t digits = strspn(++at, DIGITS);
        for (size_t i = digits; i > 0; i--)
            fraction = (fraction + (at[i - 1] - '0')) / 10;
        at += digits;
    }
    if (at == start)
        return false;
    at = skip_spaces(at);
    for (; units->name; units++) {
        size_t length = strlen(units->name);
        if (strncasecmp(at, units->name, length) != 0 || *skip_spaces(at + length))
            continue;
        if (units->scale == 1 && fraction > 0)
            return false;
        uint64_t part = (uint64_t)(fraction * (long double)units->scale + 0.5L);
        return !__builtin_mul_overflow(whole, units->scale, result) && !__builtin_add_overflow(*result, part, result);
    }
    return false;
}

bool units_parse_count(const char *text, uint64_t *count) {
    static const struct unit units[] = {{"", 1}, {NULL, 0}};
    return !strchr(text, '.') && parse(text, units, count);
}

bool units_parse_size(const char *text, uint64_t *bytes) {
    static const struct unit units[] = {
        {"", 1},
        {"b", 1},
        {"k", KILO},
        {"kb", KILO},
        {"kib", KILO},
        {"m", KILO << 10},
        {"mb", KILO << 10},
        {"mib", KILO << 10},
        {"g", KILO << 20},
        {"gb", KILO << 20},
        {"gib", KILO << 20},
        {"t", KILO << 30},
        {"tb", KILO << 30},
        {"tib", KILO << 30},
        {NULL, 0},
    };
    return parse(text, units, bytes);
}

bool units_parse_duration(const char *text, uint64_t *nanoseconds) {
    static const struct unit units[] = {
        {"", UNITS_MILLISECOND},
        {"ns", 1},
        {"us", UNITS_MICROSECOND},
        {"\xc2\xb5s", UNITS_MICROSECOND},
        {"ms", UNITS_MILLISECOND},
        {"s", UNITS_SECOND},
        {"m", 60 * UNITS_SECOND},
        {"h", 3600 * UNITS_SECOND},
        {NULL, 0},
    };
    return parse(text, units, nanoseconds);
}
