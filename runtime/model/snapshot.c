// Stores a snapshot's tables. snapshot_math.c derives one snapshot from others.
#include "runtime/model/snapshot.h"

#include "runtime/base/array.h"
#include "runtime/base/interned.h"
#include "runtime/base/tables.h"
#include "runtime/model/balance_sheet.h"
#include "runtime/model/blind_spots.h"
#include "runtime/model/process_facts.h"
#include "runtime/model/timeline.h"

struct snapshot *snapshot_new(void) {
    return calloc(1, sizeof(struct snapshot));
}

void snapshot_free(struct snapshot *snapshot) {
    if (!snapshot)
        return;
    for (struct row *row = snapshot->rows; row; row = row->hh.next)
        free(row->histogram);
    TABLE_FREE(snapshot->rows);
    TABLE_FREE(snapshot->stacks);
    for (struct measure_table *table = snapshot->tables, *next; table; table = next) {
        next = table->next;
        measure_table_free(table);
    }
    TABLE_FREE(snapshot->unknown_keys);
    TABLE_FREE(snapshot->uncounted);
    TABLE_FREE(snapshot->blind_spots);
    TABLE_FREE(snapshot->notes);
    TABLE_FREE(snapshot->known);
    TABLE_FREE(snapshot->bounds);
    TABLE_FREE(snapshot->processes);
    TABLE_FREE(snapshot->process_facts);
    timeline_free(snapshot->timeline);
    balance_free(&snapshot->balance);
    snapshot_free(snapshot->by_location);
    snapshot_free(snapshot->by_thread);
    row_key_free_store(&snapshot->store);
    free(snapshot);
}

const char *snapshot_intern(struct snapshot *snapshot, const char *text) {
    return text ? interned_add(&snapshot->store.names, text) : NULL;
}

static bool own(struct snapshot *snapshot, const char **text) {
    return row_key_store_name(&snapshot->store, text);
}

// Every allocation has a type.
static struct row_key typed(struct row_key key) {
    key.type = key.type ? key.type : SNAPSHOT_UNKNOWN;
    return key;
}

struct row *snapshot_find(const struct snapshot *snapshot, const struct row_key *key) {
    struct row_key given = typed(*key), own_key;
    struct row *row = NULL;
    if (row_key_find(&snapshot->store, &given, &own_key))
        HASH_FIND(hh, snapshot->rows, &own_key, sizeof own_key, row);
    return row;
}

static struct row *row_for(struct snapshot *snapshot, const struct row_key *key) {
    struct row_key given = typed(*key), own_key;
    if (!row_key_store(&snapshot->store, &given, &own_key))
        return NULL;
    struct row *row;
    HASH_FIND(hh, snapshot->rows, &own_key, sizeof own_key, row);
    if (!row && (row = calloc(1, sizeof *row))) {
        memcpy(&row->key, &own_key, sizeof own_key);
        TABLE_ADD(snapshot->rows, &row->key, sizeof row->key, row);
    }
    return row;
}

static bool add_histogram(struct row *row, const uint64_t *histogram, size_t buckets) {
    if (!histogram)
        return true;
    if (buckets > row->buckets && !ARRAY_RESIZE(row->histogram, row->buckets, buckets))
        return false;
    for (size_t i = 0; i < buckets; i++)
        row->histogram[i] = snapshot_sum(row->histogram[i], histogram[i]);
    return true;
}

bool snapshot_add(struct snapshot *snapshot, const struct row_key *key, struct totals totals, const uint64_t *histogram,
                  size_t buckets) {
    return snapshot_add_row(
        snapshot,
        &(struct row){.key = *key, .totals = totals, .histogram = (uint64_t *)histogram, .buckets = (uint32_t)buckets});
}

bool snapshot_add_row(struct snapshot *snapshot, const struct row *row) {
    struct row *sum = row_for(snapshot, &row->key);
    if (!sum || !add_histogram(sum, row->histogram, row->buckets))
        return false;
    if (row->idiom && !sum->idiom && !(sum->idiom = snapshot_intern(snapshot, row->idiom)))
        return false;
    // A sum has a verdict only where all its parts agree.
    if (!sum->totals.objects && !sum->totals.bytes) {
        sum->verdict = row->verdict;
        sum->confidence = row->confidence;
    } else if (sum->verdict != row->verdict) {
        sum->verdict = JIT_NO_VERDICT;
        sum->confidence = 0;
    } else if (row->confidence < sum->confidence) {
        sum->confidence = row->confidence;
    }
    totals_add(&sum->totals, row->totals);
    sum->variance += row->variance;
    return true;
}

bool snapshot_add_stack(struct snapshot *snapshot, const struct stack_key *key, uint64_t samples, uint64_t weight) {
    struct stack_key own_key = *key;
    own_key.type = key->type ? key->type : SNAPSHOT_UNKNOWN;
    own_key.depth = key->depth < SNAPSHOT_MAX_FRAMES ? key->depth : SNAPSHOT_MAX_FRAMES;
    if (!own(snapshot, &own_key.type) || !own(snapshot, &own_key.thread) || !own(snapshot, &own_key.process) ||
        !row_key_store_stack(&snapshot->store, own_key.depth, &own_key.frames))
        return false;
    struct stack *stack;
    HASH_FIND(hh, snapshot->stacks, &own_key, sizeof own_key, stack);
    if (!stack && (stack = calloc(1, sizeof *stack))) {
        stack->key = own_key;
        TABLE_ADD(snapshot->stacks, &stack->key, sizeof stack->key, stack);
    }
    if (!stack)
        return false;
    stack->samples = snapshot_sum(stack->samples, samples);
    stack->weight = snapshot_sum(stack->weight, weight);
    return true;
}

static bool add_remark(struct snapshot *snapshot, struct remark **table, const char *subject, const char *text) {
    if (!own(snapshot, &subject) || !own(snapshot, &text))
        return false;
    // Keyed by its first two members.
    const size_t key_size = offsetof(struct remark, hh);
    struct remark key;
    memset(&key, 0, sizeof key);
    key.subject = subject;
    key.text = text;
    struct remark *remark;
    HASH_FIND(hh, *table, &key, key_size, remark);
    if (!remark && (remark = malloc(sizeof *remark))) {
        *remark = key;
        TABLE_ADD(*table, remark, key_size, remark);
    }
    return remark != NULL;
}

bool snapshot_add_uncounted(struct snapshot *snapshot, const char *subject, const char *reason) {
    return add_remark(snapshot, &snapshot->uncounted, subject ? subject : SNAPSHOT_UNKNOWN, reason);
}

bool snapshot_add_note(struct snapshot *snapshot, const char *text) {
    return add_remark(snapshot, &snapshot->notes, NULL, text);
}

bool snapshot_add_unknown_key(struct snapshot *snapshot, const char *section, const char *key) {
    return add_remark(snapshot, &snapshot->unknown_keys, section, key);
}

struct measure_table *snapshot_table(const struct snapshot *snapshot, const char *name) {
    struct measure_table *table = snapshot->tables;
    while (table && strcmp(table->name, name) != 0)
        table = table->next;
    return table;
}

struct measure_table *snapshot_declare(struct snapshot *snapshot, const char *name, const struct measure *measures,
                                       size_t count) {
    if (!own(snapshot, &name))
        return NULL;
    struct measure_table **link = &snapshot->tables;
    while (*link && (*link)->name != name)
        link = &(*link)->next;
    if (!*link && !(*link = measure_table_new(&snapshot->store, name)))
        return NULL;
    for (size_t i = 0; i < count; i++) {
        if (!measure_table_declare(*link, &measures[i]))
            return NULL;
    }
    return *link;
}

bool snapshot_add_known(struct snapshot *snapshot, const char *method) {
    if (!own(snapshot, &method))
        return false;
    struct known_location *known;
    HASH_FIND_PTR(snapshot->known, &method, known);
    if (!known && (known = malloc(sizeof *known))) {
        known->method = method;
        TABLE_ADD(snapshot->known, &known->method, sizeof method, known);
    }
    return known != NULL;
}

bool snapshot_add_bounds(struct snapshot *snapshot, const char *type, const uint32_t *bounds, size_t count) {
    if (!own(snapshot, &type))
        return false;
    struct histogram_bounds *entry;
    HASH_FIND_PTR(snapshot->bounds, &type, entry);
    if (!entry && (entry = malloc(sizeof *entry + count * sizeof *bounds))) {
        *entry = (struct histogram_bounds){.type = type, .bounds = (uint32_t *)(entry + 1), .count = count};
        for (size_t i = 0; i < count; i++)
            entry->bounds[i] = bounds[i];
        TABLE_ADD(snapshot->bounds, &entry->type, sizeof type, entry);
    }
    return entry != NULL;
}

bool snapshot_add_process(struct snapshot *snapshot, const char *name, struct totals totals) {
    if (!own(snapshot, &name))
        return false;
    struct process *process;
    HASH_FIND_PTR(snapshot->processes, &name, process);
    if (!process && (process = calloc(1, sizeof *process))) {
        process->name = name;
        TABLE_ADD(snapshot->processes, &process->name, sizeof name, process);
    }
    if (process)
        totals_add(&process->totals, totals);
    return process != NULL;
}

bool snapshot_describe_process(struct snapshot *snapshot, const char *name, const char *file, const char *command) {
    if (!own(snapshot, &name) || !own(snapshot, &file) || !own(snapshot, &command))
        return false;
    struct process *process;
    HASH_FIND_PTR(snapshot->processes, &name, process);
    if (process && file)
        process->file = file;
    if (process && command)
        process->command = command;
    return true;
}

struct totals snapshot_totals(const struct snapshot *snapshot) {
    struct totals sum = {0};
    for (const struct row *row = snapshot->rows; row; row = row->hh.next)
        totals_add(&sum, row->totals);
    return sum;
}

struct place snapshot_location(const struct row_key *key) {
    return key->caller.method ? key->caller : key->site;
}

bool snapshot_is_array(const char *type) {
    size_t length = strlen(type);
    return length > 2 && strcmp(type + length - 2, "[]") == 0;
}
