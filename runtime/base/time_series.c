#include "runtime/base/time_series.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

enum {
    BLOCK = 128,
    LANES = 4,
};

// This runs at every reading of the timeline. It is written in lanes so that the compiler uses vector instructions, and
// takes the block's two halves together so that fewer of those wait for each other.
static float least_in_block(const float *block) {
    float least[LANES] = {INFINITY, INFINITY, INFINITY, INFINITY};
    for (size_t i = 0; i < BLOCK / 2; i += LANES)
        for (size_t lane = 0; lane < LANES; lane++)
            least[lane] = MIN(MIN(block[i + lane], block[BLOCK / 2 + i + lane]), least[lane]);
    return MIN(MIN(least[0], least[1]), MIN(least[2], least[3]));
}

static size_t cheapest(const struct time_series *series) {
    size_t best = 0;
    double least = INFINITY;
    for (size_t i = 0; i < series->joinable && least > 0; i += series->costs ? BLOCK : 1) {
        double cost = series->costs ? least_in_block(series->costs + i) : series->cost(series->owner, i);
        if (cost < least) {
            least = cost;
            best = i;
        }
    }
    while (series->costs && series->costs[best] > (float)least)
        best++;
    return best;
}

// Of joining item i to the one before it.
static void update_cost(struct time_series *series, size_t i) {
    if (series->costs && i > 0 && i < series->count)
        series->costs[i - 1] = (float)series->cost(series->owner, i - 1);
}

bool time_series_make_room(struct time_series *series) {
    update_cost(series, series->count - 1);
    if (series->count < series->capacity)
        return true;
    size_t i = cheapest(series);
    if (series->join && !series->join(series->owner, i))
        return false;
    size_t later = --series->count - i;
    char *item = (char *)series->items + i * series->item_size;
    memmove(item, item + series->item_size, later * series->item_size);
    if (series->costs)
        memmove(series->costs + i, series->costs + i + 1, later * sizeof *series->costs);
    update_cost(series, i);
    update_cost(series, i + 1);
    return true;
}
