#include "runtime/offheap/offheap_kinds.h"

#include <string.h>

// One block is enough where it can be reallocated ever larger.
const struct offheap_kind_facts offheap_kinds[OFFHEAP_KINDS] = {
    [OFFHEAP_DIRECT_BUFFER] = {"direct buffer", OFFHEAP_EXACT, OFFHEAP_BY_COLLECTOR, 1},
    [OFFHEAP_UNSAFE] = {"Unsafe memory", OFFHEAP_EXACT, OFFHEAP_BY_PROGRAM, 1},
    [OFFHEAP_SEGMENT] = {"memory segment", OFFHEAP_EXACT, OFFHEAP_BY_EITHER, 1},
    [OFFHEAP_MAPPED_FILE] = {"mapped file", OFFHEAP_EXACT, OFFHEAP_BY_COLLECTOR, 4},
    [OFFHEAP_POOL] = {"buffer pool", OFFHEAP_EXACT, OFFHEAP_BY_PROGRAM, 6},
    [OFFHEAP_POOLED_BUFFER] = {"pooled buffer", OFFHEAP_OWNED, OFFHEAP_BY_PROGRAM, 10},
    [OFFHEAP_DEFLATER] = {"Deflater", OFFHEAP_OWNED, OFFHEAP_BY_PROGRAM, 10},
    [OFFHEAP_INFLATER] = {"Inflater", OFFHEAP_OWNED, OFFHEAP_BY_PROGRAM, 10},
    [OFFHEAP_THREAD] = {"thread stack", OFFHEAP_OWNED, OFFHEAP_BY_PROGRAM, 20},
    [OFFHEAP_CLASSES] = {"class metadata", OFFHEAP_OWNED, OFFHEAP_BY_COLLECTOR, 10},
    [OFFHEAP_MALLOC] = {"malloc", OFFHEAP_NATIVE, OFFHEAP_BY_PROGRAM, 1},
};

const struct measure offheap_measures[OFFHEAP_TABLES][OFFHEAP_MEASURES] = {
    [OFFHEAP_EXACT] = {{"offheap", "Taken outside the heap", .unit = MEASURE_BYTES},
                       {"offheap_live", "Held outside the heap", .unit = MEASURE_BYTES, .kind = MEASURE_GAUGE}},
    [OFFHEAP_OWNED] = {{"owned", "Native memory given to objects", .unit = MEASURE_BYTES, .sampled = true},
                       {"owned_live", "Native memory that objects own", .unit = MEASURE_BYTES, .kind = MEASURE_GAUGE,
                        .sampled = true}},
    [OFFHEAP_NATIVE] = {{"native", "Taken by JNI libraries", .unit = MEASURE_BYTES},
                        {"native_live", "Held by JNI libraries", .unit = MEASURE_BYTES, .kind = MEASURE_GAUGE}},
};

const struct measure offheap_verdict_measures[OFFHEAP_VERDICT_MEASURES] = {
    {"offheap_leaking", "Leaking outside the heap", .unit = MEASURE_BYTES, .kind = MEASURE_GAUGE, .sampled = true},
    {"offheap_unsettled", "Growing, or not yet collected", .unit = MEASURE_BYTES, .kind = MEASURE_GAUGE,
     .sampled = true},
    {"offheap_growth", "Growth in an hour", .unit = MEASURE_BYTES, .kind = MEASURE_GAUGE, .sampled = true},
    {"offheap_blocks", "Blocks held", .unit = MEASURE_COUNT, .kind = MEASURE_GAUGE, .sampled = true},
    {"offheap_unended", "Streams left to the garbage collector", .unit = MEASURE_COUNT, .kind = MEASURE_GAUGE},
    {"offheap_peak", "Most held at once", .unit = MEASURE_BYTES, .kind = MEASURE_GAUGE, .sampled = true},
};

enum offheap_kind offheap_kind_of(const char *type) {
    for (enum offheap_kind kind = 0; type && kind < OFFHEAP_KINDS; kind++)
        if (strcmp(type, offheap_kinds[kind].type) == 0)
            return kind;
    return OFFHEAP_KINDS;
}
