// Slides a window along the run by half its length, and finds the one in which one method used most CPU time.
//
// The score is the method's share of the window's samples, times those samples over the most that the window could
// hold, which is with every processor busy in Java threads. So a method that keeps the whole machine busy scores 100.
#include "tools/findings/hot_method.h"

#include "runtime/base/tables.h"
#include "runtime/base/units.h"
#include "runtime/cpu/cpu_table.h"
#include "runtime/model/measured.h"
#include "tools/base/cli.h"
#include "tools/findings/base/words.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define DEFAULT_WINDOW (30 * UNITS_SECOND)

enum {
    // With fewer, a share of one half could be off by more than 14 points.
    FEWEST_SAMPLES = 50,
    // With fewer, a method may lead by chance.
    FEWEST_OWN_SAMPLES = 10,
    MOST_WINDOWS = 2000,
};

enum hot_figure {
    FIGURE_SCORE,
    FIGURE_CPU,
    FIGURE_SAMPLES,
    FIGURE_WINDOW_SAMPLES,
};

// One stack's samples in one slice of the run.
struct timed_stack {
    uint64_t start, end; // since the first slice began
    double time, samples;
    const struct place *frames; // from the one that is blamed; NULL if none is
    size_t depth;
};

struct sampled_run {
    struct timed_stack *stacks; // those of one method together, and within them those of one stack
    size_t count;
    uint64_t duration, processors;
    double time, samples, unblamed_time;
};

struct window_leader {
    uint64_t start, end;
    double all_time, all_samples;
    double time, samples;
    const struct timed_stack *commonest;
};

static bool is_method(const char *name) {
    return name[0] != '<';
}

// Stubs and native code belong to the method that called them. jtally's own work belongs to no method.
static void blame(struct timed_stack *stack, const struct table_key *key, const struct pattern *exclude) {
    for (size_t i = 0; i < key->depth && strcmp(key->frames[i].method, CPU_AGENT) != 0; i++) {
        if (is_method(key->frames[i].method) && !(exclude && pattern_search(exclude, key->frames[i].method))) {
            stack->frames = key->frames + i;
            stack->depth = key->depth - i;
            return;
        }
    }
}

static const char *method_of(const struct timed_stack *stack) {
    return stack->frames ? stack->frames->method : NULL;
}

static int compare_frames(const struct timed_stack *a, const struct timed_stack *b) {
    return row_key_compare_stacks(a->frames, a->depth, b->frames, b->depth);
}

static int by_method_and_stack(const void *a, const void *b) {
    int order = row_key_compare_names(method_of(a), method_of(b));
    return order ? order : compare_frames(a, b);
}

static uint64_t since(uint64_t origin_us, uint64_t moment_us) {
    uint64_t most_us = UINT64_MAX / 4 / UNITS_MICROSECOND;
    return (moment_us - origin_us < most_us ? moment_us - origin_us : most_us) * UNITS_MICROSECOND;
}

static struct sampled_run read_run(const struct measure_table *table, const struct pattern *exclude) {
    int time = measure_table_index(table, CPU_TIME);
    int samples = measure_table_index(table, CPU_SAMPLES);
    const struct table_fact *processors = measure_table_fact(table, CPU_FACT_PROCESSORS);
    struct sampled_run run = {.processors = processors && processors->value ? processors->value : 1};
    run.stacks = calloc(HASH_COUNT(table->points) + 1, sizeof *run.stacks);
    cli_need_memory(run.stacks != NULL);
    uint64_t origin_us = UINT64_MAX;
    for (const struct table_row *point = table->points; point; point = point->hh.next)
        origin_us = point->key.start_us < origin_us ? point->key.start_us : origin_us;
    for (const struct table_row *point = table->points; point && time >= 0 && samples >= 0; point = point->hh.next) {
        if (point->key.end_us <= point->key.start_us)
            continue;
        struct timed_stack stack = {since(origin_us, point->key.start_us), since(origin_us, point->key.end_us),
                                    (double)point->figures[time].value,
                                    .samples = (double)point->figures[samples].value};
        run.duration = stack.end > run.duration ? stack.end : run.duration;
        if (stack.samples == 0 || stack.end == stack.start)
            continue;
        blame(&stack, &point->key, exclude);
        run.time += stack.time;
        run.samples += stack.samples;
        run.unblamed_time += stack.frames ? 0 : stack.time;
        run.stacks[run.count++] = stack;
    }
    qsort(run.stacks, run.count, sizeof *run.stacks, by_method_and_stack);
    return run;
}

// A slice's samples are taken to be spread evenly over it.
static double part_within(const struct timed_stack *stack, uint64_t start, uint64_t end) {
    uint64_t from = stack->start > start ? stack->start : start;
    uint64_t to = stack->end < end ? stack->end : end;
    return to > from ? (double)(to - from) / (double)(stack->end - stack->start) : 0;
}

static struct window_leader weigh_window(const struct sampled_run *run, uint64_t start, uint64_t end) {
    struct window_leader best = {.start = start, .end = end};
    double method_time = 0, method_samples = 0, stack_time = 0, commonest_time = 0;
    const struct timed_stack *commonest = NULL;
    for (const struct timed_stack *stack = run->stacks; stack < run->stacks + run->count; stack++) {
        if (stack > run->stacks && method_of(stack) != method_of(stack - 1))
            method_time = method_samples = commonest_time = 0;
        if (stack > run->stacks && compare_frames(stack, stack - 1) != 0)
            stack_time = 0;
        double part = part_within(stack, start, end);
        best.all_time += part * stack->time;
        best.all_samples += part * stack->samples;
        method_time += part * stack->time;
        method_samples += part * stack->samples;
        stack_time += part * stack->time;
        if (stack_time > commonest_time) {
            commonest_time = stack_time;
            commonest = stack;
        }
        if (stack->frames && method_time > best.time) {
            best.time = method_time;
            best.samples = method_samples;
            best.commonest = commonest;
        }
    }
    return best;
}

// The leader of the best window that has enough samples. It has no stack if there is none.
static struct window_leader slide(const struct sampled_run *run, uint64_t window) {
    uint64_t step = window / 2 > run->duration / MOST_WINDOWS ? window / 2 : run->duration / MOST_WINDOWS + 1;
    struct window_leader best = {0};
    for (uint64_t start = 0, end = 0; end < run->duration; start += step) {
        end = start + window < run->duration ? start + window : run->duration;
        struct window_leader leader = weigh_window(run, end - window, end);
        if (leader.all_samples >= FEWEST_SAMPLES && leader.samples >= FEWEST_OWN_SAMPLES && leader.time > best.time)
            best = leader;
    }
    return best;
}

static void say_hot_method(FILE *out, const struct findings *findings, const struct finding *finding) {
    (void)findings;
    double samples = (double)finding->figures[FIGURE_WINDOW_SAMPLES].value;
    double busy = (double)finding->figures[FIGURE_CPU].value / finding->share / (double)(finding->end - finding->start);
    fprintf(out, "Score %u of 100: %.1f%% of %s samples, give or take %.1f points, from %s to %s. ", finding->score,
            100 * finding->share, spell_number((uint64_t)samples).text,
            100 * MEASURE_DEVIATIONS * sqrt(finding->share * (1 - finding->share) / samples),
            words_moment(finding->start, finding).text, words_moment(finding->end, finding).text);
    fprintf(out, "In that time, the Java threads kept %.2f processors busy.", busy);
}

static struct spelt cpu_time_of(const struct finding *finding) {
    return words_duration(finding->figures[FIGURE_CPU].value);
}

static const struct finding_kind hot_method_kind = {
    .name = "hot-method", .title = "Hot method", .say = say_hot_method, .amount = cpu_time_of, .timed = true};

static uint64_t whole(double value) {
    return value < (double)INT64_MAX ? (uint64_t)llround(value) : INT64_MAX;
}

static void add_finding(struct findings *findings, const struct sampled_run *run, struct window_leader leader) {
    double most_time = (double)(leader.end - leader.start) * (double)run->processors;
    double share = fmin(1, leader.time / leader.all_time);
    unsigned score = (unsigned)lround(100 * share * fmin(1, leader.all_time / most_time));
    finding_add(findings, (struct finding){
                              .kind = &hot_method_kind,
                              .location = *leader.commonest->frames,
                              .share = share,
                              .figures = {[FIGURE_SCORE] = {"score", score},
                                          [FIGURE_CPU] = {"cpu_ns", whole(leader.time)},
                                          [FIGURE_SAMPLES] = {"samples", whole(leader.samples)},
                                          [FIGURE_WINDOW_SAMPLES] = {"window_samples", whole(leader.all_samples)}},
                              .stack = leader.commonest->frames,
                              .depth = leader.commonest->depth,
                              .start = leader.start,
                              .end = leader.end,
                              .score = score,
                          });
}

static void write_heading(struct findings *findings, const struct sampled_run *run, bool has_exclusions) {
    FILE *out = fmemopen(findings->heading, sizeof findings->heading, "w");
    cli_need_memory(out != NULL);
    fprintf(out, "%s samples stand for %s of CPU time in %s, on %" PRIu64 " processors, seen through a window of %s.",
            spell_number(whole(run->samples)).text, words_duration(whole(run->time)).text,
            words_duration(run->duration).text, run->processors, words_duration(findings->window).text);
    if (has_exclusions && run->unblamed_time > 0)
        fprintf(out, " With --exclude, %s has no method to blame.", words_duration(whole(run->unblamed_time)).text);
    if (findings->count == 0 && (run->unblamed_time < run->time || run->samples < FEWEST_SAMPLES))
        fprintf(out,
                " There are too few samples to name a hot method: a window needs %d, and its top method %d. Record for "
                "longer, widen "
                "--window, or use a shorter period, such as cpu=1ms.",
                FEWEST_SAMPLES, FEWEST_OWN_SAMPLES);
    fclose(out);
}

void hot_method_find(struct findings *findings, uint64_t window, const struct pattern *exclude) {
    struct sampled_run run = read_run(measured_find(findings->snapshot, CPU_TIME).table, exclude);
    uint64_t usual = run.duration >= 2 * DEFAULT_WINDOW ? DEFAULT_WINDOW : (run.duration + 3) / 4;
    findings->window = window == 0 ? usual : window < run.duration ? window : run.duration;
    struct window_leader leader = slide(&run, findings->window);
    if (!leader.commonest && window == 0)
        leader = slide(&run, findings->window = run.duration);
    if (leader.commonest)
        add_finding(findings, &run, leader);
    write_heading(findings, &run, exclude != NULL);
    free(run.stacks);
}
