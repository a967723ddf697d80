// What a page says about where its figures come from. Each function adds to the open list of facts.
#ifndef JTALLY_TOOLS_EXPORT_HTML_PAGE_FACTS_H
#define JTALLY_TOOLS_EXPORT_HTML_PAGE_FACTS_H

#include "tools/export/html/html.h"
#include "tools/export/html/page.h"

// `side` is "Old" or "New" in a diff, and otherwise NULL. `file` may be NULL.
void page_facts_put_profile(struct page *page, const char *side, const char *file, const struct snapshot *snapshot);

// What the command line did to the figures.
void page_facts_put_request(struct page *page, const struct html_request *request);

#endif
