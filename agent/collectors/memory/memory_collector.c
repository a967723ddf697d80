// The thread that keeps the balance sheet. It alone reads the process, so a report that finds a lock held, as in a
// crash, only goes without the newest reading.
#include "agent/base/native_thread.h"
#include "agent/collectors/collector.h"
#include "agent/collectors/memory/jvm_gauges.h"
#include "agent/jvm/pools.h"
#include "runtime/base/clock.h"
#include "runtime/base/time_series.h"
#include "runtime/memory/memory_claims.h"
#include "runtime/memory/process_limits.h"
#include "runtime/memory/survey_pace.h"
#include "runtime/model/balance_sheet.h"
#include "runtime/model/dump_reason.h"
#include "runtime/model/snapshot.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#define SHORTEST_PERIOD (200 * UNITS_MILLISECOND)
#define LONGEST_PERIOD (2 * UNITS_SECOND)
#define LONGEST_WAIT (250 * UNITS_MILLISECOND) // of a report, for a new reading

// Only the thread uses this, once it runs.
static struct surveyor {
    struct memory_reading reading;
    uint64_t limits[MEMORY_LIMITS];
    struct landmarks landmarks;
    struct survey_pace pace;
    uint64_t origin, origin_us; // the start on CLOCK_MONOTONIC, and since 1970
    bool heap_has_views, has_surveyed;
} surveyor;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed; // never destroyed, since a dying JVM's report may wait on it at any time

static struct kept_sheet {
    pthread_t thread;
    bool running, heap_has_views;
    uint64_t asked, answered; // readings that reports have asked for
    uint64_t launched_us, limits[MEMORY_LIMITS];
    char gaps[400];
    struct memory_reading readings[BALANCE_MOST_READINGS];
    struct time_series series;
} kept;

// The readings thin out evenly, and the first stays.
static double cost_of_dropping(const void *owner, size_t i) {
    (void)owner;
    return i ? (double)(kept.readings[i + 1].time_us - kept.readings[i - 1].time_us) : INFINITY;
}

static void survey(void) {
    struct mapping_totals mappings;
    struct memory_reading *reading = &surveyor.reading;
    if (!mappings_survey(&surveyor.landmarks, &mappings))
        return;
    struct memory_claims claims = {.malloc = c_allocator_usage(&mappings)};
    jvm_gauges_claim_gc_tables(&mappings, &claims);
    claims.metaspace = reading->used[LIMIT_METASPACE];
    claims.direct = reading->used[LIMIT_DIRECT];
    memory_claims_settle(&mappings, &claims, reading->resident);
    reading->used[LIMIT_CODE_CACHE] = pools_code_cache().used;
    process_limits_read(mappings.count, reading, surveyor.limits);
    surveyor.heap_has_views |= mappings.heap_has_views;
    surveyor.has_surveyed = true;
}

// The JVM's gauges cost next to nothing. Without a survey, the other figures stay as they were.
static uint64_t take_reading(bool for_report) {
    uint64_t now = clock_ns(CLOCK_MONOTONIC) - surveyor.origin;
    surveyor.reading.time_us = MAX(surveyor.reading.time_us + 1, surveyor.origin_us + now / UNITS_MICROSECOND);
    jvm_gauges_read(surveyor.reading.used);
    if (survey_pace_allows(&surveyor.pace, now, for_report)) {
        uint64_t before = clock_ns(CLOCK_THREAD_CPUTIME_ID);
        survey();
        surveyor.pace.spent += (int64_t)(clock_ns(CLOCK_THREAD_CPUTIME_ID) - before);
    }
    return now;
}

static void keep_reading(void) {
    if (!surveyor.has_surveyed || !time_series_make_room(&kept.series))
        return;
    kept.readings[kept.series.count++] = surveyor.reading;
    memcpy(kept.limits, surveyor.limits, sizeof kept.limits);
    kept.heap_has_views = surveyor.heap_has_views;
}

// False once the moment has come.
static bool wait_for_change(uint64_t moment) {
    struct timespec deadline = {.tv_sec = (time_t)(moment / UNITS_SECOND), .tv_nsec = (long)(moment % UNITS_SECOND)};
    return pthread_cond_timedwait(&changed, &lock, &deadline) == 0;
}

static void describe_gaps(void) {
    FILE *out = fmemopen(kept.gaps, sizeof kept.gaps - 1, "w");
    if (!out)
        return;
    const char *allocator = c_allocator_replacement();
    if (allocator)
        fprintf(out, " malloc comes from %.64s, so what it does not take from glibc's is unexplained.", allocator);
    jvm_gauges_write_gaps(out);
    fclose(out);
}

static void *keep_sheet(void *unused) {
    jvm_gauges_find_symbols();
    describe_gaps();
    pthread_mutex_lock(&lock);
    while (kept.running) {
        uint64_t asked = kept.asked;
        bool for_report = asked != kept.answered;
        pthread_mutex_unlock(&lock);
        uint64_t now = take_reading(for_report);
        uint64_t period = MIN(MAX(SHORTEST_PERIOD, now / BALANCE_MOST_READINGS), LONGEST_PERIOD);
        pthread_mutex_lock(&lock);
        keep_reading();
        kept.answered = asked;
        pthread_cond_broadcast(&changed);
        while (kept.running && kept.asked == asked && wait_for_change(surveyor.origin + now + period))
            continue;
    }
    pthread_mutex_unlock(&lock);
    return unused;
}

static void make_condition(void) {
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&changed, &attributes);
    pthread_condattr_destroy(&attributes);
}

static bool prepare(JNIEnv *jni, const struct options *options, struct problem *problem) {
    (void)options, (void)problem;
    surveyor = (struct surveyor){.landmarks = jvm_gauges_landmarks()};
    jvm_gauges_open(jni, surveyor.limits);
    return true;
}

static bool start(JNIEnv *jni, const struct options *options, struct problem *problem) {
    (void)jni, (void)options;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_condition);
    surveyor.origin = clock_ns(CLOCK_MONOTONIC);
    surveyor.origin_us = clock_ns(CLOCK_REALTIME) / UNITS_MICROSECOND;
    pthread_mutex_lock(&lock);
    kept.series = TIME_SERIES(NULL, kept.readings, cost_of_dropping, NULL);
    kept.launched_us = surveyor.origin_us - process_limits_age_us();
    bool started = kept.running = native_thread_start(&kept.thread, "jtally-memory", keep_sheet, NULL);
    pthread_mutex_unlock(&lock);
    return started || problem_set(problem, "there was no room for its thread");
}

static void stop(JNIEnv *jni) {
    pthread_mutex_lock(&lock);
    bool was_running = kept.running;
    kept.running = false;
    if (was_running)
        pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
    if (was_running)
        pthread_join(kept.thread, NULL);
    jvm_gauges_close(jni);
}

static bool copy_sheet(struct snapshot *into) {
    struct balance_sheet *sheet = balance_append(&into->balance, kept.series.count);
    if (!sheet)
        return false;
    memcpy(sheet->readings, kept.readings, sheet->count * sizeof *kept.readings);
    memcpy(sheet->limits, kept.limits, sizeof sheet->limits);
    sheet->launched_us = kept.launched_us;
    const char *views = kept.heap_has_views ? " ZGC maps its heap several times, and ps counts each." : "";
    (void)snprintf(sheet->note, sizeof sheet->note, "%.400s%s", kept.gaps + (*kept.gaps == ' '),
                   views + (*views && !*kept.gaps));
    return true;
}

static bool snapshot(const struct options *options, struct snapshot *into) {
    (void)options;
    pthread_mutex_lock(&lock);
    bool whole = true;
    // The program is waiting for the first report.
    if (kept.running && dump_reason_of(into->facts.reason) != DUMP_AT_START) {
        uint64_t asked = ++kept.asked, deadline = clock_ns(CLOCK_MONOTONIC) + LONGEST_WAIT;
        pthread_cond_broadcast(&changed);
        while (kept.running && kept.answered < asked && wait_for_change(deadline))
            continue;
        whole = !kept.series.count || copy_sheet(into);
    }
    pthread_mutex_unlock(&lock);
    return whole;
}

const struct collector memory_collector = {
    .failure_note = "There is no balance sheet",
    .prepare = prepare,
    .start = start,
    .stop = stop,
    .snapshot = snapshot,
};
