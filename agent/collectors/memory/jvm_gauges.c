#include "agent/collectors/memory/jvm_gauges.h"

#include "agent/base/context.h"
#include "agent/collectors/memory/direct_gauge.h"
#include "agent/jvm/hotspot.h"
#include "agent/jvm/perf_counters.h"
#include "agent/jvm/pools.h"
#include "agent/jvm/vm_symbols.h"

#include <sys/param.h>

enum {
    WORD = 8,
    ROOM_FOR_A_CLASS = 1 << 20,
    HEAP_PER_CARD_BYTE = 256, // a card table and an offset table, each of a byte for 512
    HEAP_PER_MARK_BYTE = 64,
};

#define NO_METASPACE_LIMIT (UINT64_C(1) << 40)

enum {
    CAPACITIES_8, // of the class space, and of the rest
    CAPACITIES_11,
    COMMITTED_16, // its first member is what MaxMetaspaceSize limits
    CLASS_WORDS_16,
    SYMBOLS,
};

static struct vm_symbol symbols[SYMBOLS] = {
    [CAPACITIES_8] = {"_ZN12MetaspaceAux15_capacity_wordsE", 16, NULL},
    [CAPACITIES_11] = {"_ZN14MetaspaceUtils15_capacity_wordsE", 16, NULL},
    [COMMITTED_16] = {"_ZN9metaspaceL16g_global_limiterE", 16, NULL},
    [CLASS_WORDS_16] = {"_ZN9metaspace15RunningCounters19_used_class_counterE", 8, NULL},
};

// The JVM updates these at each collection.
static struct gc_counters {
    const volatile int64_t *metaspace, *class_space, *old_used, *old_ends[2];
    uint64_t last_old_used, last_old_ends;
} counters;

static bool counts_direct;

static uint64_t value_of(const volatile int64_t *counter) {
    return counter ? (uint64_t)*counter : 0;
}

static uint64_t words_in(size_t symbol, size_t index) {
    const volatile int64_t *words = symbols[symbol].address;
    return words ? (uint64_t)words[index] * WORD : 0;
}

static bool has_metaspace_symbols(void) {
    return symbols[CAPACITIES_8].address || symbols[CAPACITIES_11].address || symbols[COMMITTED_16].address;
}

void jvm_gauges_find_symbols(void) {
    if (!has_metaspace_symbols())
        vm_symbols_find(symbols, SYMBOLS);
}

static void read_metaspace(uint64_t used[MEMORY_LIMITS]) {
    uint64_t class_space = words_in(CAPACITIES_8, 0) + words_in(CAPACITIES_11, 0);
    uint64_t whole = class_space + words_in(CAPACITIES_8, 1) + words_in(CAPACITIES_11, 1) + words_in(COMMITTED_16, 0);
    used[LIMIT_METASPACE] = has_metaspace_symbols() ? whole : value_of(counters.metaspace);
    used[LIMIT_CLASS_SPACE] =
        class_space ? class_space : MAX(words_in(CLASS_WORDS_16, 0), value_of(counters.class_space));
}

// Between its collections the old generation fills with garbage, which is no growth.
static void read_heap(uint64_t used[MEMORY_LIMITS]) {
    uint64_t ends = value_of(counters.old_ends[0]) + value_of(counters.old_ends[1]), old = value_of(counters.old_used);
    if (ends != counters.last_old_ends || old < counters.last_old_used)
        used[LIMIT_HEAP] = old;
    counters.last_old_ends = ends;
    counters.last_old_used = old;
}

void jvm_gauges_read(uint64_t used[MEMORY_LIMITS]) {
    read_heap(used);
    read_metaspace(used);
    if (counts_direct)
        direct_gauge_read(&used[LIMIT_DIRECT]);
}

static uint64_t size_flag(const char *name) {
    const size_t *value = hotspot_flag(name, false);
    return value ? *value : 0;
}

// Loading a class where there is no room would throw OutOfMemoryError, at which a JVM may be set to exit.
static bool has_room_for_a_class(const uint64_t limits[MEMORY_LIMITS], struct pool_usage heap) {
    uint64_t used[MEMORY_LIMITS] = {0};
    jvm_gauges_find_symbols();
    read_metaspace(used);
    for (size_t limit = LIMIT_METASPACE; limit <= LIMIT_CLASS_SPACE; limit++)
        if (limits[limit] && used[limit] + ROOM_FOR_A_CLASS > limits[limit])
            return false;
    return heap.used + ROOM_FOR_A_CLASS < heap.limit;
}

void jvm_gauges_open(JNIEnv *jni, uint64_t limits[MEMORY_LIMITS]) {
    counters = (struct gc_counters){
        .metaspace = perf_counters_find("sun.gc.metaspace.capacity"),
        .class_space = perf_counters_find("sun.gc.compressedclassspace.capacity"),
        .old_used = perf_counters_find("sun.gc.generation.1.space.0.used"),
        .old_ends = {perf_counters_find("sun.gc.collector.1.lastExitTime"),
                     perf_counters_find("sun.gc.collector.2.lastExitTime")},
    };
    struct pool_usage heap = pools_heap();
    const bool *compressed = hotspot_flag("UseCompressedClassPointers", false);
    uint64_t metaspace = size_flag("MaxMetaspaceSize"), direct = size_flag("MaxDirectMemorySize");
    limits[LIMIT_HEAP] = heap.limit;
    limits[LIMIT_METASPACE] = metaspace < NO_METASPACE_LIMIT ? metaspace : 0;
    limits[LIMIT_CLASS_SPACE] = !compressed || *compressed ? size_flag("CompressedClassSpaceSize") : 0;
    limits[LIMIT_CODE_CACHE] = size_flag("ReservedCodeCacheSize");
    limits[LIMIT_DIRECT] = direct ? direct : heap.limit;
    counts_direct =
        (!jvm.attached || has_room_for_a_class(limits, heap)) && direct_gauge_open(jni, limits[LIMIT_DIRECT]);
}

void jvm_gauges_close(JNIEnv *jni) {
    direct_gauge_close(jni);
}

// ZGC's heap is not one range, and is known by the name of its file instead.
struct landmarks jvm_gauges_landmarks(void) {
    struct landmarks landmarks = {.own_code = (uintptr_t)jvm_gauges_landmarks};
    const char *const *heap = (const char *const *)hotspot_static("Universe", "_collectedHeap");
    int64_t reserved = hotspot_offset("CollectedHeap", "_reserved");
    int64_t start = hotspot_offset("MemRegion", "_start"), words = hotspot_offset("MemRegion", "_word_size");
    if (heap && reserved >= 0 && start >= 0 && words >= 0 && !hotspot_is_on("UseZGC")) {
        landmarks.heap_start = *(const uint64_t *)(*heap + reserved + start);
        landmarks.heap_end = landmarks.heap_start + *(const uint64_t *)(*heap + reserved + words) * WORD;
    }
    return landmarks;
}

// Cards are written when the heap is committed, and marks only where it has held objects. ZGC takes its from malloc.
void jvm_gauges_claim_gc_tables(const struct mapping_totals *mappings, struct memory_claims *claims) {
    if (hotspot_is_on("UseZGC") || hotspot_is_on("UseEpsilonGC"))
        return;
    uint64_t bitmaps = hotspot_is_on("UseSerialGC") ? 0 : hotspot_is_on("UseG1GC") && jvm.release >= 20 ? 1 : 2;
    claims->card_tables = hotspot_is_on("UseShenandoahGC") ? 0 : mappings->heap_committed / HEAP_PER_CARD_BYTE;
    claims->mark_bitmaps = bitmaps * mappings->resident[PART_HEAP] / HEAP_PER_MARK_BYTE;
}

void jvm_gauges_write_gaps(FILE *out) {
    if (!has_metaspace_symbols())
        fputs(counters.metaspace ? " This JVM has no symbols, so metaspace is as of the last collection."
                                 : " This JVM has no symbols and keeps no counters, so metaspace is unexplained.",
              out);
    if (!counts_direct)
        fputs(" Direct buffers could not be read, and count as malloc's.", out);
}
