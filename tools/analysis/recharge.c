#include "tools/analysis/recharge.h"

#include "runtime/base/packages.h"
#include "runtime/base/spelling.h"
#include "runtime/model/estimates.h"
#include "runtime/model/line_parts.h"
#include "tools/analysis/call_paths.h"
#include "tools/base/entries.h"

// Where most of an allocation row went. Rows of other tables that have no stack follow it there.
struct heaviest_path {
    const struct row *row;
    uint64_t bytes;
    const struct row *recharged;
    UT_hash_handle hh;
};

struct recharger {
    const struct snapshot *source;
    struct heaviest_path *heaviest;
    struct packages packages;
    struct snapshot *result;
    char label[PACKAGES_LABEL_SIZE];
    bool found_app;
    uint64_t estimated_bytes; // moved by way of sampled stacks
    uint64_t unplaced_bytes;  // with no stack to go by
};

static bool is_app(struct recharger *recharger, const char *method) {
    bool held = method && packages_hold_method(&recharger->packages, method);
    recharger->found_app |= held;
    return held;
}

// Settles a key whose own site or caller is the application's, which needs no stack and stays exact.
static bool charge_exactly(struct recharger *recharger, struct row_key *key) {
    key->library = !is_app(recharger, key->site.method);
    if (!key->library) {
        key->caller = (struct place){0};
        key->via = NULL;
    }
    return !key->library || is_app(recharger, key->caller.method);
}

static void charge_to_library(struct recharger *recharger, struct row_key *key) {
    // A special name, such as that of the JVM's own threads, says more than a label would.
    if (*snapshot_location(key).method == '<')
        return;
    packages_label_library(snapshot_location(key).method, recharger->label);
    key->caller = (struct place){.method = recharger->label};
    key->via = NULL;
}

// `inward` is 1 if the frames run from the root to the leaf, and -1 if they run the other way.
static void charge_by_stack(struct recharger *recharger, struct row_key *key, const struct place *leaf, size_t depth,
                            ptrdiff_t inward) {
    for (size_t steps = 0; steps < depth; steps++) {
        const struct place *frame = leaf - inward * (ptrdiff_t)steps;
        if (is_app(recharger, frame->method)) {
            key->caller = *frame;
            key->via = steps ? frame[inward].method : NULL;
            return;
        }
    }
    charge_to_library(recharger, key);
}

static void remember_path(struct recharger *recharger, const struct call_path *path, const struct row_key *key) {
    struct heaviest_path *heaviest = ENTRY_FOR(recharger->heaviest, row, path->row, sizeof path->row);
    if (path->totals.bytes >= heaviest->bytes) {
        heaviest->bytes = path->totals.bytes;
        heaviest->recharged = snapshot_find(recharger->result, key);
    }
}

static bool follow_allocation(const struct recharger *recharger, struct row_key *key) {
    const struct row *row = snapshot_find(recharger->source, key);
    const struct heaviest_path *heaviest;
    HASH_FIND_PTR(recharger->heaviest, &row, heaviest);
    if (heaviest)
        *key = heaviest->recharged->key;
    return heaviest != NULL;
}

static void recharge_path(const struct call_path *path, void *context) {
    struct recharger *recharger = context;
    struct row row = *path->row;
    if (charge_exactly(recharger, &row.key))
        return;
    charge_by_stack(recharger, &row.key, path->frames + path->depth - 1, path->depth, 1);
    uint64_t *sum = path->unsampled ? &recharger->unplaced_bytes : &recharger->estimated_bytes;
    *sum = snapshot_sum(*sum, path->totals.bytes);
    row.totals = path->totals;
    row.variance = path->figures[MEASURED_BYTES].variance;
    row.histogram = NULL;
    cli_need_memory(snapshot_add_row(recharger->result, &row));
    if (recharger->source->tables)
        remember_path(recharger, path, &row.key);
}

// Points in time have no stacks to go by. A row with neither stack nor type, such as an operation, keeps its name.
static bool recharge_table_row(struct table_key *key, void *recharger) {
    if (key->end_us || (!key->depth && !key->row.type))
        return !key->end_us;
    if (!key->depth && follow_allocation(recharger, &key->row))
        return true;
    if (!charge_exactly(recharger, &key->row))
        charge_by_stack(recharger, &key->row, key->frames, key->depth, -1);
    return true;
}

// Histograms cannot be divided among stacks, so no row keeps one.
static void recharge_rows(struct recharger *recharger, const struct snapshot *snapshot) {
    struct snapshot *result = recharger->result;
    for (const struct row *row = snapshot->rows; row; row = row->hh.next) {
        struct row exact = *row;
        exact.histogram = NULL;
        cli_need_memory(!charge_exactly(recharger, &exact.key) || snapshot_add_row(result, &exact));
    }
    TABLE_FREE(result->bounds);
    call_paths_walk(snapshot, recharge_path, recharger);
    for (const struct stack *stack = snapshot->stacks; stack; stack = stack->hh.next)
        cli_need_memory(snapshot_add_stack(result, &stack->key, stack->samples, stack->weight));
    for (const struct process *process = snapshot->processes; process; process = process->hh.next)
        cli_need_memory(snapshot_add_process(result, process->name, process->totals) &&
                        snapshot_describe_process(result, process->name, process->file, process->command));
    cli_need_memory(snapshot_copy_tables(result, snapshot, NULL, recharge_table_row, recharger));
}

// The known locations are what tells the application's frames from a library's.
static void keep_known_app(struct recharger *recharger, const struct snapshot *snapshot) {
    TABLE_FREE(recharger->result->known);
    for (const struct known_location *known = snapshot->known; known; known = known->hh.next)
        cli_need_memory(!is_app(recharger, known->method) || snapshot_add_known(recharger->result, known->method));
}

static void explain(const struct recharger *recharger, const struct snapshot *snapshot, const char *packages,
                    const char *path) {
    uint64_t total = snapshot_totals(snapshot).bytes;
    char note[1024];
    snprintf(note, sizeof note,
             "Locations are an estimate, from --app %.200s: %s bytes were recharged through sampled stacks, and %s "
             "with no sample stay with their library. Totals are %s%s. The agent's option app= counts exactly",
             packages, spell_share(recharger->estimated_bytes, total).text,
             spell_share(recharger->unplaced_bytes, total).text, estimates_exist(snapshot) ? "unchanged" : "exact",
             snapshot->timeline || snapshot->bounds ? "; any timeline and histograms are left out" : "");
    cli_need_memory(snapshot_add_note(recharger->result, note));
    cli_warn("%s: %s", path, note);
}

struct snapshot *recharge_to_app(const struct snapshot *snapshot, const char *packages, const char *path) {
    struct recharger recharger = {.source = snapshot, .result = snapshot_new()};
    struct problem problem;
    if (!packages_add(&recharger.packages, packages, &problem))
        cli_fail("--app: %s", problem.text);
    if (recharger.packages.automatic || !recharger.packages.count)
        cli_fail("--app takes the names of packages, such as com.acme,org.mine; only the agent can work out app=auto");
    if (!snapshot->store.stacks)
        cli_fail("--app: %s has no sampled stacks; profile with the agent's option stacks=512k, or with app=", path);
    cli_need_memory(recharger.result && snapshot_copy_header(recharger.result, snapshot));
    recharger.result->facts.callers = true;
    recharger.result->facts.app = packages;
    recharge_rows(&recharger, snapshot);
    cli_need_memory(line_parts_loosen(recharger.result, snapshot));
    keep_known_app(&recharger, snapshot);
    if (!recharger.found_app)
        cli_fail("--app: %s knows no code in %s", path, packages);
    explain(&recharger, snapshot, packages, path);
    TABLE_FREE(recharger.heaviest);
    packages_free(&recharger.packages);
    return recharger.result;
}
