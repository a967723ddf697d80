#include "agent/collectors/cpu/cpu_tally.h"

#include "agent/base/context.h"
#include "agent/collectors/cpu/cpu_facts.h"
#include "agent/collectors/cpu/sample_names.h"
#include "agent/collectors/cpu/thread_kinds.h"
#include "runtime/base/clock.h"
#include "runtime/base/units.h"
#include "runtime/cpu/counter_series.h"
#include "runtime/cpu/cpu_slices.h"
#include "runtime/cpu/recompiling.h"

#include <stdlib.h>
#include <string.h>

#define SLICE_US 1000000

enum {
    // Threads may fill the queue as fast as it empties, and a report must not wait for ever.
    MOST_AT_ONCE = 1 << 17
};

struct cpu_tally {
    struct counter_choice counters;
    struct stack_store *stacks;
    struct cpu_slices *slices;
    struct sample_names *names;
    uint64_t wall_offset_ns, slice_start_us, process_start_ns;
    struct sample_counts counts;
    struct recompiling recompiling;
    struct counter_series series;
    struct captured_sample sample;
};

// Since 1970, but never stepping when the wall clock is set.
static uint64_t now_us(const struct cpu_tally *tally) {
    return (clock_ns(CLOCK_MONOTONIC) + tally->wall_offset_ns) / UNITS_MICROSECOND;
}

struct cpu_tally *cpu_tally_new(const struct options *options, const struct counter_choice *counters,
                                pid_t first_service_thread) {
    struct cpu_tally *tally = calloc(1, sizeof *tally);
    if (!tally)
        return NULL;
    tally->counters = *counters;
    tally->recompiling.goes_on = jvm.attached && options_have_probes(options);
    tally->wall_offset_ns = clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_MONOTONIC);
    tally->slice_start_us = now_us(tally);
    tally->process_start_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    counter_series_add(&tally->series, (struct counter_reading){.time_us = tally->slice_start_us}, 0);
    tally->stacks =
        stack_store_new(CPU_FIRST_COUNTER_INDEX + counters->count, STACK_STORE_ROOM, options->app.count > 0);
    tally->slices = cpu_slices_new(tally->stacks, tally->slice_start_us);
    tally->names = sample_names_new(options, sample_capture_methods(), tally->stacks, first_service_thread);
    if (tally->stacks && tally->slices && tally->names)
        return tally;
    cpu_tally_free(tally);
    return NULL;
}

void cpu_tally_free(struct cpu_tally *tally) {
    if (!tally)
        return;
    sample_names_free(tally->names);
    cpu_slices_free(tally->slices);
    stack_store_free(tally->stacks);
    free(tally);
}

// An amount that was read from a clock or a counter, with no sample, is exact.
static void charge(struct cpu_tally *tally, struct stored_stack *stack, size_t quantity, uint64_t amount,
                   uint64_t samples) {
    struct figure figure = {amount, samples ? (double)amount * (double)amount / (double)samples : 0};
    if (quantity != QUANTITY_TIME) {
        stored_stack_charge(stack, CPU_FIRST_COUNTER_INDEX + quantity - QUANTITY_FIRST_COUNTER, figure);
        return;
    }
    stored_stack_charge(stack, CPU_TIME_INDEX, figure);
    stored_stack_charge(stack, CPU_SAMPLES_INDEX, (struct figure){samples, 0});
    cpu_slices_add(tally->slices, stack, amount, samples);
    tally->counts.taken += samples;
}

static void charge_lost(struct cpu_tally *tally) {
    struct lost_samples lost = sample_capture_take_lost();
    tally->counts.lost += lost.count;
    for (size_t quantity = 0; quantity < QUANTITIES_MOST; quantity++)
        if (lost.of[quantity])
            charge(tally, sample_names_location(tally->names, CPU_LOST, NULL), quantity, lost.of[quantity],
                   quantity == QUANTITY_TIME ? lost.count : 0);
}

static void close_slice(struct cpu_tally *tally) {
    tally->slice_start_us = now_us(tally);
    cpu_slices_close(tally->slices, tally->slice_start_us);
}

// The compiling that our attach caused is no part of the program, so it is in no row.
static bool is_recompiling(struct cpu_tally *tally, const struct captured_sample *sample) {
    if (!tally->recompiling.goes_on)
        return false;
    bool is_compiler = strcmp(thread_kinds_find(sample->system_name, false).location, CPU_COMPILER) == 0;
    return recompiling_claims(&tally->recompiling, is_compiler,
                              sample->quantity == QUANTITY_TIME ? (uint64_t)sample->amount : 0);
}

static bool add_recompiling(const struct cpu_tally *tally, struct measure_table *table) {
    struct measure measure = {CPU_FACT_RECOMPILING, "Compiling caused by jtally's attach, in no row",
                              .unit = MEASURE_NANOSECONDS};
    return !tally->recompiling.total_ns || measure_table_add_fact(table, &measure, tally->recompiling.total_ns, NULL);
}

void cpu_tally_drain(struct cpu_tally *tally) {
    struct captured_sample *sample = &tally->sample;
    for (size_t i = 0; i < MOST_AT_ONCE && sample_capture_next(sample); i++) {
        if (is_recompiling(tally, sample))
            continue;
        charge(tally, sample_names_stack(tally->names, sample), sample->quantity, (uint64_t)sample->amount,
               sample->was_sampled);
        tally->counts.failed +=
            sample->was_sampled && sample->quantity == QUANTITY_TIME && sample->walk.end == STACK_FAILED;
    }
    charge_lost(tally);
    uint64_t sampling_ns = (uint64_t)cpu_sampler_take_sampling_time();
    if (sampling_ns)
        charge(tally, sample_names_location(tally->names, CPU_AGENT, "<sampling>"), QUANTITY_TIME, sampling_ns, 0);
    if (now_us(tally) - tally->slice_start_us >= SLICE_US)
        close_slice(tally);
}

static void add_reading(struct cpu_tally *tally, const struct thread_totals *totals) {
    struct counter_reading reading = {.time_us = now_us(tally)};
    for (size_t i = 0; i < tally->counters.count; i++)
        reading.totals[i] = (uint64_t)totals->of[QUANTITY_FIRST_COUNTER + i];
    counter_series_add(&tally->series, reading, tally->counters.count);
}

void cpu_tally_read_counters(struct cpu_tally *tally) {
    struct thread_totals totals = cpu_sampler_totals();
    add_reading(tally, &totals);
}

static struct measure_table *declare(const struct counter_choice *counters, struct snapshot *into) {
    struct measure measures[CPU_FIRST_COUNTER_INDEX + COUNTER_EVENTS_MOST] = {
        [CPU_TIME_INDEX] = {.name = CPU_TIME, .title = "CPU time", .unit = MEASURE_NANOSECONDS, .sampled = true},
        [CPU_SAMPLES_INDEX] = {.name = CPU_SAMPLES, .title = "CPU samples", .pprof = "samples"},
    };
    for (size_t i = 0; i < counters->count; i++)
        measures[CPU_FIRST_COUNTER_INDEX + i] =
            (struct measure){.name = counters->events[i]->name,
                             .unit = counters->events[i]->is_time ? MEASURE_NANOSECONDS : MEASURE_COUNT,
                             .sampled = true};
    return snapshot_declare(into, CPU_TABLE, measures, CPU_FIRST_COUNTER_INDEX + counters->count);
}

bool cpu_tally_describe(struct cpu_tally *tally, struct snapshot *into) {
    cpu_sampler_sweep(true);
    struct thread_totals totals = cpu_sampler_totals();
    uint64_t process_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID) - tally->process_start_ns;
    cpu_tally_drain(tally);
    close_slice(tally);
    add_reading(tally, &totals);
    struct measure_table *table = declare(&tally->counters, into);
    return table && stack_store_copy(tally->stacks, table, into) && cpu_slices_copy(tally->slices, table) &&
           counter_series_copy(&tally->series, tally->counters.count, table) &&
           cpu_facts_add(table, &totals, tally->counts, process_ns) && add_recompiling(tally, table) &&
           cpu_facts_add_notes(into, &totals);
}
