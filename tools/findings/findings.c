#include "tools/findings/findings.h"

#include "runtime/base/interned.h"
#include "runtime/base/units.h"
#include "runtime/model/estimates.h"
#include "runtime/model/timeline.h"
#include "tools/base/cli.h"
#include "tools/findings/base/blame.h"
#include "tools/findings/hot_method.h"
#include "tools/findings/kinds/kinds.h"

#include <math.h>
#include <stdlib.h>

#define DEFAULT_WINDOW (30 * UNITS_SECOND)
#define MUCH_REMOVED 5 // one part in this many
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

static void weigh_removed(struct findings *findings) {
    const struct snapshot *snapshot = findings->snapshot;
    for (const struct row *row = snapshot->rows; row; row = row->hh.next)
        if (row->verdict == JIT_REMOVED)
            findings->removed = snapshot_sum(findings->removed, row->totals.bytes);
    if (snapshot->facts.jvm_bytes)
        findings->unplaced_removed =
            snapshot_less(findings->all.bytes, snapshot_sum(snapshot->facts.jvm_bytes, findings->removed));
}

char *findings_warning(const struct findings *findings) {
    if (findings->unplaced_removed <= findings->all.bytes / MUCH_REMOVED)
        return NULL;
    char *text = NULL;
    int length =
        asprintf(&text,
                 "At least %.0f%% of the bytes counted never reached the heap, because the JIT removed them, and "
                 "this profile cannot say which. A finding may name garbage that was never made. %s",
                 floor(100 * (double)findings->unplaced_removed / (double)findings->all.bytes),
                 findings->snapshot->stacks ? "Record for longer to find out."
                                            : "Record with stacks=512k, on JDK 11 or later, to find out.");
    cli_need_memory(length >= 0);
    return text;
}

void findings_collect(struct findings *findings, const struct snapshot *snapshot, uint64_t window,
                      const struct pattern *exclude) {
    *findings = (struct findings){.snapshot = snapshot, .blame = blame_new(snapshot, exclude)};
    if (snapshot->timeline && timeline_slice_count(snapshot->timeline) > 0)
        findings->timeline = snapshot->timeline;
    findings->window = choose_window(findings, window);
    findings->all = snapshot_totals(snapshot);
    findings->works = line_work_of(snapshot, (struct measured){&measured_allocation, MEASURED_BYTES});
    weigh_removed(findings);
    for (size_t i = 0; i < sizeof finders / sizeof *finders; i++)
        finders[i](findings);
    for (struct finding *each = findings->items; each < findings->items + findings->count; each++) {
        each->uncounted = !each->kind->has_pauses && estimates_at(snapshot, each->location, true);
        each->has_exact_bytes = each->uncounted && !each->estimated && !each->kind->timed &&
                                estimates_is_whole_line(snapshot, each->location, each->totals.bytes);
    }
    blame_find_stacks(findings->blame, findings->items, findings->count);
    findings_rank(findings);
}

void findings_collect_cpu(struct findings *findings, const struct snapshot *snapshot, uint64_t window,
                          const struct pattern *exclude) {
    *findings = (struct findings){.snapshot = snapshot, .blame = blame_new(snapshot, NULL)};
    if (snapshot->facts.no_allocations) {
        offheap_leaks_find(findings);
        forecast_all(findings);
    }
    waits_find(findings);
    hot_method_find(findings, window, exclude);
    // A profile with no allocations has no other findings in which its growth could show.
    for (size_t i = 0; snapshot->facts.no_allocations && (i == 0 || finders[i - 1] != forecast_all); i++)
        finders[i](findings);
    findings_rank(findings);
}

void findings_free(struct findings *findings) {
    blame_free(findings->blame);
    free((void *)findings->rows_by_line);
    line_work_free(&findings->works);
    interned_free(&findings->texts);
    free(findings->items);
}
