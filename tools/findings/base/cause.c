#include "tools/findings/base/cause.h"

#include "runtime/base/packages.h"
#include "runtime/base/tables.h"
#include "tools/base/cli.h"
#include "tools/findings/base/blame.h"
#include "tools/findings/base/words.h"

enum {
    LEAST_BYTES = 256 * 1024,
    LEAST_SHARE = 1000, // one part in this many
};

// Names are interned, so their addresses serve to bring equal ones together.
static int compare_places(struct place a, struct place b) {
    return a.method != b.method ? TABLE_ORDER((uintptr_t)a.method, (uintptr_t)b.method) : TABLE_ORDER(a.line, b.line);
}

static int by_line(const void *left, const void *right) {
    const struct row *a = *(const struct row *const *)left, *b = *(const struct row *const *)right;
    int order = compare_places(snapshot_location(&a->key), snapshot_location(&b->key));
    return order ? order : row_key_compare(&a->key, &b->key);
}

static const struct row *const *sorted_rows(struct findings *findings, size_t *count) {
    *count = HASH_COUNT(findings->snapshot->rows);
    if (!findings->rows_by_line) {
        const struct row **rows = (const struct row **)calloc(*count + 1, sizeof(const struct row *)), **next = rows;
        cli_need_memory(rows != NULL);
        for (const struct row *row = findings->snapshot->rows; row; row = row->hh.next)
            *next++ = row;
        qsort((void *)rows, *count, sizeof(const struct row *), by_line);
        findings->rows_by_line = rows;
    }
    return findings->rows_by_line;
}

bool cause_next_line(struct findings *findings, struct charged_line *line) {
    size_t count;
    const struct row *const *all = sorted_rows(findings, &count);
    const struct row *const *first = line->rows ? line->rows + line->count : all;
    if (first == all + count)
        return false;
    *line = (struct charged_line){snapshot_location(&(*first)->key), first, 1};
    while (first[line->count] && compare_places(snapshot_location(&first[line->count]->key), line->place) == 0)
        line->count++;
    return true;
}

void cause_stake(struct finding *cause, const struct row *row) {
    if (row->verdict != JIT_REMOVED)
        totals_add(&cause->totals, row->totals);
}

bool cause_matters(const struct findings *findings, const struct finding *cause) {
    return cause->totals.bytes >= LEAST_BYTES && cause->totals.bytes >= findings->all.bytes / LEAST_SHARE;
}

struct place cause_main_caller(const struct findings *findings, struct place place) {
    const struct line_work *work = line_work_at(&findings->works, place);
    const struct work_part *caller = work ? line_work_largest(work->callers) : NULL;
    return caller && caller->totals.bytes > work->totals.bytes / 2 ? caller->name : (struct place){0};
}

bool cause_passes_on(const struct findings *findings, struct place place) {
    const struct line_work *work = line_work_at(&findings->works, place);
    return work && work->passed_on > work->totals.bytes;
}

void cause_add(struct findings *findings, struct finding cause) {
    if (cause.via && cause_passes_on(findings, cause.location))
        return;
    cause.location = blame_main_heir(findings->blame, cause.location);
    cause.caller = cause.location.method ? cause_main_caller(findings, cause.location) : cause.caller;
    cause.share = (double)cause.totals.bytes / (double)findings->all.bytes;
    if (cause.location.method && !packages_is_library_label(cause.location.method) && cause.totals.bytes)
        finding_add(findings, cause);
}

struct spelt cause_times(const struct finding *cause) {
    struct spelt spelt = {"many times"};
    if (cause->times)
        snprintf(spelt.text, sizeof spelt.text, "%.32s times", words_count(cause->times, cause->times_estimated).text);
    return spelt;
}

void cause_say_stake(FILE *out, const struct finding *cause) {
    fprintf(out, " At stake: %s%s bytes, %.1f%% of all.", cause->estimated ? "an estimated " : "",
            spell_number(cause->totals.bytes).text, 100 * cause->share);
}

static const char *main_call_of(const struct charged_line *line) {
    // Boyer and Moore's vote finds the only call that can have a majority.
    const char *leader = NULL;
    uint64_t lead = 0, all = 0, under_leader = 0;
    for (size_t i = 0; i < line->count; i++) {
        uint64_t bytes = line->rows[i]->totals.bytes;
        bool agrees = line->rows[i]->key.via == leader;
        leader = agrees || bytes <= lead ? leader : line->rows[i]->key.via;
        lead = agrees ? snapshot_sum(lead, bytes) : bytes <= lead ? lead - bytes : bytes - lead;
        all = snapshot_sum(all, bytes);
    }
    for (size_t i = 0; i < line->count; i++)
        under_leader = snapshot_sum(under_leader, line->rows[i]->key.via == leader ? line->rows[i]->totals.bytes : 0);
    return under_leader > all / 2 ? leader : NULL;
}

const char *cause_main_call(struct findings *findings, struct place place) {
    size_t low = 0, high;
    const struct row *const *all = sorted_rows(findings, &high);
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_places(snapshot_location(&all[middle]->key), place) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    struct charged_line line = {.rows = all + low};
    return cause_next_line(findings, &line) && compare_places(line.place, place) == 0 ? main_call_of(&line) : NULL;
}
