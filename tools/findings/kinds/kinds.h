// The list of everything that looks for findings.
//
// To add a kind, write a file in this folder with a static `struct finding_kind` and one function that calls
// finding_add for what it finds in `findings->snapshot`. Then name that function here. A cause, with
// bytes at stake and a fix, uses tools/findings/base/cause.h and stands just before causes_rank. The kind's
// `tier` and `stake` decide whether and where the summary and the page show its findings.
#ifndef JTALLY_TOOLS_FINDINGS_KINDS_KINDS_H
#define JTALLY_TOOLS_FINDINGS_KINDS_KINDS_H

#include "tools/findings/base/finding.h"

// In the order in which their findings are shown.
// clang-format off
#define KINDS_FINDERS(FINDER) \
    FINDER(leaks_find) \
    FINDER(offheap_leaks_find) \
    FINDER(unexplained_growth_find) \
    FINDER(forecast_all) \
    FINDER(waits_find) \
    FINDER(dominant_find) \
    FINDER(usual_causes_find) \
    FINDER(expensive_objects_find) \
    FINDER(wasted_text_find) \
    FINDER(buffers_find) \
    FINDER(hot_paths_find) \
    FINDER(thread_locals_find) \
    FINDER(causes_rank) \
    FINDER(copy_on_write_amend) \
    FINDER(leaks_amend_advice) \
    FINDER(large_lines_find) \
    FINDER(promotions_find) \
    FINDER(bursts_find)
// clang-format on

#define KINDS_DECLARE(finder) void finder(struct findings *findings);
KINDS_FINDERS(KINDS_DECLARE)

#endif
