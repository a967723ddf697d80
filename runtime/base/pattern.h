// PCRE2 regular expressions over UTF-8 names. Any number of threads may match one pattern at once.
#ifndef JTALLY_RUNTIME_BASE_PATTERN_H
#define JTALLY_RUNTIME_BASE_PATTERN_H

#include "runtime/base/problem.h"

struct pattern;

// NULL on failure. The problem then takes three lines: the cause, the pattern, and a caret under the place.
struct pattern *pattern_compile(const char *source, struct problem *problem);
void pattern_free(struct pattern *pattern);

// Whether it matches anywhere in `text`, or all of it. A match that exhausts PCRE2's limits or memory is no match.
bool pattern_search(const struct pattern *pattern, const char *text);
bool pattern_matches(const struct pattern *pattern, const char *text);

// Has `handler` hear of such a match, for a program that would rather stop. Call it before any thread matches.
void pattern_on_giving_up(void (*handler)(const char *text));

#endif
