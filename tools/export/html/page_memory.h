// The balance sheets, for script/memory.js.
#ifndef JTALLY_TOOLS_EXPORT_HTML_PAGE_MEMORY_H
#define JTALLY_TOOLS_EXPORT_HTML_PAGE_MEMORY_H

#include "tools/export/html/page.h"

void page_memory_put(struct page *page, const struct snapshot *snapshot);

#endif
