// Findings in words, the same in text, JSON and HTML.
#ifndef JTALLY_TOOLS_FINDINGS_BASE_WORDS_H
#define JTALLY_TOOLS_FINDINGS_BASE_WORDS_H

#include "runtime/base/spelling.h"
#include "tools/findings/findings.h"

struct spelt words_bytes(double bytes);            // `1.25 MiB`
struct spelt words_duration(uint64_t nanoseconds); // `20.5 ms`

const char *words_title(enum finding_kind kind);

// In bytes a second; 0 for a finding with no time.
double words_rate(const struct finding *finding);

// A few sentences on one line. The caller frees them.
char *words_summary(const struct findings *findings, const struct finding *finding);

#endif
