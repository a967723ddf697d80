#include "runtime/offheap/offheap_tables.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

enum {
    CLASSES_MARGIN = 5,          // metaspace is worked out from the classes, to within one part in this many
    LEAST_FOR_POINTS = 64 << 10, // a line that has never held this much is not shown over time
};

// Each point lasts until the next, and the last until now, since a level stays as it is.
static bool add_points(struct measure_table *table, const struct offheap_account *account,
                       const struct offheap_setting *setting) {
    size_t count = account->peak >= LEAST_FOR_POINTS ? account->series.count : 0;
    for (size_t i = 0; i < count; i++) {
        const struct offheap_reading *reading = &account->readings[i];
        uint64_t end_ms = i + 1 < count ? reading[1].start_ms : MAX(setting->now.ms, reading->start_ms + 1);
        struct table_key key = {.row = account->key,
                                .start_us = setting->origin_us + reading->start_ms * 1000,
                                .end_us = setting->origin_us + end_ms * 1000};
        if (!measure_table_add(table, &key, (struct figure[]){{reading->taken, 0}, {reading->last, 0}}))
            return false;
    }
    return true;
}

// `count` is that of the blocks behind the bytes.
static struct figure figure_of(const struct offheap_account *account, const struct offheap_setting *setting,
                               uint64_t bytes, uint64_t count) {
    if (account->kind == OFFHEAP_POOLED_BUFFER && setting->samples_pools && count)
        return (struct figure){bytes, (double)bytes * (double)bytes / (double)count};
    return (struct figure){bytes,
                           account->kind == OFFHEAP_CLASSES ? measure_variance_of_margin(bytes / CLASSES_MARGIN) : 0};
}

static bool add_table(const struct offheap_ledger *ledger, const struct offheap_setting *setting,
                      enum offheap_table which, struct snapshot *into) {
    const struct measure *measures = offheap_measures[which];
    struct measure_table *table = snapshot_declare(into, measures[0].name, measures, OFFHEAP_MEASURES);
    for (size_t i = 0; table && i < ledger->account_count; i++) {
        const struct offheap_account *account = ledger->accounts[i];
        if (!account->taken || offheap_kinds[account->kind].table != which)
            continue;
        const char *method = snapshot_location(&account->key).method;
        struct figure figures[] = {figure_of(account, setting, account->taken, account->blocks + account->ended),
                                   figure_of(account, setting, account->held, account->blocks)};
        if (!measure_table_add(table, &(struct table_key){.row = account->key}, figures) ||
            !add_points(table, account, setting) || (method[0] != '<' && !snapshot_add_known(into, method)))
            return false;
    }
    return table != NULL;
}

static bool add_verdicts(const struct offheap_ledger *ledger, const struct offheap_setting *setting,
                         struct snapshot *into) {
    struct offheap_trial *trials = calloc(ledger->account_count, sizeof *trials);
    if (!trials)
        return false;
    struct offheap_moment until = ledger->unfollowed ? ledger->full_at : setting->now;
    for (size_t i = 0; i < ledger->account_count; i++)
        trials[i] = offheap_verdict_open(ledger->accounts[i], until, setting->collections);
    for (size_t i = 0; i < ledger->blocks.capacity; i++) {
        const struct held_block *block = &ledger->blocks.slots[i];
        if (block->key)
            offheap_verdict_see(&trials[block->account], block->taken_ms, block->bytes);
    }
    bool whole = true;
    for (size_t i = 0; whole && i < ledger->account_count; i++) {
        struct figure figures[OFFHEAP_VERDICT_MEASURES] = {0};
        if (!offheap_verdict_give(&trials[i], figures))
            continue;
        struct measure_table *table =
            snapshot_declare(into, OFFHEAP_VERDICTS, offheap_verdict_measures, OFFHEAP_VERDICT_MEASURES);
        whole = table && measure_table_add(table, &(struct table_key){.row = ledger->accounts[i]->key}, figures);
    }
    free(trials);
    return whole;
}

static bool note_unfollowed(uint64_t count, struct snapshot *into) {
    char note[200];
    (void)snprintf(note, sizeof note,
                   "%" PRIu64 " blocks outside the heap count as taken but not as held, since jtally had no room to "
                   "follow them. It follows %d at most.",
                   count, HELD_BLOCKS_MOST);
    return snapshot_add_note(into, note);
}

bool offheap_tables_fill(const struct offheap_ledger *ledger, const struct offheap_setting *setting,
                         struct snapshot *into) {
    return add_table(ledger, setting, OFFHEAP_EXACT, into) && add_table(ledger, setting, OFFHEAP_OWNED, into) &&
           (!setting->follows_malloc || add_table(ledger, setting, OFFHEAP_NATIVE, into)) &&
           add_verdicts(ledger, setting, into) && (!ledger->unfollowed || note_unfollowed(ledger->unfollowed, into));
}
