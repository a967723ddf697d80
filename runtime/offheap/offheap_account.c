#include "runtime/offheap/offheap_account.h"

#include <sys/param.h>

enum {
    SHORTEST_READING_MS = 20
};

static double joined_length(const void *owner, size_t i) {
    const struct offheap_account *account = owner;
    return (double)(account->readings[i + 1].end_ms - account->readings[i].start_ms);
}

static bool join(void *owner, size_t i) {
    struct offheap_account *account = owner;
    struct offheap_reading *earlier = &account->readings[i], *later = earlier + 1;
    later->start_ms = earlier->start_ms;
    later->least = MIN(earlier->least, later->least);
    later->most = MAX(earlier->most, later->most);
    later->taken += earlier->taken;
    return true;
}

void offheap_account_open(struct offheap_account *account, enum offheap_kind kind, struct row_key key) {
    *account = (struct offheap_account){.key = key, .kind = kind};
    account->series = TIME_SERIES(account, account->readings, joined_length, join);
}

void offheap_account_set_held(struct offheap_account *account, uint64_t held, uint64_t now_ms) {
    size_t *count = &account->series.count;
    if (!*count || now_ms >= account->readings[*count - 1].start_ms + SHORTEST_READING_MS) {
        time_series_make_room(&account->series);
        account->readings[(*count)++] = (struct offheap_reading){.start_ms = now_ms, .least = held};
    }
    struct offheap_reading *latest = &account->readings[*count - 1];
    latest->end_ms = MAX(latest->end_ms, now_ms);
    latest->least = MIN(latest->least, held);
    latest->most = MAX(latest->most, held);
    latest->last = account->held = held;
    account->peak = MAX(account->peak, held);
}

void offheap_account_take(struct offheap_account *account, uint64_t bytes, bool followed, struct offheap_moment now) {
    if (!account->taken)
        account->first_taken = now;
    account->last_taken = now;
    account->taken += bytes;
    offheap_account_set_held(account, account->held + (followed ? bytes : 0), now.ms);
    account->readings[account->series.count - 1].taken += bytes;
}

uint64_t offheap_account_floor(const struct offheap_account *account, uint64_t from_ms) {
    uint64_t least = account->held;
    for (size_t i = account->series.count; i-- > 0;) {
        const struct offheap_reading *reading = &account->readings[i];
        least = MIN(least, reading->end_ms <= from_ms ? reading->last : reading->least);
        if (reading->start_ms <= from_ms)
            return least;
    }
    return 0;
}

uint64_t offheap_account_peak(const struct offheap_account *account, uint64_t until_ms) {
    uint64_t most = 0;
    for (size_t i = 0; i < account->series.count && account->readings[i].start_ms < until_ms; i++)
        most = MAX(most, account->readings[i].most);
    return most;
}
