#include "tools/findings/findings.h"

#include "runtime/base/units.h"
#include "runtime/model/timeline.h"
#include "tools/findings/base/blame.h"
#include "tools/findings/hot_method.h"
#include "tools/findings/kinds/kinds.h"

#include <stdlib.h>

#define DEFAULT_WINDOW (30 * UNITS_SECOND)
#define LISTED(finder) finder,

static void (*const finders[])(struct findings *findings) = {KINDS_FINDERS(LISTED)};

static uint64_t choose_window(const struct findings *findings, uint64_t asked) {
    if (!findings->timeline)
        return 0;
    uint64_t duration = timeline_end(findings->timeline);
    if (asked)
        return asked < duration ? asked : duration;
    return duration >= 2 * DEFAULT_WINDOW ? DEFAULT_WINDOW : (duration + 3) / 4;
}

void findings_collect(struct findings *findings, const struct snapshot *snapshot, uint64_t window,
                      const struct pattern *exclude) {
    *findings = (struct findings){.snapshot = snapshot, .blame = blame_new(snapshot, exclude)};
    if (snapshot->timeline && timeline_slice_count(snapshot->timeline) > 0)
        findings->timeline = snapshot->timeline;
    findings->window = choose_window(findings, window);
    for (size_t i = 0; i < sizeof finders / sizeof *finders; i++)
        finders[i](findings);
    blame_find_stacks(findings->blame, findings->items, findings->count);
}

void findings_collect_cpu(struct findings *findings, const struct snapshot *snapshot, uint64_t window,
                          const struct pattern *exclude) {
    *findings = (struct findings){.snapshot = snapshot, .blame = blame_new(snapshot, NULL)};
    hot_method_find(findings, window, exclude);
}

void findings_free(struct findings *findings) {
    blame_free(findings->blame);
    free(findings->items);
}
