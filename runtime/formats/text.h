// The text report, in aprof's layout. Each function returns false when memory runs out or the stream fails.
#ifndef JTALLY_RUNTIME_FORMATS_TEXT_H
#define JTALLY_RUNTIME_FORMATS_TEXT_H

#include "runtime/formats/text_layout.h"
#include "runtime/model/snapshot.h"

#include <stdio.h>

// A whole report: the header, LAST unless `last` is NULL, and TOTAL.
bool text_write_report(FILE *out, const struct snapshot *total, const struct snapshot *last,
                       const struct text_style *style);

// One DUMP section with no file header.
bool text_write_dump(FILE *out, const struct snapshot *total, const struct text_style *style);

#endif
