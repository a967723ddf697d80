// Counts, sizes and durations as people type them: any letter case, and spaces around the number and the unit.
// Each parser returns false for anything else, a negative number and an overflow included.
#ifndef JTALLY_RUNTIME_BASE_UNITS_H
#define JTALLY_RUNTIME_BASE_UNITS_H

#include <stdbool.h>
#include <stdint.h>

#define UNITS_MICROSECOND UINT64_C(1000)
#define UNITS_MILLISECOND UINT64_C(1000000)
#define UNITS_SECOND UINT64_C(1000000000)

// `1000000`, or grouped in threes as reports print it: `1,000,000`.
bool units_parse_count(const char *text, uint64_t *count);

// `4096`, `512k`, `1.5m`, `2g`, `1t`, in powers of 1,024; `b`, `kb` and `kib` forms too.
bool units_parse_size(const char *text, uint64_t *bytes);

// `10us`, `500ms`, `1.5s`, `2m`, `1h`. A bare number is milliseconds.
bool units_parse_duration(const char *text, uint64_t *nanoseconds);

#endif
