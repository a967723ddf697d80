#include "runtime/base/pattern.h"

#include <pcre2.h>

// Enough of a long pattern before the fault to recognise the place.
#define SHOWN_BEFORE_FAULT 100

static void describe(struct problem *problem, int error, const char *source, size_t offset) {
    PCRE2_UCHAR cause[256];
    pcre2_get_error_message(error, cause, sizeof cause);
    size_t start = offset > SHOWN_BEFORE_FAULT ? offset - SHOWN_BEFORE_FAULT : 0;
    int column = 0;
    for (size_t i = start; i < offset; i++)
        column += (source[i] & 0xc0) != 0x80;
    problem_set(problem, "bad pattern: %s at offset %zu\n  %.200s\n  %*s^", (const char *)cause, offset, source + start,
                column, "");
}

struct pattern *pattern_compile(const char *source, struct problem *problem) {
    int error;
    PCRE2_SIZE offset;
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)source, PCRE2_ZERO_TERMINATED, PCRE2_UTF | PCRE2_MATCH_INVALID_UTF,
                                     &error, &offset, NULL);
    if (!code)
        describe(problem, error, source, offset);
    return (struct pattern *)code;
}

void pattern_free(struct pattern *pattern) {
    pcre2_code_free((pcre2_code *)pattern);
}

static void (*give_up)(const char *text);

void pattern_on_giving_up(void (*handler)(const char *text)) {
    give_up = handler;
}

static bool match(const struct pattern *pattern, const char *text, uint32_t options) {
    pcre2_match_data *data = pcre2_match_data_create(1, NULL);
    int result =
        data ? pcre2_match((const pcre2_code *)pattern, (PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED, 0, options, data, NULL)
             : PCRE2_ERROR_NOMEMORY;
    pcre2_match_data_free(data);
    if (result < 0 && result != PCRE2_ERROR_NOMATCH && give_up)
        give_up(text);
    return result >= 0;
}

bool pattern_search(const struct pattern *pattern, const char *text) {
    return match(pattern, text, 0);
}

bool pattern_matches(const struct pattern *pattern, const char *text) {
    return match(pattern, text, PCRE2_ANCHORED | PCRE2_ENDANCHORED);
}
