#include "runtime/counting/ledger_rows.h"

#include "runtime/base/tables.h"
#include "runtime/counting/thread_labels.h"

// Naming a counter is slow, and every thread has its own counter for a key.
struct named_key {
    struct named_key_id {
        struct counter_key key;
        uint32_t padding;
        const char *thread;
    } id;
    struct row *row;
    UT_hash_handle hh;
};

static struct {
    struct snapshot *totals; // NULL while closed
    struct row *folded;
    ledger_namer *namer;
    bool by_thread, ran_short;
    struct named_key *named;
    struct thread_labels threads;
    struct ledger_listener listener;
} ledger;

static struct row *add_row(struct snapshot *totals, const struct row_key *key) {
    return snapshot_add(totals, key, (struct totals){0}, NULL, 0) ? snapshot_find(totals, key) : NULL;
}

bool rows_open(ledger_namer *namer, bool by_thread) {
    static const struct row_key folded = {.type = LEDGER_FOLDED, .site = {LEDGER_FOLDED, 0}};
    struct snapshot *totals = snapshot_new();
    if (!totals || !(ledger.folded = add_row(totals, &folded))) {
        snapshot_free(totals);
        return false;
    }
    ledger.totals = totals;
    ledger.namer = namer;
    ledger.by_thread = by_thread;
    ledger.ran_short = false;
    return true;
}

void rows_close(void) {
    rows_forget_keys();
    thread_labels_clear(&ledger.threads);
    snapshot_free(ledger.totals);
    ledger.totals = NULL;
}

void rows_listen(struct ledger_listener listener) {
    ledger.listener = listener;
}

struct row *rows_find(struct counter_key key, const char *thread) {
    if (!ledger.totals)
        return NULL;
    struct named_key_id id;
    memset(&id, 0, sizeof id);
    id.key = key;
    id.key.caller &= ~(uint32_t)CALLER_IN_CHAIN;
    id.thread =
        ledger.by_thread ? thread_labels_choose(&ledger.threads, thread, HASH_COUNT(ledger.totals->rows)) : NULL;
    struct named_key *named = NULL;
    HASH_FIND(hh, ledger.named, &id, sizeof id, named);
    if (named)
        return named->row;
    struct row_key names = {0};
    if (HASH_COUNT(ledger.totals->rows) >= LEDGER_MOST_ROWS || !ledger.namer(id.key, ledger.totals, &names))
        return ledger.folded;
    names.thread = id.thread;
    struct row *row = add_row(ledger.totals, &names);
    named = row ? calloc(1, sizeof *named) : NULL;
    if (named) {
        *named = (struct named_key){.id = id, .row = row};
        TABLE_ADD(ledger.named, &named->id, sizeof id, named);
    }
    return row ? row : ledger.folded;
}

bool rows_are_by_thread(void) {
    return ledger.by_thread;
}

void rows_forget_keys(void) {
    TABLE_FREE(ledger.named);
}

void rows_credit(struct row *row, const char *thread, struct totals gain) {
    if (!ledger.totals)
        return;
    totals_add(&row->totals, gain);
    if (ledger.listener.gained)
        ledger.listener.gained(ledger.listener.context, row, thread, gain);
}

void rows_credit_folded(struct totals gain) {
    rows_credit(ledger.folded, LEDGER_OTHER_THREADS, gain);
}

void rows_note_shortage(void) {
    ledger.ran_short = true;
}

void rows_credit_histogram(const struct row *row, const uint64_t *gains, size_t buckets) {
    if (ledger.totals && row != ledger.folded)
        snapshot_add(ledger.totals, &row->key, (struct totals){0}, gains, buckets);
}

bool ledger_copy(struct snapshot *into) {
    for (const struct row *row = ledger.totals ? ledger.totals->rows : NULL; row; row = row->hh.next)
        if ((row->totals.objects || row->totals.bytes) && !snapshot_add_row(into, row))
            return false;
    if (ledger.threads.full && !snapshot_add_note(into, LEDGER_THREADS_FOLDED))
        return false;
    if (ledger.ran_short && !snapshot_add_note(into, "Memory ran out, so some counts may be missing or misplaced."))
        return false;
    if (ledger.totals && ledger.folded->totals.objects)
        return snapshot_add_note(
            into, "Memory ran out or a limit was reached, so some allocations stand under " LEDGER_FOLDED ".");
    return true;
}
