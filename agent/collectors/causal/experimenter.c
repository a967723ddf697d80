#include "agent/collectors/causal/experimenter.h"

#include "agent/base/timed_thread.h"
#include "agent/collectors/causal/causal_log.h"
#include "agent/collectors/causal/delayed_threads.h"
#include "agent/collectors/causal/diagnostics.h"
#include "agent/collectors/causal/io_waits.h"
#include "agent/collectors/causal/progress.h"
#include "agent/collectors/causal/scope_lines.h"
#include "agent/collectors/causal/shorter_pauses.h"
#include "runtime/base/clock.h"
#include "runtime/base/units.h"
#include "runtime/causal/causal_plan.h"

#include <math.h>

#define WARM_UP_WINDOW (500 * UNITS_MILLISECOND)
#define LONGEST_WARM_UP (15 * UNITS_SECOND)
#define STEADY_RATE 0.1 // how much the rate may differ between two windows
// After the speed-up changes, queues fill or drain for a while before they show its effect.
#define SETTLING (50 * UNITS_MILLISECOND)
#define SHORTEST_EXPERIMENT (250 * UNITS_MILLISECOND)
#define LONGEST_EXPERIMENT (20 * UNITS_SECOND)
#define POLL (10 * UNITS_MILLISECOND)
#define LOAD_MEMORY_NS 5e9
#define FIRST_SAMPLES_RECORD (5 * UNITS_SECOND)

enum {
    STEADY_WINDOWS = 4,
    FEWEST_VISITS = 10,
    PAUSES = 0, // the candidate that is no line; the lines follow it
    MOST_CANDIDATES = SCOPE_LINES_MOST + 1,
};

static struct timed_thread thread;

static struct experimenter {
    const struct options *options;
    void (*finish)(const char *reason);
    const char *reason; // why it ends, once it does
    uint64_t started, random, samples_due;
    struct causal_results results;
    uint64_t weighed_at; // when the loads were last brought up to date
    size_t count;
    struct causal_candidate candidates[MOST_CANDIDATES];
    uint64_t weighed_ns[MOST_CANDIDATES];
    struct diagnostics diagnostics;
} run;

static uint64_t now(void) {
    return clock_ns(CLOCK_MONOTONIC);
}

// False once the run is over.
static bool rest(uint64_t time) {
    uint64_t deadline = run.options->causal_duration_ns ? run.started + run.options->causal_duration_ns : UINT64_MAX;
    uint64_t moment = now() + time;
    if (run.reason || !timed_thread_sleep_until(&thread, moment < deadline ? moment : deadline))
        return false;
    if (moment >= deadline)
        run.reason = COZ_ENDED_TIME_UP;
    return !run.reason;
}

// Loads are moving averages, so a line that has stopped running soon gets no more experiments.
static void weigh_candidates(void) {
    uint64_t moment = now();
    double passed = (double)(moment - run.weighed_at);
    double kept = exp(-passed / LOAD_MEMORY_NS);
    scope_lines_update();
    run.count = scope_lines_count() + 1;
    for (size_t i = 0; i < run.count; i++) {
        uint64_t total = i == PAUSES ? shorter_pauses_total_ns() : scope_lines_at(i - 1)->time_ns;
        double load = (double)(total - run.weighed_ns[i]) / passed;
        run.candidates[i].load = kept * run.candidates[i].load + (1 - kept) * load;
        run.weighed_ns[i] = total;
    }
    run.weighed_at = moment;
}

static void update_candidates(void) {
    cpu_sampler_sweep(false);
    io_waits_start();
    weigh_candidates();
    bool has_candidate = causal_plan_choose(run.candidates, run.count) < run.count;
    if (!diagnostics_check(&run.diagnostics, run.options, has_candidate))
        run.reason = COZ_ENDED_FAILED;
}

// Until the progress point is reached at a steady rate, the JIT is still changing the program.
static bool warm_up(void) {
    uint64_t before = progress_visits();
    uint64_t first_visit = 0;
    double last_visits = 0;
    for (int steady = 0; steady < STEADY_WINDOWS && (!first_visit || now() - first_visit < LONGEST_WARM_UP);) {
        if (!rest(WARM_UP_WINDOW))
            return false;
        update_candidates();
        double visits = (double)(progress_visits() - before);
        before += (uint64_t)visits;
        first_visit = first_visit || visits == 0 ? first_visit : now();
        steady = first_visit && fabs(visits - last_visits) <= STEADY_RATE * visits + 1 ? steady + 1 : 0;
        last_visits = visits;
    }
    return !run.reason;
}

static bool await_mark(struct progress_mark *mark, uint64_t deadline) {
    progress_ask_for_mark();
    for (uint64_t pause = POLL / 8; !progress_take_mark(mark); pause = POLL)
        if (now() > deadline || !rest(pause))
            return false;
    return true;
}

static void select_candidate(size_t candidate, unsigned percent) {
    shorter_pauses_select(candidate == PAUSES ? percent : 0);
    scope_lines_select(candidate == PAUSES ? SCOPE_LINES_NONE : candidate - 1, percent);
}

// False if the progress point was not reached twice in time.
static bool measure(struct progress_mark *first, struct progress_mark *last) {
    uint64_t deadline = now() + LONGEST_EXPERIMENT;
    if (!rest(SETTLING) || !await_mark(first, deadline) || !rest(SHORTEST_EXPERIMENT))
        return false;
    while (progress_visits() - first->visits < FEWEST_VISITS - 1 && now() < deadline - LONGEST_EXPERIMENT / 2)
        if (!rest(POLL))
            return false;
    return await_mark(last, deadline);
}

static uint64_t samples_of(size_t candidate) {
    scope_lines_update();
    return candidate == PAUSES ? 0 : scope_lines_at(candidate - 1)->samples;
}

static void run_experiment(size_t candidate, unsigned percent) {
    struct progress_mark first, last;
    uint64_t samples_before = samples_of(candidate);
    select_candidate(candidate, percent);
    bool measured = measure(&first, &last);
    select_candidate(candidate, 0);
    delays_forgive();
    if (!measured)
        return;
    const struct options *options = run.options;
    struct coz_experiment outcome = {
        .line = candidate == PAUSES ? CAUSAL_PAUSES : scope_lines_at(candidate - 1)->name,
        .point = *options->progress ? options->progress : options->operation.items[0],
        .percent = percent,
        .duration = last.time > first.time ? (uint64_t)(last.time - first.time) : 1,
        .samples = samples_of(candidate) - samples_before,
        .visits = last.visits - first.visits,
        .crowding = delayed_threads_crowding(scope_lines_take_waits()),
        .has_latency = !*options->progress,
        .arrivals = last.arrivals - first.arrivals,
        .latency = progress_latency_between(&first, &last),
    };
    run.candidates[candidate].curve =
        causal_results_add(&run.results, (struct causal_subject){outcome.line, outcome.point, false},
                           (struct causal_trial){percent / 100.0, (double)outcome.duration, (double)outcome.visits});
    if (!causal_log_experiment(&outcome) || !run.candidates[candidate].curve)
        run.reason = COZ_ENDED_FAILED;
}

// Each record repeats the counts of the whole run, so the gap between two of them doubles.
static void log_samples_if_due(void) {
    if (now() - run.started < run.samples_due)
        return;
    run.samples_due *= 2;
    causal_log_samples();
}

static void run_round(void) {
    size_t chosen = causal_plan_choose(run.candidates, run.count);
    if (chosen == run.count) {
        rest(WARM_UP_WINDOW);
        return;
    }
    unsigned percents[CAUSAL_ROUND];
    causal_plan_round(&run.candidates[chosen], &run.random, percents);
    for (size_t i = 0; i < CAUSAL_ROUND && thread.running && !run.reason; i++)
        run_experiment(chosen, percents[i]);
    log_samples_if_due();
}

static void *experiment(void *unused) {
    bool is_warm = warm_up();
    delayed_threads_crowding(scope_lines_take_waits());
    while (is_warm && thread.running && !run.reason) {
        run_round();
        update_candidates();
        if (!run.reason && causal_plan_is_clear(run.candidates, run.count))
            run.reason = COZ_ENDED_CLEAR;
    }
    causal_log_samples();
    if (run.reason)
        run.finish(run.reason);
    return unused;
}

bool experimenter_start(const struct options *options, void (*finish)(const char *reason)) {
    run = (struct experimenter){.options = options, .finish = finish, .samples_due = FIRST_SAMPLES_RECORD};
    run.started = run.weighed_at = now();
    run.random = run.started | 1;
    run.weighed_ns[PAUSES] = shorter_pauses_total_ns();
    run.diagnostics = diagnostics_begin();
    return timed_thread_start(&thread, "jtally-causal", experiment, NULL);
}

void experimenter_stop(void) {
    timed_thread_stop(&thread);
    delays_forgive();
    causal_results_free(&run.results);
}
