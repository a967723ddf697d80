// Snapshots for tests, and their renderings. The caller frees every result.
#ifndef JTALLY_TESTS_UNIT_SUPPORT_SNAPSHOTS_H
#define JTALLY_TESTS_UNIT_SUPPORT_SNAPSHOTS_H

#include "runtime/formats/text.h"

// A row that a method allocates by itself.
void snapshots_add(struct snapshot *snapshot, const char *type, const char *method, uint32_t line, uint64_t objects,
                   uint64_t bytes);

// Rows with callers, threads, histograms, stacks and awkward names. The same seed gives the same snapshot.
struct snapshot *snapshots_random(unsigned seed, int rows);

char *snapshots_text(const struct snapshot *snapshot, struct text_style style);
char *snapshots_json(const struct snapshot *snapshot);

#endif
