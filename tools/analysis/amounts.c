#include "tools/analysis/amounts.h"

#include "runtime/base/units.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MOST_DECIMALS 18

// Two decimals, or as many as it takes to show two digits: what is not zero never looks like it.
static int decimals_for(long double amount) {
    int decimals = 2;
    for (long double shown = amount * 100; shown > 0 && shown < 10 && decimals < MOST_DECIMALS; shown *= 10)
        decimals++;
    return decimals;
}

struct spelt amounts_spell(long double amount, enum measure_unit unit) {
    bool is_time = unit == MEASURE_NANOSECONDS;
    amount = fminl(is_time ? amount / UNITS_MILLISECOND : amount, UINT64_MAX);
    char plain[48];
    snprintf(plain, sizeof plain, "%.*Lf", decimals_for(amount), amount);
    char *fraction;
    uint64_t whole = strtoull(plain, &fraction, 10);
    int length = (int)strlen(fraction);
    while (length && strchr("0.", fraction[length - 1]))
        length--;
    struct spelt spelt;
    snprintf(spelt.text, sizeof spelt.text, "%.30s%.*s%s", spell_number(whole).text, length, fraction,
             is_time ? " ms" : "");
    return spelt;
}

struct spelt amounts_spell_change(long double change, enum measure_unit unit) {
    struct spelt spelt;
    const char *sign = change > 0 ? "+" : change < 0 ? "-" : "";
    snprintf(spelt.text, sizeof spelt.text, "%s%.60s", sign, amounts_spell(fabsl(change), unit).text);
    return spelt;
}

long double amounts_margin(double variance) {
    return MEASURE_DEVIATIONS * sqrt(variance);
}

struct spelt amounts_spell_margin(double variance, enum measure_unit unit) {
    long double margin = amounts_margin(variance);
    return amounts_spell(margin < 1 ? margin : roundl(margin), unit);
}

bool amounts_parse(const char *text, enum measure_unit unit, bool fractions, long double *amount) {
    static bool (*const parsers[])(const char *, uint64_t *) = {[MEASURE_COUNT] = units_parse_count,
                                                                [MEASURE_BYTES] = units_parse_size,
                                                                [MEASURE_NANOSECONDS] = units_parse_duration};
    char *end;
    *amount = strtold(text, &end);
    bool is_decimal = end != text && !text[strspn(text, " 0123456789.")] && !end[strspn(end, " ")];
    if (fractions && is_decimal && unit != MEASURE_NANOSECONDS)
        return true;
    uint64_t whole = 0;
    bool parsed = parsers[unit](text, &whole);
    *amount = whole;
    return parsed;
}

const char *amounts_example(enum measure_unit unit) {
    return unit == MEASURE_BYTES   ? "a whole number such as 4096, 512k or 1.5m"
           : unit == MEASURE_COUNT ? "a whole number such as 0 or 1,000,000"
                                   : "a time such as 250us, 20ms or 1.5s";
}
