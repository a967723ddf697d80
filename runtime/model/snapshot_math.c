// Derives one snapshot from others: subtraction, merging and filtering.
#include "runtime/model/snapshot.h"

#include "runtime/base/interned.h"
#include "runtime/base/packages.h"
#include "runtime/base/tables.h"
#include "runtime/model/balance_sheet.h"
#include "runtime/model/blind_spots.h"
#include "runtime/model/dump_reason.h"
#include "runtime/model/line_parts.h"
#include "runtime/model/process_facts.h"
#include "runtime/model/stack_match.h"
#include "runtime/model/timeline.h"

#include <stdio.h>

#define MICROSECONDS_PER_MILLISECOND 1000

static struct snapshot *finish(struct snapshot *snapshot, bool whole) {
    if (whole)
        return snapshot;
    snapshot_free(snapshot);
    return NULL;
}

static bool copy_facts(struct snapshot *into, const struct snapshot *from) {
    struct snapshot_facts *facts = &into->facts;
    *facts = from->facts;
    const char **texts[] = {&facts->version,   &facts->jvm,    &facts->host, &facts->command,
                            &facts->arguments, &facts->reason, &facts->app};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        if (*texts[i] && !(*texts[i] = snapshot_intern(into, *texts[i])))
            return false;
    }
    return true;
}

static bool copy_lists(struct snapshot *into, const struct snapshot *from) {
    bool whole = blind_spots_copy(into, from, NULL) && process_facts_copy(into, from);
    for (const struct remark *remark = from->uncounted; whole && remark; remark = remark->hh.next)
        whole = snapshot_add_uncounted(into, remark->subject, remark->text);
    for (const struct remark *note = from->notes; whole && note; note = note->hh.next)
        whole = snapshot_add_note(into, note->text);
    for (const struct known_location *known = from->known; whole && known; known = known->hh.next)
        whole = snapshot_add_known(into, known->method);
    for (const struct histogram_bounds *entry = from->bounds; whole && entry; entry = entry->hh.next)
        whole = snapshot_add_bounds(into, entry->type, entry->bounds, entry->count);
    return whole;
}

bool snapshot_copy_header(struct snapshot *into, const struct snapshot *from) {
    return copy_facts(into, from) && copy_lists(into, from) && balance_copy(&into->balance, from->balance, NULL);
}

bool snapshot_copy_tables(struct snapshot *into, const struct snapshot *from, const struct snapshot *earlier,
                          bool (*visit)(struct table_key *key, void *context), void *context) {
    for (const struct measure_table *table = from->tables; table; table = table->next) {
        struct table_copying how = {.visit = visit, .context = context};
        if (earlier) {
            how.earlier = snapshot_table(earlier, table->name);
            how.since_us = earlier->facts.dump_ms * MICROSECONDS_PER_MILLISECOND;
        }
        struct measure_table *copy = snapshot_declare(into, table->name, NULL, 0);
        if (!copy || !measure_table_copy(copy, table, &how))
            return false;
    }
    return true;
}

static bool add_growth(struct snapshot *into, const struct row *now, const struct row *before) {
    if (!before)
        return snapshot_add_row(into, now);
    struct row growth = *now;
    growth.totals = totals_less(now->totals, before->totals);
    if (!growth.totals.objects && !growth.totals.bytes)
        return true;
    // An estimate can grow with no new sample, and is no surer for that.
    growth.variance = now->variance > before->variance ? now->variance - before->variance : now->variance;
    if (now->buckets && !(growth.histogram = calloc(now->buckets, sizeof *growth.histogram)))
        return false;
    for (size_t i = 0; i < now->buckets; i++)
        growth.histogram[i] = snapshot_less(now->histogram[i], i < before->buckets ? before->histogram[i] : 0);
    bool added = snapshot_add_row(into, &growth);
    if (now->buckets)
        free(growth.histogram);
    return added;
}

struct snapshot *snapshot_subtract(const struct snapshot *now, const struct snapshot *earlier) {
    struct snapshot *last = snapshot_new();
    bool whole = last && copy_facts(last, now) && snapshot_copy_tables(last, now, earlier, NULL, NULL) &&
                 blind_spots_copy(last, now, earlier);
    for (const struct row *row = now->rows; whole && row; row = row->hh.next)
        whole = add_growth(last, row, snapshot_find(earlier, &row->key));
    whole = whole && line_parts_fit_window(last, now, earlier);
    if (whole) {
        last->facts.start_ms += earlier->facts.duration_ms;
        last->facts.duration_ms = snapshot_less(now->facts.duration_ms, earlier->facts.duration_ms);
        last->facts.jvm_bytes = snapshot_less(now->facts.jvm_bytes, earlier->facts.jvm_bytes);
    }
    return finish(last, whole);
}

static void keep_if_same(const char **text, const char *other) {
    if (*text && (!other || strcmp(*text, other) != 0))
        *text = NULL;
}

static void merge_facts(struct snapshot_facts *sum, const struct snapshot_facts *more) {
    keep_if_same(&sum->version, more->version);
    keep_if_same(&sum->jvm, more->jvm);
    keep_if_same(&sum->host, more->host);
    keep_if_same(&sum->command, more->command);
    keep_if_same(&sum->arguments, more->arguments);
    keep_if_same(&sum->app, more->app);
    sum->reason = dump_reason_of_sum(sum->reason, more->reason);
    sum->pid = 0;
    if (more->start_ms && (!sum->start_ms || more->start_ms < sum->start_ms))
        sum->start_ms = more->start_ms;
    if (more->dump_ms > sum->dump_ms)
        sum->dump_ms = more->dump_ms;
    if (more->duration_ms > sum->duration_ms)
        sum->duration_ms = more->duration_ms;
    if (sum->start_ms && snapshot_less(sum->dump_ms, sum->start_ms) > sum->duration_ms)
        sum->duration_ms = sum->dump_ms - sum->start_ms;
    if ((sum->attached && !sum->attach_pause_ms) || (more->attached && !more->attach_pause_ms))
        sum->attach_pause_ms = 0;
    else if (more->attach_pause_ms > sum->attach_pause_ms)
        sum->attach_pause_ms = more->attach_pause_ms;
    if (more->attach_ms > sum->attach_ms)
        sum->attach_ms = more->attach_ms;
    if (more->stack_interval > sum->stack_interval)
        sum->stack_interval = more->stack_interval;
    sum->classes_transformed = snapshot_sum(sum->classes_transformed, more->classes_transformed);
    sum->locations_registered = snapshot_sum(sum->locations_registered, more->locations_registered);
    sum->transform_ms = snapshot_sum(sum->transform_ms, more->transform_ms);
    sum->dumps = snapshot_sum(sum->dumps, more->dumps);
    sum->jvm_bytes = sum->jvm_bytes && more->jvm_bytes ? snapshot_sum(sum->jvm_bytes, more->jvm_bytes) : 0;
    if (more->count > sum->count)
        sum->count = more->count;
    sum->callers &= more->callers;
    sum->attached |= more->attached;
    sum->no_allocations &= more->no_allocations;
    sum->objects_only |= more->objects_only;
    sum->folded |= more->folded;
}

static const struct histogram_bounds *bounds_of(const struct snapshot *snapshot, const char *type) {
    const char *name = type ? interned_find(snapshot->store.names, type) : NULL;
    const struct histogram_bounds *entry;
    HASH_FIND_PTR(snapshot->bounds, &name, entry);
    name = NULL;
    if (!entry)
        HASH_FIND_PTR(snapshot->bounds, &name, entry);
    return entry;
}

// A type that `other` has no bounds for is one that it never allocated, unless it has no bounds at all.
static bool bounds_agree(const struct snapshot *one, const struct snapshot *other) {
    for (const struct histogram_bounds *ours = one->bounds; ours; ours = ours->hh.next) {
        const struct histogram_bounds *theirs = bounds_of(other, ours->type);
        if (!other->bounds ||
            (theirs && (theirs->count != ours->count ||
                        memcmp(theirs->bounds, ours->bounds, ours->count * sizeof *ours->bounds) != 0)))
            return false;
    }
    return true;
}

static bool drop_histograms(struct snapshot *snapshot) {
    for (struct row *row = snapshot->rows; row; row = row->hh.next) {
        free(row->histogram);
        row->histogram = NULL;
        row->buckets = 0;
    }
    TABLE_FREE(snapshot->bounds);
    return snapshot_add_note(snapshot, "Histograms are left out, because the merged profiles use different bounds.");
}

static bool merge_timeline(struct snapshot *into, const struct snapshot *from) {
    if (!from->timeline)
        return true;
    struct timeline *both = timeline_merge(into->timeline, from->timeline);
    timeline_free(into->timeline);
    into->timeline = both;
    return both != NULL;
}

static bool note_partial(struct snapshot *sum, const char *measure) {
    char note[256];
    snprintf(note, sizeof note, "Only some of the merged profiles measured %s, so its total covers only those.",
             measure);
    return snapshot_add_note(sum, note);
}

// Notes each measure that `one` has and `other` lacks.
static bool note_partial_measures(struct snapshot *sum, const struct snapshot *one, const struct snapshot *other) {
    bool whole = one->facts.no_allocations || !other->facts.no_allocations || note_partial(sum, SNAPSHOT_ALLOCATION);
    for (const struct measure_table *table = one->tables; whole && table; table = table->next) {
        const struct measure_table *same = snapshot_table(other, table->name);
        for (size_t i = 0; whole && i < table->measure_count; i++) {
            if (!same || measure_table_index(same, table->measures[i].name) < 0)
                whole = note_partial(sum, table->measures[i].name);
        }
    }
    return whole;
}

// A build tool's own JVM has none of the application's code, which is no news beside a JVM that has.
static void drop_note_of_no_app(struct snapshot *sum) {
    struct remark *none = NULL;
    bool chose = false;
    for (struct remark *note = sum->notes; note; note = note->hh.next) {
        none = strcmp(note->text, PACKAGES_NONE_CHOSEN) == 0 ? note : none;
        chose |= strncmp(note->text, PACKAGES_CHOSEN, strlen(PACKAGES_CHOSEN)) == 0;
    }
    if (none && chose) {
        HASH_DEL(sum->notes, none);
        free(none);
    }
}

struct process_naming {
    const char *process;
    bool by_process;
};

static const char *process_name(const struct process_naming *naming, const char *own) {
    return !naming->by_process ? NULL : own ? own : naming->process;
}

static bool name_process(struct table_key *key, void *naming) {
    key->row.process = process_name(naming, key->row.process);
    return true;
}

bool snapshot_merge(struct snapshot *into, const struct snapshot *from, const char *process, bool by_process) {
    bool first = !into->processes && !into->rows;
    bool same_bounds = first || (bounds_agree(into, from) && bounds_agree(from, into));
    // The sum has blind spots for all its parts, or for none.
    bool whole =
        !(into->blind_spots || from->blind_spots) || (blind_spots_infer(into, into) && blind_spots_infer(into, from));
    whole = whole && (!first || copy_facts(into, from)) && copy_lists(into, from) &&
            balance_copy(&into->balance, from->balance, process);
    if (!first) {
        whole = whole && note_partial_measures(into, into, from) && note_partial_measures(into, from, into);
        merge_facts(&into->facts, &from->facts);
        drop_note_of_no_app(into);
    }
    struct process_naming naming = {process, by_process};
    whole = whole && snapshot_copy_tables(into, from, NULL, name_process, &naming);
    for (const struct row *row = from->rows; whole && row; row = row->hh.next) {
        struct row named = *row;
        named.key.process = process_name(&naming, row->key.process);
        whole = snapshot_add_row(into, &named);
    }
    for (const struct stack *stack = from->stacks; whole && stack; stack = stack->hh.next) {
        struct stack_key named = stack->key;
        named.process = process_name(&naming, named.process);
        whole = snapshot_add_stack(into, &named, stack->samples, stack->weight);
    }
    for (const struct process *part = from->processes; whole && part; part = part->hh.next)
        whole = snapshot_add_process(into, part->name, part->totals) &&
                snapshot_describe_process(into, part->name, part->file, part->command);
    if (whole && !from->processes)
        whole = snapshot_add_process(into, process ? process : SNAPSHOT_UNKNOWN, snapshot_totals(from));
    if (whole && !from->processes && by_process && process)
        whole = process_facts_record(into, from, process);
    return whole && merge_timeline(into, from) && (same_bounds || drop_histograms(into));
}

static bool keep_row(struct snapshot *kept, const struct row *row, struct stack_match *match) {
    bool whole =
        snapshot_add_row(kept, row) && (!row->key.process || snapshot_add_process(kept, row->key.process, row->totals));
    for (const struct matched_stack *each = stack_match_take(match, row); whole && each; each = each->next)
        whole = snapshot_add_stack(kept, &each->stack->key, each->stack->samples, each->stack->weight);
    return whole;
}

struct row_filter {
    bool (*keep)(const struct row *row, void *context);
    void *context;
};

static bool keep_table_row(struct table_key *key, void *context) {
    const struct row_filter *filter = context;
    return filter->keep(&(struct row){.key = key->row}, filter->context);
}

struct snapshot *snapshot_filter(const struct snapshot *snapshot, bool (*keep)(const struct row *row, void *context),
                                 void *context) {
    struct snapshot *kept = snapshot_new();
    struct stack_match *match = stack_match_new(snapshot);
    bool whole = kept && match && snapshot_copy_header(kept, snapshot) &&
                 snapshot_copy_tables(kept, snapshot, NULL, keep_table_row, &(struct row_filter){keep, context});
    for (const struct row *row = snapshot->rows; whole && row; row = row->hh.next) {
        if (keep(row, context))
            whole = keep_row(kept, row, match);
        else
            kept->facts.jvm_bytes = 0;
    }
    if (whole && HASH_COUNT(kept->rows) < HASH_COUNT(snapshot->rows))
        balance_free(&kept->balance); // the lines that explain its growth may be gone
    stack_match_free(match);
    return finish(kept, whole && line_parts_loosen(kept, snapshot));
}
