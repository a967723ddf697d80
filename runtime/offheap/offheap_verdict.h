// Judges whether a line leaks memory outside the heap. It looks at two curves that only lasting memory can raise: the
// floor under what the line has held, and how much of what it still holds it had taken by each time. A leak raises one
// of them in each quarter of the time. A pool that has filled, a table from the start and garbage do not.
#ifndef JTALLY_RUNTIME_OFFHEAP_OFFHEAP_VERDICT_H
#define JTALLY_RUNTIME_OFFHEAP_OFFHEAP_VERDICT_H

#include "runtime/offheap/offheap_account.h"

enum {
    OFFHEAP_QUARTERS = 4
};

// When the latest collections began whose garbage has had time to be cleaned up. 0 for none.
struct offheap_collections {
    uint64_t any_ms, whole_ms;
};

struct offheap_trial {
    const struct offheap_account *account;
    uint64_t run_ms;
    uint64_t start_ms, end_ms;                  // the time in which the line was at work
    uint64_t settled_ms;                        // what it took before this and still holds is no garbage
    uint64_t held_of_quarter[OFFHEAP_QUARTERS]; // of the time until then
};

// `now` is when the blocks were last all followed.
struct offheap_trial offheap_verdict_open(const struct offheap_account *account, struct offheap_moment now,
                                          struct offheap_collections collections);
// For each block that the account holds.
void offheap_verdict_see(struct offheap_trial *trial, uint64_t taken_ms, uint64_t bytes);
// False if there is nothing to say.
bool offheap_verdict_give(const struct offheap_trial *trial, struct figure figures[OFFHEAP_VERDICT_MEASURES]);

#endif
