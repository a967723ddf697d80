#include "runtime/operations/open_calls.h"

#include "runtime/base/clock.h"
#include "runtime/base/tables.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    DEPTH_BITS = 24, // a ticket holds the run's number above the depth
    MOST_DEPTH = (1 << DEPTH_BITS) - 1,
    RUNS = 127,
    FIRST_CAPACITY = 4,
    SHELVES = 64,
    // To read a thread's CPU clock takes a system call. For this long afterwards, the thread is taken to be running.
    CPU_READING_LASTS_NS = 50000,
};

struct open_call {
    struct call_sizes *sizes;
    uint64_t start;    // the thread's own total
    uint64_t enclosed; // a bit for each operation that may be open, from the outermost call to this one
    bool nested;
    struct call_times *times;  // NULL unless it is timed
    struct call_clocks clocks; // the thread's own, at its start
};

struct call_stack {
    int64_t virtual_thread;           // while it is shelved
    uint64_t offset;                  // turns the carrier's total into the thread's own
    struct call_clocks clock_offsets; // and the same for its clocks
    uint32_t run, depth, capacity;
    UT_hash_handle hh;
    struct open_call calls[];
};

// Either stack may be NULL.
struct platform_thread {
    struct call_stack *running;
    struct call_stack *set_aside; // a carrier's own, while a virtual thread is on it
    uint64_t cpu, cpu_read_at;
};

// Holds the stacks of virtual threads that are off their carriers. No other lock is taken under a shelf's.
static struct shelf {
    pthread_mutex_t lock;
    struct call_stack *stacks;
} shelves[SHELVES];

static pthread_key_t thread_key;
static _Atomic uint32_t current_run; // 0 between runs
static _Atomic uint64_t lost;
static const struct call_timing *_Atomic timing;

static void end_thread(void *state) {
    struct platform_thread *thread = state;
    free(thread->running);
    free(thread->set_aside);
    free(thread);
}

bool open_calls_start(void) {
    static uint32_t latest_run;
    if (!latest_run && pthread_key_create(&thread_key, end_thread) != 0)
        return false;
    for (size_t i = 0; !latest_run && i < SHELVES; i++)
        pthread_mutex_init(&shelves[i].lock, NULL);
    lost = 0;
    current_run = latest_run = latest_run % RUNS + 1;
    return true;
}

void open_calls_stop(void) {
    if (!atomic_exchange(&current_run, 0))
        return;
    for (struct shelf *shelf = shelves; shelf < shelves + SHELVES; shelf++) {
        pthread_mutex_lock(&shelf->lock);
        TABLE_FREE(shelf->stacks);
        pthread_mutex_unlock(&shelf->lock);
    }
}

void open_calls_time(const struct call_timing *wanted) {
    timing = wanted;
}

uint64_t open_calls_lost(void) {
    return lost;
}

// NULL when memory runs out.
static struct platform_thread *this_thread(void) {
    struct platform_thread *thread = pthread_getspecific(thread_key);
    if (!thread && (thread = calloc(1, sizeof *thread)) && pthread_setspecific(thread_key, thread) != 0) {
        free(thread);
        return NULL;
    }
    return thread;
}

// Sums wrap around, so a direction of UINT64_MAX subtracts. Elapsed time is the same on every carrier.
static void add_clocks(struct call_clocks *sum, const struct call_clocks *more, uint64_t direction) {
    sum->cpu += direction * more->cpu;
    for (size_t i = 0; i < WAIT_CAUSES; i++)
        sum->seen[i] += direction * more->seen[i];
}

static struct seen_waits *seen_by_this_thread(void) {
    const struct call_timing *current = timing;
    return current ? current->seen_by_this_thread() : NULL;
}

static struct call_clocks carrier_clocks(struct platform_thread *thread) {
    struct call_clocks clocks = {.time = clock_ns(CLOCK_MONOTONIC)};
    if (clocks.time - thread->cpu_read_at > CPU_READING_LASTS_NS) {
        thread->cpu = clock_ns(CLOCK_THREAD_CPUTIME_ID);
        // The kernel often takes the processor away as that call returns.
        thread->cpu_read_at = clocks.time = clock_ns(CLOCK_MONOTONIC);
    }
    clocks.cpu = thread->cpu + (clocks.time - thread->cpu_read_at);
    const struct seen_waits *seen = seen_by_this_thread();
    for (size_t i = 0; seen && i < WAIT_CAUSES; i++)
        clocks.seen[i] = seen->of[i];
    return clocks;
}

static struct call_clocks own_clocks(struct platform_thread *thread) {
    struct call_clocks clocks = carrier_clocks(thread);
    add_clocks(&clocks, &thread->running->clock_offsets, 1);
    return clocks;
}

static void shift_clocks(struct platform_thread *thread, struct call_stack *stack, uint64_t direction) {
    if (timing != NULL) {
        struct call_clocks clocks = carrier_clocks(thread);
        add_clocks(&stack->clock_offsets, &clocks, direction);
    }
}

static void tell_sampler(const struct platform_thread *thread) {
    struct seen_waits *seen = seen_by_this_thread();
    if (seen)
        atomic_store_explicit(&seen->in_operation, thread->running && thread->running->depth, memory_order_relaxed);
}

static void add_time(struct platform_thread *thread, const struct open_call *call) {
    struct call_clocks spent = own_clocks(thread);
    spent.time -= call->clocks.time;
    add_clocks(&spent, &call->clocks, UINT64_MAX);
    // A reading that was carried forward can be ahead of a later one.
    spent.cpu = (int64_t)spent.cpu < 0 ? 0 : spent.cpu;
    call_times_add(call->times, &spent);
}

// The running stack, with room for one more call of this run. NULL when memory runs out.
static struct call_stack *make_room(struct platform_thread *thread, uint32_t run) {
    struct call_stack *stack = thread->running;
    if (stack && stack->run != run)
        *stack = (struct call_stack){.run = run, .capacity = stack->capacity};
    if (stack && stack->depth < stack->capacity)
        return stack;
    uint32_t capacity = stack ? 2 * stack->capacity : FIRST_CAPACITY;
    struct call_stack *grown =
        capacity > MOST_DEPTH ? NULL : realloc(stack, sizeof *stack + capacity * sizeof *stack->calls);
    if (!grown)
        return NULL;
    if (!stack)
        *grown = (struct call_stack){.run = run};
    grown->capacity = capacity;
    return thread->running = grown;
}

static bool is_open(const struct call_stack *stack, const struct call_sizes *sizes, uint64_t bit) {
    for (uint32_t i = stack->depth; i > 0 && (stack->calls[i - 1].enclosed & bit); i--)
        if (stack->calls[i - 1].sizes == sizes)
            return true;
    return false;
}

uint32_t open_calls_enter(struct call_sizes *sizes, uint32_t number, uint64_t total) {
    uint32_t run = current_run;
    if (!run)
        return 0;
    struct platform_thread *thread = this_thread();
    struct call_stack *stack = thread ? make_room(thread, run) : NULL;
    if (!stack) {
        lost++;
        return 0;
    }
    uint64_t bit = UINT64_C(1) << number % 64;
    struct open_call *call = &stack->calls[stack->depth];
    *call = (struct open_call){
        .sizes = sizes,
        .start = total + stack->offset,
        .enclosed = bit | (stack->depth ? stack->calls[stack->depth - 1].enclosed : 0),
        .nested = is_open(stack, sizes, bit),
    };
    const struct call_timing *current = timing;
    call->times = current && !call->nested ? current->times_of(number) : NULL;
    if (call->times)
        call->clocks = own_clocks(thread);
    stack->depth++;
    tell_sampler(thread);
    return run << DEPTH_BITS | stack->depth;
}

void open_calls_leave(uint32_t ticket, uint64_t total) {
    uint32_t run = ticket >> DEPTH_BITS, depth = ticket & MOST_DEPTH;
    struct platform_thread *thread = depth && run && run == current_run ? pthread_getspecific(thread_key) : NULL;
    struct call_stack *stack = thread ? thread->running : NULL;
    while (stack && stack->run == run && stack->depth >= depth) {
        const struct open_call *call = &stack->calls[--stack->depth];
        uint64_t end = total + stack->offset;
        if (call->times)
            add_time(thread, call);
        if (call->nested)
            call_sizes_add_nested(call->sizes);
        else if (end >= call->start)
            call_sizes_add(call->sizes, end - call->start);
        else
            lost++; // memory ran out as the thread asked for its table, and it has changed tables since
    }
    if (stack)
        tell_sampler(thread);
}

static struct shelf *lock_shelf(int64_t virtual_thread) {
    struct shelf *shelf = &shelves[(uint64_t)virtual_thread % SHELVES];
    pthread_mutex_lock(&shelf->lock);
    return shelf;
}

void open_calls_mount(int64_t virtual_thread, uint64_t total) {
    struct platform_thread *thread = current_run ? this_thread() : NULL;
    if (!thread)
        return;
    struct call_stack *stack;
    struct shelf *shelf = lock_shelf(virtual_thread);
    HASH_FIND(hh, shelf->stacks, &virtual_thread, sizeof virtual_thread, stack);
    if (stack) {
        HASH_DEL(shelf->stacks, stack);
        stack->offset -= total;
    }
    pthread_mutex_unlock(&shelf->lock);
    free(thread->set_aside);
    thread->set_aside = thread->running;
    thread->running = stack;
    if (stack) {
        shift_clocks(thread, stack, UINT64_MAX);
        tell_sampler(thread);
    }
}

void open_calls_unmount(int64_t virtual_thread, uint64_t total) {
    struct platform_thread *thread = current_run ? pthread_getspecific(thread_key) : NULL;
    if (!thread)
        return;
    struct call_stack *stack = thread->running;
    thread->running = thread->set_aside;
    thread->set_aside = NULL;
    if (!stack || !stack->depth || stack->run != current_run) {
        free(stack);
        return;
    }
    uint32_t depth = stack->depth;
    stack->virtual_thread = virtual_thread;
    stack->offset += total;
    shift_clocks(thread, stack, 1);
    tell_sampler(thread);
    struct shelf *shelf = lock_shelf(virtual_thread);
    TABLE_ADD(shelf->stacks, &stack->virtual_thread, sizeof virtual_thread, stack);
    pthread_mutex_unlock(&shelf->lock);
    if (!stack)
        lost += depth;
}

// Adds `time` to what the thread has been seen to wait for. False if it is in no call, or has a carrier.
static bool add_to_unmounted(int64_t virtual_thread, enum wait_cause cause, uint64_t time) {
    if (!current_run)
        return false;
    struct call_stack *stack;
    struct shelf *shelf = lock_shelf(virtual_thread);
    HASH_FIND(hh, shelf->stacks, &virtual_thread, sizeof virtual_thread, stack);
    if (stack)
        stack->clock_offsets.seen[cause] += time;
    pthread_mutex_unlock(&shelf->lock);
    return stack != NULL;
}

bool open_calls_is_unmounted_within(int64_t virtual_thread) {
    return add_to_unmounted(virtual_thread, CAUSE_CONDITION, 0);
}

void open_calls_see_unmounted(int64_t virtual_thread, enum wait_cause cause, uint64_t time) {
    add_to_unmounted(virtual_thread, cause, time);
}
