// `jtally report` for causal experiments, alone or beside a profile of the same program.
#ifndef JTALLY_TOOLS_PROFILES_CAUSAL_REPORT_H
#define JTALLY_TOOLS_PROFILES_CAUSAL_REPORT_H

#include "tools/export/html/html.h"

// With no `coz_path`, the request's file is the .coz file, and otherwise it is the profile.
void causal_report(const char *coz_path, struct selection *selection, bool as_page, const char *output,
                   struct html_request request);

#endif
