#include "agent/attach/room.h"

#include "agent/attach/old_versions.h"
#include "agent/base/context.h"
#include "agent/jvm/hotspot.h"
#include "agent/jvm/pools.h"
#include "runtime/base/headroom.h"

#include <unistd.h>

#define MEGABYTE (UINT64_C(1) << 20)

enum {
    // When the old versions of classes have to go: after this many visits, or sooner if they are large.
    MOST_VISITS_KEPT = 8,
    FEWEST_VISITS_KEPT = 3,
    MOST_MEGABYTES_KEPT = 256,
    HEAP_BYTES_PER_CLASS = 256,
    COLLECTION_PATIENCE_MS = 1000,
    // The rest are percentages of a class's own size. A whole visit takes a little less on each tested JDK.
    WITH_OLD_VERSIONS_KEPT = 280,
    FOR_AN_ARCHIVED_CLASS = 190, // whose first version took no metaspace, and so frees none
    FOR_ANOTHER_CLASS = 70,
    WHILE_BEING_REPLACED = 250,
};

struct metaspace_need {
    uint64_t whole, class_space;
};

static void add_class(struct metaspace_need *need, const struct klass_facts *facts, uint64_t percent) {
    need->whole += facts->metadata_bytes * percent / 100;
    need->class_space += facts->class_space_bytes * percent / 100;
}

static bool fits(const char *pool, const char *flag, struct pool_usage usage, uint64_t needed,
                 struct problem *problem) {
    if (!usage.limit || usage.used + needed <= usage.limit)
        return true;
    return problem_set(
        problem, "its %s has too little room: %.1f MB of %.1f MB are in use (%s), and %.1f MB more are needed", pool,
        headroom_megabytes(usage.used), headroom_megabytes(usage.limit), flag, headroom_megabytes(needed));
}

// The program goes on loading classes meanwhile, so a share of each limit stays free for it.
static bool fits_metaspace(const struct metaspace_usage *usage, struct metaspace_need need, struct problem *problem) {
    return fits("metaspace", "-XX:MaxMetaspaceSize", usage->whole, need.whole + MEGABYTE + usage->whole.limit / 32,
                problem) &&
           fits("class space", "-XX:CompressedClassSpaceSize", usage->class_space,
                need.class_space + MEGABYTE / 4 + usage->class_space.limit / 32, problem);
}

// The last resort before a refusal, and only ever at an attach, whose report gives the pause. With either flag the user
// has said that nobody may stop the program for a full collection.
static bool force_gc(void) {
    if (hotspot_is_on("DisableExplicitGC") || hotspot_is_on("ExplicitGCInvokesConcurrent") ||
        (*jvm.jvmti)->ForceGarbageCollection(jvm.jvmti) != JVMTI_ERROR_NONE)
        return false;
    old_versions_note_full_gc();
    return true;
}

static bool fits_old_versions(struct problem *problem) {
    struct old_versions kept = old_versions_kept();
    bool large = kept.visits >= FEWEST_VISITS_KEPT && kept.bytes >= MOST_MEGABYTES_KEPT * MEGABYTE;
    if ((!large && kept.visits < MOST_VISITS_KEPT) || force_gc() || !large || !kept.certain)
        return true;
    return problem_set(problem,
                       "its metaspace holds about %.0f MB of classes that %u earlier attaches replaced. Only a full "
                       "collection frees them, and its flags forbid jtally to ask for one. `jcmd PID "
                       "GC.class_histogram` causes one",
                       headroom_megabytes(kept.bytes), kept.visits);
}

// Only a collection shows how much of a full heap is garbage. A program that allocates is about to have one anyway.
static struct pool_usage heap_without_garbage(uint64_t needed) {
    struct pool_usage heap = pools_heap();
    for (int waited = 0; heap.used + needed > heap.limit && waited < COLLECTION_PATIENCE_MS; waited += 10) {
        usleep(10 * 1000);
        heap = pools_heap();
    }
    return heap.used + needed > heap.limit && force_gc() ? pools_heap() : heap;
}

// The probes' arrays, and what each class resolves again. A garbage collector cannot use quite all of its heap.
static bool fits_heap(size_t classes, struct problem *problem) {
    uint64_t limit = pools_heap().limit;
    if (!limit)
        return problem_set(problem, "jtally cannot tell how full its heap is");
    uint64_t needed = 2 * MEGABYTE + classes * HEAP_BYTES_PER_CLASS + limit / 128;
    return fits("heap", "-Xmx", heap_without_garbage(needed), needed, problem);
}

// All hot code is compiled again, larger, while the old code waits to be swept. A full cache turns the compilers off.
static bool fits_code_cache(struct problem *problem) {
    const bool *sweeps = hotspot_flag("UseCodeCacheFlushing", false);
    struct pool_usage cache = pools_code_cache();
    if (!cache.limit)
        return problem_set(problem, "jtally cannot tell how full its code cache is");
    uint64_t needed = sweeps && !*sweeps ? 3 * cache.used : cache.used / 2;
    return fits("code cache", "-XX:ReservedCodeCacheSize", cache, needed + 2 * MEGABYTE, problem);
}

static bool fits_new_versions(JNIEnv *jni, uint64_t loaded_bytes, struct metaspace_need need, struct problem *problem) {
    struct metaspace_usage usage = pools_metaspace(jni);
    if (!usage.measured) {
        usage.whole.used = loaded_bytes * 3 / 2;
        usage.class_space.used = usage.whole.used / 8;
    }
    return fits_metaspace(&usage, need, problem);
}

bool room_for_visit(JNIEnv *jni, const struct options *options, struct problem *problem) {
    struct candidates list;
    bool listed = candidates_list(jni, options, &list);
    struct metaspace_need need = {0};
    uint64_t class_files = 0; // the JVM keeps each, and it is about as large as the class's metadata
    for (size_t i = 0; i < list.count; i++) {
        const struct klass_facts *facts = &list.items[i].facts;
        uint64_t percent = facts->archived ? FOR_AN_ARCHIVED_CLASS : FOR_ANOTHER_CLASS;
        add_class(&need, facts, old_versions_pile_up() ? WITH_OLD_VERSIONS_KEPT : percent);
        class_files += facts->kept_bytes ? 0 : facts->metadata_bytes;
    }
    candidates_free(jni, &list);
    if (!listed)
        return problem_set(problem, "there is no memory to list its classes");
    if (!fits_heap(list.count, problem) || !fits_old_versions(problem))
        return false;
    if (!jvm.attached && !list.count)
        return true;
    bool fitting = fits_new_versions(jni, list.loaded_bytes, need, problem);
    if (!fitting && old_versions_kept().visits && force_gc())
        fitting = fits_new_versions(jni, list.loaded_bytes, need, problem);
    if (!fitting || !fits_code_cache(problem) || !headroom_check(getpid(), need.whole + class_files, problem))
        return false;
    old_versions_add_visit(need.whole);
    return true;
}

bool room_is_limited(JNIEnv *jni) {
    struct metaspace_usage usage = pools_metaspace(jni);
    return usage.whole.limit || usage.class_space.limit;
}

bool room_for_batch(JNIEnv *jni, const struct candidate *batch, size_t count, struct problem *problem) {
    struct metaspace_usage usage = pools_metaspace(jni);
    struct metaspace_need need = {0};
    for (size_t i = 0; i < count; i++)
        add_class(&need, &batch[i].facts, WHILE_BEING_REPLACED);
    return !usage.measured || fits_metaspace(&usage, need, problem);
}
