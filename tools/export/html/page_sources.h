// The lines of source around a profile's largest locations, for `report --source`.
#ifndef JTALLY_TOOLS_EXPORT_HTML_PAGE_SOURCES_H
#define JTALLY_TOOLS_EXPORT_HTML_PAGE_SOURCES_H

#include "tools/export/html/page.h"

// Writes `sources`, once the page has all its names. `roots` is as for source_tree_open.
void page_sources_put(struct page *page, const struct snapshot *snapshot, const char *roots);

#endif
