#include "runtime/operations/open_calls.h"

#include "runtime/base/tables.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    DEPTH_BITS = 24, // a ticket holds the run's number above the depth
    MOST_DEPTH = (1 << DEPTH_BITS) - 1,
    RUNS = 127,
    FIRST_CAPACITY = 4,
    SHELVES = 64,
};

struct open_call {
    struct call_sizes *sizes;
    uint64_t start;    // the thread's own total
    uint64_t enclosed; // a bit for each operation that may be open, from the outermost call to this one
    bool nested;
};

struct call_stack {
    int64_t virtual_thread; // while it is shelved
    uint64_t offset;        // turns the carrier's total into the thread's own
    uint32_t run, depth, capacity;
    UT_hash_handle hh;
    struct open_call calls[];
};

// Either may be NULL.
struct platform_thread {
    struct call_stack *running;
    struct call_stack *set_aside; // a carrier's own, while a virtual thread is on it
};

// Holds the stacks of virtual threads that are off their carriers. No other lock is taken under a shelf's.
static struct shelf {
    pthread_mutex_t lock;
    struct call_stack *stacks;
} shelves[SHELVES];

static pthread_key_t thread_key;
static _Atomic uint32_t current_run; // 0 between runs
static _Atomic uint64_t lost;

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
    stack->calls[stack->depth] = (struct open_call){
        .sizes = sizes,
        .start = total + stack->offset,
        .enclosed = bit | (stack->depth ? stack->calls[stack->depth - 1].enclosed : 0),
        .nested = is_open(stack, sizes, bit),
    };
    return run << DEPTH_BITS | ++stack->depth;
}

void open_calls_leave(uint32_t ticket, uint64_t total) {
    uint32_t run = ticket >> DEPTH_BITS, depth = ticket & MOST_DEPTH;
    const struct platform_thread *thread = depth && run && run == current_run ? pthread_getspecific(thread_key) : NULL;
    struct call_stack *stack = thread ? thread->running : NULL;
    while (stack && stack->run == run && stack->depth >= depth) {
        const struct open_call *call = &stack->calls[--stack->depth];
        uint64_t end = total + stack->offset;
        if (call->nested)
            call_sizes_add_nested(call->sizes);
        else if (end >= call->start)
            call_sizes_add(call->sizes, end - call->start);
        else
            lost++; // memory ran out as the thread asked for its table, and it has changed tables since
    }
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
    *thread = (struct platform_thread){.running = stack, .set_aside = thread->running};
}

void open_calls_unmount(int64_t virtual_thread, uint64_t total) {
    struct platform_thread *thread = current_run ? pthread_getspecific(thread_key) : NULL;
    if (!thread)
        return;
    struct call_stack *stack = thread->running;
    *thread = (struct platform_thread){.running = thread->set_aside};
    if (!stack || !stack->depth || stack->run != current_run) {
        free(stack);
        return;
    }
    uint32_t depth = stack->depth;
    stack->virtual_thread = virtual_thread;
    stack->offset += total;
    struct shelf *shelf = lock_shelf(virtual_thread);
    TABLE_ADD(shelf->stacks, &stack->virtual_thread, sizeof virtual_thread, stack);
    pthread_mutex_unlock(&shelf->lock);
    if (!stack)
        lost += depth;
}
