#include "runtime/base/nearest.h"

#include <stdbool.h>
#include <string.h>
#include <strings.h>

#define LONGEST 200
#define LETTERS_PER_EDIT 3
#define SHORTEST_ABBREVIATION 3

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

static bool same_letter(const char *a, const char *b) {
    return strncasecmp(a, b, 1) == 0;
}

// Swapping two neighbours is one edit, so three rows of costs are kept in turn.
static size_t edit_distance(const char *a, const char *b) {
    size_t rows = strnlen(a, LONGEST);
    size_t columns = strnlen(b, LONGEST);
    size_t costs[3][LONGEST + 1] = {{0}};
    for (size_t j = 0; j <= columns; j++)
        costs[0][j] = j;
    for (size_t i = 1; i <= rows; i++) {
        size_t *row = costs[i % 3];
        const size_t *above = costs[(i + 2) % 3], *two_above = costs[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= columns; j++) {
            row[j] = smaller(above[j - 1] + !same_letter(a + i - 1, b + j - 1), smaller(above[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && same_letter(a + i - 1, b + j - 2) && same_letter(a + i - 2, b + j - 1))
                row[j] = smaller(row[j], two_above[j - 2] + 1);
        }
    }
    return costs[rows % 3][columns];
}

static bool is_near(const char *word, const char *candidate, size_t distance) {
    size_t length = strlen(word);
    bool abbreviates = length >= SHORTEST_ABBREVIATION && strncasecmp(word, candidate, length) == 0;
    return abbreviates || distance * LETTERS_PER_EDIT <= length;
}

void nearest_offer(struct nearest *nearest, const char *candidate) {
    size_t distance = edit_distance(nearest->word, candidate);
    if (is_near(nearest->word, candidate, distance) && (!nearest->best || distance < nearest->distance)) {
        nearest->best = candidate;
        nearest->distance = distance;
    }
}
