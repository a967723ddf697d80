// A profile's tables as the page holds them: rows, call paths and points in time.
#ifndef JTALLY_TOOLS_EXPORT_HTML_PAGE_TABLES_H
#define JTALLY_TOOLS_EXPORT_HTML_PAGE_TABLES_H

#include "tools/export/html/page.h"

// Whether the table charges its figures to places in the code. Operations have a part of the page to themselves.
bool page_tables_shows(const struct measure_table *table);

// Writes `tables`, and `timeline` if any table has points.
void page_tables_put(struct page *page, const struct snapshot *snapshot);

// Writes the tables under `key`, without their points.
void page_tables_put_untimed(struct page *page, const char *key, const struct snapshot *snapshot);

#endif
