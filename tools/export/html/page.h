// The page's template, and the parts of its data that a report and a diff share. model.js reads the data.
#ifndef JTALLY_TOOLS_EXPORT_HTML_PAGE_H
#define JTALLY_TOOLS_EXPORT_HTML_PAGE_H

#include "runtime/model/snapshot.h"

#include <stdio.h>

struct page {
    FILE *data; // one JSON object, left open after a member and its comma
    char *text;
    size_t size;
    struct page_name *names;
};

void page_begin(struct page *page, const struct snapshot_facts *facts, bool has_bytes, bool by_objects);

void page_put_string(struct page *page, const char *text);

// Each writes a comma first. A name is interned, or NULL, and stands in the data as its number.
void page_put_place(struct page *page, struct place place);
void page_put_totals(struct page *page, struct totals totals);

// Opens a row's array and writes what comes before its totals.
void page_begin_row(struct page *page, const struct row_key *key, bool removed, bool first);

// Writes the whole page and frees `page`.
void page_finish(struct page *page, FILE *out);

#endif
