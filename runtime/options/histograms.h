// The bounds that `histogram` and `histogram.file` give each array type. An empty table is NULL.
#ifndef JTALLY_RUNTIME_OPTIONS_HISTOGRAMS_H
#define JTALLY_RUNTIME_OPTIONS_HISTOGRAMS_H

#include "runtime/options/options.h"

struct histograms;

bool histograms_check(const struct name_list *lengths, struct problem *problem);
bool histograms_build(struct histograms **table, const struct options *options, struct problem *problem);
void histograms_free(struct histograms *table);

size_t histograms_bounds(const struct histograms *table, const char *type, const int32_t **bounds);

#endif
