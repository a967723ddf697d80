// The rows of one section of the text report.
#ifndef JTALLY_RUNTIME_FORMATS_TEXT_VIEWS_H
#define JTALLY_RUNTIME_FORMATS_TEXT_VIEWS_H

#include "runtime/formats/text_layout.h"
#include "runtime/model/grouping.h"

#include <stdio.h>

enum text_view {
    TEXT_BY_LOCATION,
    TEXT_BY_TYPE,
    TEXT_BY_THREAD,
    TEXT_BY_PROCESS,
};

struct text_section {
    FILE *out;
    const struct text_style *style;
    struct group all;
};

// Both return false when memory runs out.
bool text_write_view(const struct text_section *section, enum text_view view);
bool text_count_type_view(const struct text_section *section, size_t *types, size_t *leaves);

// `NUMP bytes in NUMP objects`, as shares of the section.
void text_write_shares(const struct text_section *section, struct totals totals);

#endif
