#include "runtime/options/counter_events.h"

#include "runtime/base/nearest.h"

#include <linux/perf_event.h>
#include <strings.h>

#define SOFTWARE(event) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##event
#define HARDWARE(event) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##event
#define CACHE_READS(cache, result) \
    PERF_TYPE_HW_CACHE,            \
        PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_READ << 8 | PERF_COUNT_HW_CACHE_RESULT_##result << 16

static const struct counter_event events[] = {
    {"page-faults", "faults", SOFTWARE(PAGE_FAULTS), .per_10ms = 251},
    {"minor-faults", NULL, SOFTWARE(PAGE_FAULTS_MIN), .per_10ms = 251},
    {"major-faults", NULL, SOFTWARE(PAGE_FAULTS_MAJ), .per_10ms = 11},
    {"context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES), .per_10ms = 101, .only_in_kernel = true},
    {"cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS), .per_10ms = 11, .only_in_kernel = true},
    {"task-clock", NULL, SOFTWARE(TASK_CLOCK), .per_10ms = 10000000, .is_time = true},
    {"cpu-clock", NULL, SOFTWARE(CPU_CLOCK), .per_10ms = 10000000, .is_time = true},
    {"cycles", "cpu-cycles", HARDWARE(CPU_CYCLES), .per_10ms = 30000000},
    {"ref-cycles", NULL, HARDWARE(REF_CPU_CYCLES), .per_10ms = 30000000},
    {"bus-cycles", NULL, HARDWARE(BUS_CYCLES), .per_10ms = 1000000},
    {"stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND), .per_10ms = 15000000},
    {"stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND), .per_10ms = 15000000},
    {"instructions", NULL, HARDWARE(INSTRUCTIONS), .per_10ms = 40000000},
    {"branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS), .per_10ms = 8000000},
    {"branch-misses", NULL, HARDWARE(BRANCH_MISSES), .per_10ms = 200000},
    {"cache-references", NULL, HARDWARE(CACHE_REFERENCES), .per_10ms = 500000},
    {"cache-misses", NULL, HARDWARE(CACHE_MISSES), .per_10ms = 100000},
    {"L1-dcache-loads", NULL, CACHE_READS(L1D, ACCESS), .per_10ms = 10000000},
    {"L1-dcache-load-misses", NULL, CACHE_READS(L1D, MISS), .per_10ms = 500000},
    {"L1-icache-load-misses", NULL, CACHE_READS(L1I, MISS), .per_10ms = 500000},
    {"LLC-loads", NULL, CACHE_READS(LL, ACCESS), .per_10ms = 200000},
    {"LLC-load-misses", NULL, CACHE_READS(LL, MISS), .per_10ms = 100000},
    {"dTLB-load-misses", NULL, CACHE_READS(DTLB, MISS), .per_10ms = 100000},
    {"iTLB-load-misses", NULL, CACHE_READS(ITLB, MISS), .per_10ms = 100000},
};

static const struct counter_event *find(const char *name, struct problem *problem) {
    struct nearest nearest = {.word = name};
    for (const struct counter_event *event = events; event < events + sizeof events / sizeof *events; event++) {
        if (strcasecmp(name, event->name) == 0 || (event->alias && strcasecmp(name, event->alias) == 0))
            return event;
        nearest_offer(&nearest, event->name);
    }
    if (nearest.best)
        problem_set(problem, "there is no event '%.100s'; the nearest is '%s'", name, nearest.best);
    else
        problem_set(problem, "there is no event '%.100s'; the names are perf's, such as page-faults", name);
    return NULL;
}

bool counter_events_choose(const struct name_list *names, struct counter_choice *choice, struct problem *problem) {
    *choice = (struct counter_choice){0};
    for (size_t i = 0; i < names->count; i++) {
        const struct counter_event *event = find(names->items[i], problem);
        if (!event)
            return false;
        size_t at = 0;
        while (at < choice->count && choice->events[at] != event)
            at++;
        if (at == COUNTER_EVENTS_MOST)
            return problem_set(problem, "at most %d events can be counted at once", COUNTER_EVENTS_MOST);
        if (at == choice->count)
            choice->events[choice->count++] = event;
    }
    return true;
}
