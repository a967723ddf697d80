#include "runtime/base/nearest.h"

#include <string.h>
#include <strings.h>

#define LONGEST 200

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

static size_t edit_distance(const char *a, const char *b) {
    size_t rows = strnlen(a, LONGEST);
    size_t columns = strnlen(b, LONGEST);
    size_t costs[LONGEST + 1] = {0};
    for (size_t j = 0; j <= columns; j++)
        costs[j] = j;
    for (size_t i = 1; i <= rows; i++) {
        size_t diagonal = costs[0];
        costs[0] = i;
        for (size_t j = 1; j <= columns; j++) {
            size_t replaced = diagonal + (strncasecmp(a + i - 1, b + j - 1, 1) != 0);
            diagonal = costs[j];
            costs[j] = smaller(replaced, smaller(costs[j], costs[j - 1]) + 1);
        }
    }
    return costs[columns];
}

void nearest_offer(struct nearest *nearest, const char *candidate) {
    size_t distance = edit_distance(nearest->word, candidate);
    if (!nearest->best || distance < nearest->distance) {
        nearest->best = candidate;
        nearest->distance = distance;
    }
}
