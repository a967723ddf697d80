// The method that used most CPU time in any one window of a run: docs/reference/findings.md.
#ifndef JTALLY_TOOLS_FINDINGS_HOT_METHOD_H
#define JTALLY_TOOLS_FINDINGS_HOT_METHOD_H

#include "runtime/base/pattern.h"
#include "tools/findings/base/finding.h"

// Sets the heading and the window, and adds one finding unless there are too few samples. The snapshot must have a
// table of CPU time. A `window` of 0 is the default, and `exclude` may be NULL.
void hot_method_find(struct findings *findings, uint64_t window, const struct pattern *exclude);

#endif
