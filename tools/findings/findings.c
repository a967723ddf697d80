#include "tools/findings/findings.h"

#include "runtime/base/units.h"
#include "runtime/model/timeline.h"
#include "tools/base/cli.h"
#include "tools/findings/base/blame.h"

#include <stdlib.h>

#define DEFAULT_WINDOW (30 * UNITS_SECOND)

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
    findings_add_dominant(findings);
    findings_add_causes(findings);
    if (findings->timeline)
        findings_add_bursts(findings);
    blame_find_stacks(findings->blame, findings->items, findings->count);
}

void findings_add(struct findings *findings, struct finding finding) {
    findings->items = reallocarray(findings->items, findings->count + 1, sizeof finding);
    cli_need_memory(findings->items);
    findings->items[findings->count++] = finding;
}

void findings_free(struct findings *findings) {
    blame_free(findings->blame);
    free(findings->items);
}
