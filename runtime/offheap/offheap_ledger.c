#include "runtime/offheap/offheap_ledger.h"

#include "runtime/base/tables.h"

struct keyed_account {
    struct offheap_account account;
    uint16_t number;
    UT_hash_handle hh;
};

// The kind's own account if there is no room.
uint16_t offheap_ledger_account(struct offheap_ledger *ledger, enum offheap_kind kind, struct row_key key) {
    struct row_key stored;
    struct keyed_account *found = NULL;
    key.type = offheap_kinds[kind].type;
    if (row_key_find(&ledger->names, &key, &stored))
        HASH_FIND(hh, ledger->by_key, &stored, sizeof stored, found);
    if (!found && ledger->account_count < OFFHEAP_MOST_ACCOUNTS && (found = malloc(sizeof *found))) {
        offheap_account_open(&found->account, kind, key);
        if (!row_key_store(&ledger->names, &key, &found->account.key)) {
            free(found);
            return (uint16_t)kind;
        }
        found->number = (uint16_t)ledger->account_count;
        TABLE_ADD(ledger->by_key, &found->account.key, sizeof stored, found);
        if (found)
            ledger->accounts[ledger->account_count++] = &found->account;
    }
    return found ? found->number : (uint16_t)kind;
}

struct offheap_ledger *offheap_ledger_new(void) {
    struct offheap_ledger *ledger = calloc(1, sizeof *ledger);
    for (enum offheap_kind kind = 0; ledger && kind < OFFHEAP_KINDS; kind++)
        offheap_ledger_account(ledger, kind, (struct row_key){.site.method = OFFHEAP_OTHER_LOCATION});
    if (ledger && ledger->account_count == OFFHEAP_KINDS)
        return ledger;
    offheap_ledger_free(ledger);
    return NULL;
}

void offheap_ledger_free(struct offheap_ledger *ledger) {
    if (ledger) {
        TABLE_FREE(ledger->by_key);
        row_key_free_store(&ledger->names);
        held_blocks_free(&ledger->blocks);
    }
    free(ledger);
}

void offheap_ledger_take(struct offheap_ledger *ledger, uint16_t account, uint64_t key, uint64_t bytes,
                         struct offheap_moment now) {
    offheap_ledger_release(ledger, key, false, now.ms);
    struct held_block block = {key, bytes, now.ms & 0xFFFFFFFFFFFF, account};
    bool followed = held_blocks_add(&ledger->blocks, block);
    if (!followed && !ledger->unfollowed++)
        ledger->full_at = now;
    ledger->accounts[account]->blocks += followed;
    offheap_account_take(ledger->accounts[account], bytes, followed, now);
}

bool offheap_ledger_extend(struct offheap_ledger *ledger, uint64_t key, uint64_t bytes, struct offheap_moment now) {
    struct held_block *block = held_blocks_find(&ledger->blocks, key);
    if (block) {
        block->bytes += bytes;
        offheap_account_take(ledger->accounts[block->account], bytes, true, now);
    }
    return block != NULL;
}

struct held_block offheap_ledger_release(struct offheap_ledger *ledger, uint64_t key, bool by_collector,
                                         uint64_t now_ms) {
    struct held_block *slot = held_blocks_find(&ledger->blocks, key);
    if (!slot)
        return (struct held_block){0};
    struct held_block block = *slot;
    held_blocks_remove(&ledger->blocks, slot);
    struct offheap_account *account = ledger->accounts[block.account];
    account->blocks--;
    ++*(by_collector ? &account->collected : &account->ended);
    offheap_account_set_held(account, account->held - block.bytes, now_ms);
    return block;
}

bool offheap_ledger_move(struct offheap_ledger *ledger, uint64_t key, uint64_t new_key) {
    struct held_block *slot = held_blocks_find(&ledger->blocks, key);
    if (!slot)
        return false;
    struct held_block block = *slot;
    held_blocks_remove(&ledger->blocks, slot);
    block.key = new_key;
    return held_blocks_add(&ledger->blocks, block);
}
