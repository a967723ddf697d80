#include "agent/collectors/offheap/cleaners.h"

#include "agent/base/context.h"
#include "agent/jvm/gc_pauses.h"
#include "agent/jvm/hotspot.h"
#include "agent/jvm/java_threads.h"
#include "agent/jvm/perf_counters.h"
#include "runtime/base/clock.h"
#include "runtime/base/units.h"

#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

// What cleaners get after a collection, and what a concurrent cycle gets if its end cannot be seen.
#define CLEANING_NS (100 * UNITS_MILLISECOND)
#define UNSEEN_CYCLE_NS (5 * UNITS_SECOND)

static _Atomic bool is_cleaner[JAVA_THREADS_MOST];

static const volatile uint32_t *wholes_begun;
static const volatile int64_t *full_pauses, *cycle_pauses;
static struct collection_counts {
    uint32_t wholes_begun;
    int64_t full_pauses, cycle_pauses;
} seen;

// The latest collection of a kind, and the one before.
static struct recent_collections { _Atomic uint64_t began, cleaned_at, earlier_began; } any, whole;

static uint64_t latest_cleaned(const struct recent_collections *recent, uint64_t now) {
    return now >= recent->cleaned_at ? recent->began : recent->earlier_began;
}

static void begin(struct recent_collections *recent, uint64_t start_ns, uint64_t cleaned_at) {
    recent->earlier_began = recent->began;
    recent->cleaned_at = cleaned_at;
    recent->began = start_ns;
}

static struct collection_counts read_counts(void) {
    return (struct collection_counts){wholes_begun ? *wholes_begun : 0, full_pauses ? *full_pauses : 0,
                                      cycle_pauses ? *cycle_pauses : 0};
}

// A whole collection ends with its pause, or is a concurrent cycle, whose marking ends with a later one.
static void pause_ended(uint64_t start_ns, uint64_t end_ns) {
    struct collection_counts now = read_counts();
    begin(&any, start_ns, end_ns + CLEANING_NS);
    if (now.wholes_begun != seen.wholes_begun)
        begin(&whole, start_ns, end_ns + (now.full_pauses != seen.full_pauses ? CLEANING_NS : UNSEEN_CYCLE_NS));
    else if (now.cycle_pauses != seen.cycle_pauses && whole.cleaned_at > end_ns + CLEANING_NS)
        whole.cleaned_at = end_ns + CLEANING_NS;
    seen = now;
}

static void see_thread(JNIEnv *jni, jobject object, const struct java_thread *thread, bool is_new) {
    (void)is_new;
    char name[COUNTERS_NAME_SIZE];
    java_threads_name(jni, object, name);
    is_cleaner[thread->number] = strcmp(name, "Reference Handler") == 0 || strcmp(name, "Finalizer") == 0 ||
                                 strcmp(name, "Secondary finalizer") == 0 || strstr(name, "Cleaner");
}

static const struct thread_listener listener = {.added = see_thread};

void cleaners_watch(JNIEnv *jni) {
    // HotSpot publishes its count of all collections, and keeps that of the whole ones in the next field.
    const char *const *heap = (const char *const *)hotspot_static("Universe", "_collectedHeap");
    int64_t offset = hotspot_offset("CollectedHeap", "_total_collections");
    wholes_begun = heap && *heap && offset >= 0 ? (const volatile uint32_t *)(const void *)(*heap + offset) + 1 : NULL;
    full_pauses = perf_counters_find("sun.gc.collector.1.invocations");
    cycle_pauses = perf_counters_find("sun.gc.collector.2.invocations");
    seen = read_counts();
    any = whole = (struct recent_collections){0};
    gc_pauses_listen(pause_ended);
    java_threads_listen(jni, &listener);
}

void cleaners_unwatch(void) {
    java_threads_unlisten(&listener);
    gc_pauses_unlisten(pause_ended);
}

struct cleaned_collections cleaners_done(void) {
    uint64_t now = clock_ns(CLOCK_MONOTONIC), cleaned_at = whole.cleaned_at;
    // A user who asks for a collection and then for a report expects the one to count in the other.
    if (cleaned_at > now && cleaned_at - now <= CLEANING_NS) {
        usleep((useconds_t)((cleaned_at - now) / 1000));
        now = cleaned_at;
    }
    return (struct cleaned_collections){latest_cleaned(&any, now), latest_cleaned(&whole, now)};
}

bool cleaners_include_current_thread(void) {
    const struct java_thread *thread = java_threads_current();
    return thread && is_cleaner[thread->number];
}
