// A time series in bounded memory: an array, oldest first, that makes room by joining the two neighbours that cost
// least. Its owner has the array, and says what a join costs and does. Nothing here locks or allocates.
#ifndef JTALLY_RUNTIME_BASE_TIME_SERIES_H
#define JTALLY_RUNTIME_BASE_TIME_SERIES_H

#include <stdbool.h>
#include <stddef.h>

struct time_series {
    void *owner, *items;
    size_t item_size, capacity, count;
    size_t joinable; // only so many of the oldest items may join their successors
    // The detail that is lost if item i joins item i + 1. Of equal costs, the oldest is taken.
    double (*cost)(const void *owner, size_t i);
    // Adds item i, which is then removed, to item i + 1. False if it cannot. NULL for readings, where the later stands.
    bool (*join)(void *owner, size_t i);
    // Optional, for speed: room for a cost for each item. A cost must then depend on its two items alone, only the
    // newest item may change outside `join`, and `joinable` must be a multiple of 128.
    float *costs;
};

// An empty series in `array`, which must not move.
#define TIME_SERIES(owner, array, cost, join)                                                                          \
    ((struct time_series){owner, array, sizeof(__typeof__(*(array))), sizeof(array) / sizeof(__typeof__(*(array))), 0, \
                          sizeof(array) / sizeof(__typeof__(*(array))) - 1, cost, join, NULL})

// Call before each `array[count++] = item`. False only if `join` was.
bool time_series_make_room(struct time_series *series);

#endif
