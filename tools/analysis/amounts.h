// Amounts of any measure, as people read and type them. A long double holds every 64-bit count exactly, and also the
// fractions that --per gives.
#ifndef JTALLY_TOOLS_ANALYSIS_AMOUNTS_H
#define JTALLY_TOOLS_ANALYSIS_AMOUNTS_H

#include "runtime/base/spelling.h"
#include "runtime/model/measure.h"

// `1,600,000`, `0.25`, or for a time `1,234.5 ms`.
struct spelt amounts_spell(long double amount, enum measure_unit unit);

// The same with `+` or `-` in front, unless it is zero.
struct spelt amounts_spell_change(long double change, enum measure_unit unit);

// The margin of error for a variance.
long double amounts_margin(double variance);
struct spelt amounts_spell_margin(double variance, enum measure_unit unit);

// Takes a count, a size or a time, as the unit asks. With `fractions`, a count or a size can be like `0.5`.
bool amounts_parse(const char *text, enum measure_unit unit, bool fractions, long double *amount);

// `a size such as 4096, 512k or 1.5m`, for a message.
const char *amounts_example(enum measure_unit unit);

#endif
