#include "agent/collectors/cpu/cpu_facts.h"

#include "runtime/cpu/cpu_table.h"

#include <sched.h>
#include <stdio.h>
#include <unistd.h>

uint64_t cpu_facts_processors(void) {
    cpu_set_t allowed;
    return (uint64_t)(sched_getaffinity(getpid(), sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                                                 : sysconf(_SC_NPROCESSORS_ONLN));
}

static const char *clock_name(const struct thread_totals *totals) {
    if (totals->with_perf == 0)
        return totals->plan.wants_perf_clock && totals->plan.access == PERF_FORBIDDEN
                   ? "per-thread timers, as perf events are not allowed"
                   : "per-thread timers";
    if (totals->with_timer)
        return "perf events, and per-thread timers for some threads";
    return totals->plan.timer_kind != CPU_TIMER_ALL_TIME ? "perf events"
                                                         : "perf events, with timers for time in the kernel";
}

static bool add_number(struct measure_table *table, struct measure measure, uint64_t value) {
    return measure_table_add_fact(table, &measure, value, NULL);
}

static bool add_counter_totals(struct measure_table *table, const struct thread_totals *totals) {
    for (size_t i = 0; i < totals->plan.counters.count; i++) {
        const struct measure *counter = &table->measures[CPU_FIRST_COUNTER_INDEX + i];
        char name[64];
        char title[96];
        (void)snprintf(name, sizeof name, "counted_%s", counter->name);
        (void)snprintf(title, sizeof title, "%s by the threads' counters", counter->name);
        if (!add_number(table, (struct measure){.name = name, .title = title, .unit = counter->unit},
                        (uint64_t)totals->of[QUANTITY_FIRST_COUNTER + i]))
            return false;
    }
    return true;
}

bool cpu_facts_add(struct measure_table *table, const struct thread_totals *totals, struct sample_counts counts,
                   uint64_t process_ns) {
    const struct {
        struct measure measure;
        uint64_t value;
    } numbers[] = {
        {{CPU_FACT_PROCESS, "CPU time of the process", .unit = MEASURE_NANOSECONDS}, process_ns},
        {{"threads_cpu", "CPU time by the threads' clocks", .unit = MEASURE_NANOSECONDS},
         (uint64_t)totals->of[QUANTITY_TIME]},
        {{"samples", "Samples taken", .unit = MEASURE_COUNT}, counts.taken},
        {{"failed_samples", "Samples whose stack walk failed", .unit = MEASURE_COUNT}, counts.failed},
        {{"lost_samples", "Samples lost", .unit = MEASURE_COUNT}, counts.lost},
        {{CPU_FACT_PERIOD, "Sampling period", .unit = MEASURE_NANOSECONDS, .kind = MEASURE_SETTING},
         (uint64_t)totals->plan.counter_period_ns},
        {{CPU_FACT_PROCESSORS, "Processors", .kind = MEASURE_GAUGE}, cpu_facts_processors()},
    };
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        if (!add_number(table, numbers[i].measure, numbers[i].value))
            return false;
    struct measure clock = {"clock", "Sampled with", .kind = MEASURE_SETTING};
    return measure_table_add_fact(table, &clock, 0, clock_name(totals)) && add_counter_totals(table, totals);
}

bool cpu_facts_add_notes(struct snapshot *snapshot, const struct thread_totals *totals) {
    bool has_counters = totals->plan.counters.count > 0;
    const struct {
        bool applies;
        const char *text;
    } notes[] = {
        {totals->lost_signal, "CPU sampling ended early, because something else took over its signal. The time since "
                              "then is under " CPU_NOT_SAMPLED "."},
        {totals->with_nothing > 0,
         "The system gave some threads neither a perf event nor a timer. Their time is under " CPU_NOT_SAMPLED "."},
        {totals->plan.timer_kind != CPU_TIMER_ALL_TIME,
         "This kernel cannot sample a system call without ending it early. Time in the kernel is counted, but has no "
         "stack: it is under " CPU_NOT_SAMPLED "."},
        {has_counters && (totals->without_counters > 0 || totals->gave_back_descriptors),
         "The counters leave out some threads, for lack of file descriptors or of memory. Raise ulimit -n."},
        {has_counters && totals->plan.access == PERF_USER_ONLY,
         "The counters leave out what happens in the kernel, where this user may not count."},
        {totals->took_turns, "There were more events than the processor has counters, so they took turns. Their totals "
                             "are estimates, scaled by the time that each ran."},
    };
    for (size_t i = 0; i < sizeof notes / sizeof *notes; i++)
        if (notes[i].applies && !snapshot_add_note(snapshot, notes[i].text))
            return false;
    return true;
}
