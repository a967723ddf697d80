// The rates of a measure between two snapshots, by location, by type, or by both.
#ifndef JTALLY_TOOLS_TOP_RATES_H
#define JTALLY_TOOLS_TOP_RATES_H

#include "runtime/model/measured.h"

enum rates_view {
    RATES_BY_BOTH,
    RATES_BY_LOCATION,
    RATES_BY_TYPE,
    RATES_VIEWS,
};

// Allocation has two measures, bytes and objects. Any other has the first of each pair of columns alone.
enum rates_column {
    RATES_FIRST_RATE,
    RATES_SECOND_RATE,
    RATES_FIRST_TOTAL,
    RATES_SECOND_TOTAL,
    RATES_NAME,
    RATES_COLUMNS,
};

struct rate {
    struct place location; // no method in the type view
    const char *type;      // NULL in the location view, and for a measure with no types
    double figures[RATES_NAME];
    bool estimated; // some of its allocation rows are
};

struct rates {
    struct rate *rows; // to be freed; their names belong to the snapshots
    size_t count;
    struct rate sum;
    const struct measure *measures[2]; // the second may be NULL
};

struct rates_request {
    struct measured measured; // in the later snapshot
    enum rates_view view;
    const char *filter; // a pattern, or part of a name, that a row's location or type must match; may be empty
};

// With no `earlier` snapshot of the same session, rates are averages since counting began.
struct rates rates_between(const struct snapshot *earlier, const struct snapshot *later,
                           const struct rates_request *request);

// The measure in a column of figures, or NULL if the column is not in use.
const struct measure *rates_measure(const struct rates *rates, enum rates_column column);

// Figures from the largest and names from the first, unless `reversed`.
void rates_sort(struct rates *rates, enum rates_column column, bool reversed);

#endif
