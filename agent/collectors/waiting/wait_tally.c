#include "agent/collectors/waiting/wait_tally.h"

#include "agent/frames/stack_names.h"
#include "runtime/base/tables.h"
#include "runtime/cpu/cpu_table.h"

#include <stdio.h>

#define OTHER_THREADS "<other threads>"

enum {
    MOST_THREAD_NAMES = 5000,
    WAITING_ROOM = STACK_STORE_ROOM / 2,
    SIDE_ROOM = STACK_STORE_ROOM / 10,
    RECENT_PLACES = 4096,
};

struct wait_tally {
    struct stack_store *waiting, *idle, *holding; // the first keeps the frames and names of all
    struct thread_times *threads, *other_threads;
    // Most samples repeat an earlier one, and then need no naming.
    struct recent_place {
        uint64_t hash;
        struct wait_place place;
    } recent[RECENT_PLACES];
    struct stack_names names;
};

static struct thread_times *add_thread(struct wait_tally *tally, const char *name) {
    size_t size = strlen(name) + 1;
    struct thread_times *thread = calloc(1, sizeof *thread + size);
    if (thread) {
        thread->name = memcpy(thread + 1, name, size);
        TABLE_ADD(tally->threads, thread->name, size - 1, thread);
    }
    return thread;
}

struct wait_tally *wait_tally_new(const struct options *options, struct method_numbers *methods) {
    struct wait_tally *tally = calloc(1, sizeof *tally);
    if (!tally)
        return NULL;
    bool by_library = options->app.count > 0;
    tally->waiting = stack_store_new(1, WAITING_ROOM, by_library);
    tally->idle = stack_store_new(1, SIDE_ROOM, by_library);
    tally->holding = stack_store_new(1, SIDE_ROOM, by_library);
    tally->other_threads = add_thread(tally, OTHER_THREADS);
    tally->names.options = options;
    tally->names.numbers = methods;
    tally->names.stacks = tally->waiting;
    if (tally->waiting && tally->idle && tally->holding && tally->other_threads)
        return tally;
    wait_tally_free(tally);
    return NULL;
}

void wait_tally_free(struct wait_tally *tally) {
    if (!tally)
        return;
    stack_store_free(tally->holding);
    stack_store_free(tally->idle);
    stack_store_free(tally->waiting);
    TABLE_FREE(tally->threads);
    free(tally);
}

struct thread_times *wait_tally_thread(struct wait_tally *tally, const char *name) {
    struct thread_times *thread;
    HASH_FIND_STR(tally->threads, name, thread);
    if (!thread && HASH_COUNT(tally->threads) < MOST_THREAD_NAMES)
        thread = add_thread(tally, name);
    return thread ? thread : tally->other_threads;
}

static const char *label_of(const struct wait_tally *tally, const struct thread_times *thread) {
    return tally->names.options->threads ? thread->name : NULL;
}

static struct wait_place store(struct wait_tally *tally, struct stack_trace trace, struct wait_kind kind) {
    bool is_idle = kind.idleness == IDLE_ALWAYS;
    trace.type = wait_cause_words[kind.cause].type;
    return (struct wait_place){stack_store_find(is_idle ? tally->idle : tally->waiting, trace), kind, is_idle};
}

static struct stack_trace named_trace(const struct wait_tally *tally, const char *label) {
    return (struct stack_trace){NULL, label, tally->names.frames, tally->names.depth};
}

static uint64_t mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * UINT64_C(0x9E3779B97F4A7C15);
    return hash ^ hash >> 32;
}

static uint64_t hash_of(const struct wait_sample *sample, const char *label) {
    uint64_t hash = mix(mix(1, (uintptr_t)label), sample->state << 16 | sample->end << 8 | sample->in_operation);
    for (size_t i = 0; i < sample->stack.depth; i++)
        hash = mix(hash, (uint64_t)sample->stack.frames[i].method << 16 | sample->stack.frames[i].line);
    return hash;
}

struct wait_place wait_tally_place(struct wait_tally *tally, const struct thread_times *thread,
                                   const struct wait_sample *sample) {
    const char *label = label_of(tally, thread);
    uint64_t hash = hash_of(sample, label);
    struct recent_place *recent = &tally->recent[hash % RECENT_PLACES];
    if (recent->hash == hash && recent->place.stack)
        return recent->place;
    struct stack_names *names = &tally->names;
    names->depth = 0;
    stack_names_push_captured(names, &sample->stack, sample->end);
    bool is_empty = names->depth == 0;
    if (is_empty)
        stack_names_push(names, CPU_JVM, FRAME_PROGRAM);
    struct wait_kind kind = wait_kind_of(names->frames, names->depth, sample->state);
    kind.idleness = is_empty ? IDLE_ALWAYS : sample->in_operation ? IDLE_NEVER : kind.idleness;
    *recent = (struct recent_place){hash, store(tally, named_trace(tally, label), kind)};
    return recent->place;
}

struct wait_place wait_tally_unseen_place(struct wait_tally *tally, const struct thread_times *thread) {
    tally->names.depth = 0;
    stack_names_push(&tally->names, CPU_NOT_SAMPLED, FRAME_PROGRAM);
    return store(tally, named_trace(tally, label_of(tally, thread)), (struct wait_kind){.cause = CAUSE_PROCESSOR});
}

void wait_tally_charge(struct wait_tally *tally, struct thread_times *thread, struct wait_place place,
                       struct figure time) {
    if (!time.value)
        return;
    bool is_idle = place.kind.idleness == IDLE_ALWAYS;
    struct stack_trace trace = stored_stack_trace(place.stack);
    if (is_idle != place.is_stored_as_idle || trace.type != wait_cause_words[place.kind.cause].type)
        place = store(tally, trace, place.kind);
    stored_stack_charge(place.stack, 0, time);
    thread->of[is_idle ? THREAD_IDLE : THREAD_WAITING] += time.value;
}

const char *wait_tally_line(struct wait_tally *tally, struct wait_place place) {
    struct stack_trace trace = stored_stack_trace(place.stack);
    char label[PACKAGES_LABEL_SIZE];
    struct row_key key = frames_row_key(trace.frames, trace.depth, tally->names.options->app.count ? label : NULL);
    struct place line = key.caller.method ? key.caller : key.site;
    char text[VM_METHOD_NAME_BYTES + 16];
    (void)snprintf(text, sizeof text, line.line ? "%s:%u" : "%s", line.method, line.line);
    return stack_store_name(tally->waiting, text);
}

void wait_tally_charge_holder(struct wait_tally *tally, const struct wait_place *holder, const char *line,
                              struct figure time) {
    tally->names.depth = 0;
    if (!holder)
        stack_names_push(&tally->names, WAITING_UNKNOWN_HOLDER, FRAME_PROGRAM);
    struct stack_trace trace = holder ? stored_stack_trace(holder->stack) : named_trace(tally, NULL);
    trace.type = line;
    stored_stack_charge(stack_store_find(tally->holding, trace), 0, time);
}

static struct measure_table *copy_stacks(const struct stack_store *stacks, struct measure measure,
                                         struct snapshot *into) {
    measure.unit = MEASURE_NANOSECONDS;
    measure.sampled = true;
    struct measure_table *table = snapshot_declare(into, measure.name, &measure, 1);
    return table && stack_store_copy(stacks, table, into) ? table : NULL;
}

static bool copy_threads(const struct wait_tally *tally, struct snapshot *into) {
    static const char *const titles[THREAD_TIMES] = {"Elapsed time of threads", "CPU time of threads",
                                                     "Waiting of threads", "Idle time of threads"};
    struct measure measures[THREAD_TIMES];
    for (size_t i = 0; i < THREAD_TIMES; i++)
        measures[i] = (struct measure){thread_time_measures[i], titles[i], .unit = MEASURE_NANOSECONDS,
                                       .sampled = i >= THREAD_WAITING};
    struct measure_table *table = snapshot_declare(into, THREAD_TIMES_TABLE, measures, THREAD_TIMES);
    for (const struct thread_times *thread = tally->threads; table && thread; thread = thread->hh.next) {
        struct figure figures[THREAD_TIMES];
        for (size_t i = 0; i < THREAD_TIMES; i++)
            figures[i] = (struct figure){thread->of[i], 0};
        struct table_key key = {.row = {.site.method = thread->name, .thread = label_of(tally, thread)}};
        if (thread->of[THREAD_ELAPSED] && !measure_table_add(table, &key, figures))
            return false;
    }
    return table != NULL;
}

struct measure_table *wait_tally_describe(const struct wait_tally *tally, struct snapshot *into) {
    struct measure_table *table =
        copy_stacks(tally->waiting, (struct measure){WAITING_TABLE, .title = "Waiting"}, into);
    bool whole = table &&
                 copy_stacks(tally->holding,
                             (struct measure){HOLDING_TABLE, .title = "Waiting caused by holding a lock"}, into) &&
                 copy_stacks(tally->idle, (struct measure){IDLE_TABLE, .title = "Idle time"}, into) &&
                 copy_threads(tally, into);
    return whole ? table : NULL;
}
