// Takes one line of a text report apart.
#ifndef JTALLY_TOOLS_TEXT_SCAN_H
#define JTALLY_TOOLS_TEXT_SCAN_H

#include "runtime/model/snapshot.h"

struct scanned_row {
    size_t depth;
    char *name; // within the line, unescaped
    struct totals totals;
    uint64_t histogram[SNAPSHOT_MAX_BUCKETS];
    size_t buckets;
    bool summary;
    bool eliminated;
    bool estimated; // in whole or in part
};

// Each moves `*at` past what it names, or returns false.
bool scan_words(char **at, const char *words);
bool scan_number(char **at, uint64_t *value); // with its percentage, if it has one
bool scan_totals(char **at, struct totals *totals, bool *has_bytes);

// `separator` stands between the name and the figures. Changes the line.
bool scan_row(char *line, char separator, struct scanned_row *row);

// Both change the text in place: one resolves \uXXXX, and the other cuts `:LINE` and `;via-clone` off a location.
char *scan_unescape(char *text);
struct place scan_place(char *name, bool *cloned);

#endif
