// Draws one screenful of rates, or in batch mode one plain table.
#ifndef JTALLY_TOOLS_TOP_SCREEN_H
#define JTALLY_TOOLS_TOP_SCREEN_H

#include "tools/top/rates.h"

#include <stdio.h>

#define SCREEN_HEADER_LINES 4
#define SCREEN_FILTER_SIZE 256

struct screen {
    enum rates_view view;
    char filter[SCREEN_FILTER_SIZE];
    bool typing_filter;
    enum rates_column sorted_by;
    bool reversed;
    bool interactive;
    int columns;
    int rows;
    size_t first_row; // the scroll position
};

void screen_draw(FILE *out, const struct screen *screen, const struct snapshot_facts *facts, const struct rates *rates);

#endif
