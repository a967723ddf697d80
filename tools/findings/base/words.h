// Findings in words, the same in text, JSON and HTML.
#ifndef JTALLY_TOOLS_FINDINGS_BASE_WORDS_H
#define JTALLY_TOOLS_FINDINGS_BASE_WORDS_H

#include "runtime/base/spelling.h"
#include "tools/findings/base/finding.h"

struct spelt words_bytes(double bytes);            // `1.25 MiB`
struct spelt words_duration(uint64_t nanoseconds); // `20.5 ms`

// `1,234`, or for an estimate `about 1,200`.
struct spelt words_count(uint64_t count, bool estimated);

// A class without its package, or a method with only that. These last as long as the name.
const char *words_short_type(const char *type);
const char *words_short_method(const char *method);

// With enough digits to tell the start of the finding's stretch from its end.
struct spelt words_moment(uint64_t time, const struct finding *finding);

// `from 1.500 s to 2.500 s (22:13:21.500 UTC)`
void words_say_when(FILE *out, const struct timeline *timeline, const struct finding *finding);

#endif
