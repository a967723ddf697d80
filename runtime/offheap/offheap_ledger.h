// Who holds what outside the heap: an account for each line and kind of memory, and the blocks that are held.
// Nothing here locks.
#ifndef JTALLY_RUNTIME_OFFHEAP_OFFHEAP_LEDGER_H
#define JTALLY_RUNTIME_OFFHEAP_OFFHEAP_LEDGER_H

#include "runtime/offheap/held_blocks.h"
#include "runtime/offheap/offheap_account.h"

enum {
    OFFHEAP_MOST_ACCOUNTS = 4096
};

struct offheap_ledger {
    // The first are one for each kind, and take what finds no room.
    struct offheap_account *accounts[OFFHEAP_MOST_ACCOUNTS];
    size_t account_count;
    struct keyed_account *by_key;
    struct key_store names;
    struct held_blocks blocks;
    uint64_t unfollowed;           // blocks that found no room
    struct offheap_moment full_at; // when the first of them came
};

// NULL when memory runs out.
struct offheap_ledger *offheap_ledger_new(void);
void offheap_ledger_free(struct offheap_ledger *ledger);

// The number of the account, which is opened if need be. The key's type is ignored, and its names are copied.
uint16_t offheap_ledger_account(struct offheap_ledger *ledger, enum offheap_kind kind, struct row_key key);

// If the key is held already, its release was not seen, and is counted now.
void offheap_ledger_take(struct offheap_ledger *ledger, uint16_t account, uint64_t key, uint64_t bytes,
                         struct offheap_moment now);
// Makes a block larger. False if it is not held.
bool offheap_ledger_extend(struct offheap_ledger *ledger, uint64_t key, uint64_t bytes, struct offheap_moment now);
// A block that is not held, as one from before an attach, changes nothing and gives all zero.
struct held_block offheap_ledger_release(struct offheap_ledger *ledger, uint64_t key, bool by_collector,
                                         uint64_t now_ms);

// A reallocation may free its block for another thread before it returns. So the block is first moved to a key that is
// no address, and afterwards released or moved back. False if it is not held.
bool offheap_ledger_move(struct offheap_ledger *ledger, uint64_t key, uint64_t new_key);

#endif
