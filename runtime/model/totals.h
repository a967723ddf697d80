// Objects and bytes. Sums stop at UINT64_MAX and differences at zero: neither wraps.
#ifndef JTALLY_RUNTIME_MODEL_TOTALS_H
#define JTALLY_RUNTIME_MODEL_TOTALS_H

#include <stdint.h>

struct totals {
    uint64_t objects;
    uint64_t bytes;
};

static inline uint64_t snapshot_sum(uint64_t a, uint64_t b) {
    return a + b < a ? UINT64_MAX : a + b;
}

static inline void totals_add(struct totals *sum, struct totals more) {
    sum->objects = snapshot_sum(sum->objects, more.objects);
    sum->bytes = snapshot_sum(sum->bytes, more.bytes);
}

static inline uint64_t snapshot_less(uint64_t value, uint64_t taken) {
    return value > taken ? value - taken : 0;
}

// amount * part / whole, rounded down and without overflow. 0 if `whole` is.
static inline uint64_t totals_share(uint64_t amount, uint64_t part, uint64_t whole) {
    return whole ? (uint64_t)((unsigned __int128)amount * part / whole) : 0;
}

static inline struct totals totals_less(struct totals value, struct totals taken) {
    return (struct totals){snapshot_less(value.objects, taken.objects), snapshot_less(value.bytes, taken.bytes)};
}

#endif
