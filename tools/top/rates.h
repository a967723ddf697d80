// Allocation rates between two snapshots, by location, by type, or by both.
#ifndef JTALLY_TOOLS_TOP_RATES_H
#define JTALLY_TOOLS_TOP_RATES_H

#include "runtime/model/snapshot.h"

enum rates_view {
    RATES_BY_BOTH,
    RATES_BY_LOCATION,
    RATES_BY_TYPE,
    RATES_VIEWS,
};

enum rates_column {
    RATES_BYTE_RATE,
    RATES_OBJECT_RATE,
    RATES_BYTES,
    RATES_OBJECTS,
    RATES_NAME,
    RATES_COLUMNS,
};

struct rate {
    struct place location; // no method in the type view
    const char *type;      // NULL in the location view
    double figures[RATES_NAME];
};

struct rates {
    struct rate *rows; // to be freed; their names belong to the later snapshot
    size_t count;
    struct rate sum;
};

// With no `earlier` snapshot of the same session, rates are averages since counting began.
struct rates rates_between(const struct snapshot *earlier, const struct snapshot *later, enum rates_view view);

// Figures from the largest and names from the first, unless `reversed`.
void rates_sort(struct rates *rates, enum rates_column column, bool reversed);

#endif
