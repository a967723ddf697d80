#include "runtime/base/array.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

// The count rounded up to three significant bits, so that at most a quarter more is allocated than is used.
static size_t capacity_for(size_t count) {
    size_t step = count < 8 ? 1 : (size_t)1 << (61 - __builtin_clzll(count));
    return (count + step - 1) & ~(step - 1);
}

bool array_resize(void *place, size_t count, size_t wanted, size_t item_size) {
    char *items;
    memcpy((void *)&items, place, sizeof items);
    if (wanted == 0) {
        free(items);
        items = NULL;
    } else if (wanted > SIZE_MAX / 2) {
        return false;
    } else if (capacity_for(wanted) != capacity_for(count)) {
        char *moved = reallocarray(items, capacity_for(wanted), item_size);
        if (!moved)
            return wanted < count;
        items = moved;
    }
    if (wanted > count)
        memset(items + count * item_size, 0, (wanted - count) * item_size);
    memcpy(place, (void *)&items, sizeof items);
    return true;
}
