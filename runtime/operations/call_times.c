#include "runtime/operations/call_times.h"

#include "runtime/base/spelling.h"
#include "runtime/base/units.h"
#include "runtime/operations/call_sizes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Samples that come to less than this say too little of other calls.
#define ENOUGH_SEEN_NS UNITS_MILLISECOND

enum {
    KEPT_BITS = 8, // of a duration, which rounds it up by less than 1%
    BAND_BITS = 2, // a band is one of this power of two from one power of two to the next
    BANDS = 64 << BAND_BITS,
};

struct duration_band {
    _Atomic uint64_t parts[CALL_PARTS];
    _Atomic uint64_t seen[WAIT_CAUSES];
};

struct call_times {
    struct call_sizes *durations;
    _Atomic uint64_t seen[WAIT_CAUSES];
    struct duration_band bands[BANDS];
};

struct call_times *call_times_new(void) {
    struct call_times *times = calloc(1, sizeof *times);
    if (times && (times->durations = call_sizes_new()))
        return times;
    free(times);
    return NULL;
}

void call_times_free(struct call_times *times) {
    free(times->durations);
    free(times);
}

void call_times_clear(struct call_times *times) {
    struct call_sizes *durations = times->durations;
    call_sizes_clear(durations);
    memset(times, 0, sizeof *times);
    times->durations = durations;
}

// With all but the leading `bits` set.
static uint64_t rounded_up(uint64_t value, int bits) {
    return value >> bits ? value | UINT64_MAX >> (__builtin_clzll(value) + bits) : value;
}

static size_t band_of(uint64_t duration) {
    int shift = 63 - __builtin_clzll(duration | 1 << BAND_BITS) - BAND_BITS;
    return ((size_t)shift << BAND_BITS) + (duration >> shift);
}

static uint64_t read_seen(const _Atomic uint64_t *seen, uint64_t copy[WAIT_CAUSES]) {
    uint64_t sum = 0;
    for (size_t i = 0; i < WAIT_CAUSES; i++)
        sum += copy[i] = seen[i];
    return sum;
}

// Returns what rounding has left.
static uint64_t divide(struct duration_band *band, uint64_t amount, const uint64_t weights[WAIT_CAUSES], uint64_t sum) {
    for (size_t i = 0; i < WAIT_CAUSES && amount; i++) {
        if (!weights[i])
            continue;
        uint64_t part = (uint64_t)((double)amount * (double)weights[i] / (double)sum);
        part = weights[i] == sum || part > amount ? amount : part;
        band->parts[i] += part;
        amount -= part;
        sum -= weights[i];
    }
    return amount;
}

void call_times_add(struct call_times *times, const struct call_clocks *spent) {
    struct duration_band *band = &times->bands[band_of(spent->time)];
    uint64_t cpu = spent->cpu < spent->time ? spent->cpu : spent->time;
    uint64_t waited = spent->time - cpu;
    uint64_t seen = 0;
    for (size_t i = 0; i < WAIT_CAUSES; i++) {
        if (spent->seen[i]) {
            seen += spent->seen[i];
            band->seen[i] += spent->seen[i];
            times->seen[i] += spent->seen[i];
        }
    }
    band->parts[PART_CPU] += cpu;
    uint64_t covered = seen < waited ? seen : waited;
    divide(band, covered, spent->seen, seen);
    if (waited > covered) {
        uint64_t usual[WAIT_CAUSES];
        uint64_t sum = read_seen(band->seen, usual);
        sum = sum >= ENOUGH_SEEN_NS ? sum : read_seen(times->seen, usual);
        if (sum >= ENOUGH_SEEN_NS)
            divide(band, waited - covered, usual, sum);
        else
            band->parts[PART_UNKNOWN] += waited - covered;
    }
    call_sizes_add(times->durations, rounded_up(spent->time, KEPT_BITS));
}

struct band_rows {
    struct measure_table *table;
    const char *operation;
    struct table_row *of[BANDS];
    bool whole;
};

static void add_duration(uint64_t duration, uint64_t calls, void *context) {
    struct band_rows *rows = context;
    char type[sizeof "up to " + sizeof(struct spelt)];
    (void)snprintf(type, sizeof type, "up to %s", spell_duration(rounded_up(duration, BAND_BITS + 1)).text);
    struct table_key key = {.row = {.type = type, .site.method = rows->operation}};
    struct table_row *row = measure_table_add(rows->table, &key, (struct figure[1 + CALL_PARTS]){0});
    rows->of[band_of(duration)] = row;
    rows->whole &= row && distribution_add(&row->distribution, duration, calls);
}

static struct measure_table *declare(struct snapshot *into) {
    static const struct measure duration = {"time_per_call", "Time per call", .unit = MEASURE_NANOSECONDS};
    struct measure measures[1 + CALL_PARTS] = {{OPERATION_TIME, "Time of calls", .unit = MEASURE_NANOSECONDS}};
    char titles[CALL_PARTS][64];
    for (size_t i = 0; i < CALL_PARTS; i++) {
        (void)snprintf(titles[i], sizeof titles[i], "Time of calls (%s)", operations_part_type(i));
        measures[1 + i] = (struct measure){operations_part_measure(i), titles[i], .unit = MEASURE_NANOSECONDS,
                                           .sampled = i != PART_CPU};
    }
    struct measure_table *table = snapshot_declare(into, OPERATION_TIMES_TABLE, measures, 1 + CALL_PARTS);
    return table && measure_table_declare_distribution(table, &duration) ? table : NULL;
}

bool call_times_describe(const struct call_times *times, const char *operation, struct snapshot *into) {
    struct band_rows rows = {declare(into), operation, .whole = true};
    if (!rows.table)
        return false;
    call_sizes_read(times->durations, add_duration, &rows);
    for (size_t band = 0; band < BANDS; band++) {
        for (size_t i = 0; rows.of[band] && i < CALL_PARTS; i++) {
            uint64_t part = times->bands[band].parts[i];
            rows.of[band]->figures[0].value += part;
            rows.of[band]->figures[1 + i].value += part;
        }
    }
    return rows.whole;
}
