// The curves of a causal run, as script/curves.js draws them.
#ifndef JTALLY_TOOLS_EXPORT_HTML_PAGE_CAUSAL_H
#define JTALLY_TOOLS_EXPORT_HTML_PAGE_CAUSAL_H

#include "runtime/causal/causal_results.h"
#include "tools/export/html/page.h"

void page_causal_put(struct page *page, const struct causal_results *results);

#endif
