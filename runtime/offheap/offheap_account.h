// What one line has taken of one kind of memory, and how much of it it has held over time.
#ifndef JTALLY_RUNTIME_OFFHEAP_OFFHEAP_ACCOUNT_H
#define JTALLY_RUNTIME_OFFHEAP_OFFHEAP_ACCOUNT_H

#include "runtime/base/time_series.h"
#include "runtime/model/row_key.h"
#include "runtime/offheap/offheap_kinds.h"

enum {
    OFFHEAP_READINGS = 48
};

struct offheap_moment {
    uint64_t ms;   // since the run began
    uint64_t work; // the bytes allocated in the heap until about then, or 0 if they are not known
};

// The changes within one stretch of time. Between two stretches nothing changed.
struct offheap_reading {
    uint64_t start_ms, end_ms;
    uint64_t least, most, last; // of the bytes held
    uint64_t taken;
};

struct offheap_account {
    struct row_key key;
    enum offheap_kind kind;
    uint64_t taken, held, peak;
    uint64_t blocks;           // that are held
    uint64_t ended, collected; // blocks that the program released, and that the garbage collector did
    struct offheap_moment first_taken, last_taken;
    struct time_series series;
    struct offheap_reading readings[OFFHEAP_READINGS];
};

// The account must not move afterwards.
void offheap_account_open(struct offheap_account *account, enum offheap_kind kind, struct row_key key);

// Bytes that are not `followed` count as taken, but never as held.
void offheap_account_take(struct offheap_account *account, uint64_t bytes, bool followed, struct offheap_moment now);
void offheap_account_set_held(struct offheap_account *account, uint64_t held, uint64_t now_ms);

// The least that it has held from this time on. What comes and goes does not raise that.
uint64_t offheap_account_floor(const struct offheap_account *account, uint64_t from_ms);
// The most that it had held before this time.
uint64_t offheap_account_peak(const struct offheap_account *account, uint64_t until_ms);

#endif
