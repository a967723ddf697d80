// Where the time of operations goes, and whether the page should open on waiting.
#ifndef JTALLY_TOOLS_EXPORT_HTML_PAGE_WAITING_H
#define JTALLY_TOOLS_EXPORT_HTML_PAGE_WAITING_H

#include "tools/export/html/page.h"
#include "tools/findings/base/finding.h"

// Whether the program's work mostly waits, and some line is to blame.
bool page_waiting_leads(const struct findings *findings);

// Writes `operation_times`.
void page_waiting_put_times(struct json_writer *json, const struct snapshot *snapshot);

#endif
