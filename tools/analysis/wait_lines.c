#include "tools/analysis/wait_lines.h"

#include "runtime/base/tables.h"
#include "runtime/model/measured.h"
#include "runtime/waiting/wait_kinds.h"
#include "tools/base/cli.h"

#include <string.h>

struct line_sum {
    struct place place;
    uint64_t time, of[WAIT_CAUSES];
    const struct table_row *commonest[WAIT_CAUSES];
    UT_hash_handle hh;
};

static struct place charged_place(const struct table_row *row) {
    return row->key.row.caller.method ? row->key.row.caller : row->key.row.site;
}

static bool is_jdks(const char *method) {
    return *method == '<' || strncmp(method, "java.", strlen("java.")) == 0 ||
           strncmp(method, "jdk.", strlen("jdk.")) == 0 || strncmp(method, "sun.", strlen("sun.")) == 0;
}

// As when `main` waits while other threads work, or a thread polls in `run`.
static bool is_between_jobs(const struct table_row *row, enum wait_cause cause) {
    size_t before_entry = SIZE_MAX;
    for (size_t i = 0; i < row->key.depth; i++) {
        const char *method = row->key.frames[i].method;
        if (!is_jdks(method) && !wait_kinds_starts_thread(method))
            return false;
        before_entry = is_jdks(method) ? before_entry : row->key.depth - 1 - i;
    }
    return before_entry <= WAIT_KINDS_STARTING_FRAMES && (cause == CAUSE_SLEEP || cause == CAUSE_CONDITION);
}

static void add_to_line(struct line_sum **sums, const struct table_row *row, size_t cause) {
    struct place place = charged_place(row);
    struct line_sum *sum;
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it takes pointers for garbage
    HASH_FIND(hh, *sums, &place, SNAPSHOT_PLACE_BYTES, sum);
    if (!sum) {
        cli_need_memory((sum = calloc(1, sizeof *sum)));
        sum->place = place;
        TABLE_ADD(*sums, &sum->place, SNAPSHOT_PLACE_BYTES, sum);
        cli_need_memory(sum);
    }
    uint64_t time = row->figures[0].value;
    sum->time += time;
    sum->of[cause] += time;
    if (!sum->commonest[cause] || time > sum->commonest[cause]->figures[0].value)
        sum->commonest[cause] = row;
}

static int longest_first(const struct line_sum *a, const struct line_sum *b) {
    return TABLE_ORDER(b->time, a->time);
}

static void find_holder(const struct snapshot *snapshot, struct wait_line *line) {
    const struct measure_table *table = snapshot_table(snapshot, HOLDING_TABLE);
    char *name;
    cli_need_memory(asprintf(&name, line->place.line ? "%s:%u" : "%s", line->place.method, line->place.line) >= 0);
    struct line_sum *holders = NULL;
    double all = 0;
    for (const struct table_row *row = table && table->measure_count ? table->rows : NULL; row; row = row->hh.next) {
        if (!row->key.row.type || strcmp(row->key.row.type, name) != 0)
            continue;
        all += (double)row->figures[0].value;
        if (strcmp(charged_place(row).method, WAITING_UNKNOWN_HOLDER) != 0)
            add_to_line(&holders, row, CAUSE_LOCK);
    }
    HASH_SORT(holders, longest_first);
    if (holders && all > 0) {
        line->holder = holders->place;
        line->holder_share = (double)holders->time / all;
    }
    TABLE_FREE(holders);
    free(name);
}

static struct wait_line line_of(const struct snapshot *snapshot, const struct line_sum *sum) {
    enum wait_cause largest = 0;
    for (enum wait_cause cause = 0; cause < WAIT_CAUSES; cause++)
        largest = sum->of[cause] > sum->of[largest] ? cause : largest;
    struct wait_line line = {sum->place, sum->time, largest, .commonest = sum->commonest[largest]};
    if (largest == CAUSE_MONITOR || largest == CAUSE_LOCK)
        find_holder(snapshot, &line);
    return line;
}

static void find_operation(const struct snapshot *snapshot, struct wait_lines *waits) {
    const struct measure_table *table = snapshot_table(snapshot, OPERATIONS_TABLE);
    double longest = 0;
    for (const struct table_row *row = table ? table->rows : NULL; row; row = row->hh.next) {
        struct latency latency;
        cli_need_memory(operations_latency(snapshot, row->key.row.site.method, &latency));
        if (latency.calls * latency.of[LATENCY_MEAN].time > longest) {
            longest = latency.calls * latency.of[LATENCY_MEAN].time;
            waits->operation = row->key.row.site.method;
            waits->call = latency.of[LATENCY_MEAN];
        }
    }
}

struct wait_lines wait_lines_of(const struct snapshot *snapshot) {
    struct wait_lines waits = {0};
    const struct measure_table *table = snapshot_table(snapshot, WAITING_TABLE);
    struct measured cpu = measured_find(snapshot, thread_time_measures[THREAD_CPU]);
    if (!table || !table->measure_count || !cpu.table)
        return waits;
    waits.work.time = waits.work.parts[PART_CPU] = (double)measured_total(snapshot, cpu).value;
    struct line_sum *sums = NULL;
    for (const struct table_row *row = table->rows; row; row = row->hh.next) {
        enum wait_cause cause = wait_cause_named(row->key.row.type);
        if (cause == WAIT_CAUSES || !row->figures[0].value || is_between_jobs(row, cause))
            continue;
        waits.work.time += (double)row->figures[0].value;
        waits.work.parts[cause] += (double)row->figures[0].value;
        if (cause != CAUSE_PROCESSOR && cause != CAUSE_PAUSE)
            add_to_line(&sums, row, cause);
    }
    HASH_SORT(sums, longest_first);
    for (const struct line_sum *sum = sums; sum && waits.count < WAIT_LINES_MOST; sum = sum->hh.next)
        waits.lines[waits.count++] = line_of(snapshot, sum);
    TABLE_FREE(sums);
    find_operation(snapshot, &waits);
    return waits;
}

double wait_lines_waiting_share(struct call_split split) {
    return split.time > 0 ? 1 - split.parts[PART_CPU] / split.time : 0;
}

bool wait_lines_mostly_wait(const struct wait_lines *waits) {
    return wait_lines_waiting_share(waits->operation ? waits->call : waits->work) > 0.5;
}
