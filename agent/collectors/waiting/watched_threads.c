#include "agent/collectors/waiting/watched_threads.h"

#include "agent/clock/cpu_timer.h"
#include "agent/clock/scheduler.h"
#include "agent/collectors/waiting/running_samples.h"
#include "agent/collectors/waiting/thread_events.h"
#include "agent/jvm/hotspot.h"
#include "agent/jvm/walk/peek.h"
#include "agent/jvm/walk/vm_layout.h"
#include "runtime/base/clock.h"
#include "runtime/base/pages.h"
#include "runtime/base/units.h"
#include "runtime/waiting/seen_waits.h"

#include <stdlib.h>

#define RAREST_CLOCK_NS (2 * (int64_t)UNITS_SECOND)
#define LONG_WAIT_NS (900 * (int64_t)UNITS_MILLISECOND)
#define WORTH_A_STACK_NS ((int64_t)UNITS_MILLISECOND)

enum {
    BACK_OFF_PART = 8,       // a wait's clock is next read when it has lasted this part longer
    SMALL_PART = 10,         // of a thread's time, in CPU time or outside an endless wait
    LONG_HOLDER_ROUNDS = 16, // threads in long waits are asked this rarely whether they hold a lock
    PREFETCH_DISTANCE = 8,
};

// Where a thread left Java code.
struct anchor_words {
    uintptr_t sp, pc;
};

// All that a round reads of a thread that stays in its wait.
struct thread_glance {
    uintptr_t address; // 0 while the record is free
    struct anchor_words anchor;
    int64_t clock_due; // 0 unless the thread is in a wait that needs nothing done in each round
};

struct thread_watch {
    pid_t id;
    bool is_waiting, in_operation;
    struct thread_times *times;
    struct thread_account account;
    int64_t first_seen;
    struct wait_place place; // of its wait, or else where it was last seen
    // Of its wait
    int64_t since, charged_until;
    int64_t first_sample; // not charged yet, since a wait's length can decide whether it is idle
    const char *line;     // if it is for a lock
};

struct watched_threads {
    struct wait_tally *tally;
    struct method_numbers *methods;
    int32_t in_native, blocked; // states of a thread
    int64_t previous, now;      // the times of the last two rounds
    size_t rounds, count;
    struct running_sample scratch;
    struct thread_glance glances[JAVA_THREADS_MOST];
    struct thread_watch threads[JAVA_THREADS_MOST];
};

struct watched_threads *watched_threads_new(struct wait_tally *tally, struct method_numbers *methods) {
    struct watched_threads *watched = pages_reserve(sizeof *watched, PAGES_ANYWHERE);
    if (watched) {
        watched->tally = tally;
        watched->methods = methods;
        watched->in_native = hotspot_constant("_thread_in_native");
        watched->blocked = hotspot_constant("_thread_blocked");
        watched->now = (int64_t)clock_ns(CLOCK_MONOTONIC);
    }
    return watched;
}

void watched_threads_free(struct watched_threads *watched) {
    if (watched)
        munmap(watched, sizeof *watched);
}

static size_t number_of(const struct watched_threads *watched, const struct thread_watch *thread) {
    return (size_t)(thread - watched->threads);
}

static struct anchor_words read_anchor(uintptr_t address) {
    uintptr_t anchor = address + vm_layout.thread.anchor;
    return (struct anchor_words){peek_pointer(anchor + vm_layout.anchor.sp),
                                 peek_pointer(anchor + vm_layout.anchor.pc)};
}

static bool is_at(uintptr_t address, struct anchor_words anchor) {
    struct anchor_words now = read_anchor(address);
    return now.sp == anchor.sp && now.pc == anchor.pc;
}

// The kernel has measured this time, and samples have only placed it.
static void charge_queued(struct watched_threads *watched, struct thread_watch *thread, int64_t amount) {
    if (amount <= 0)
        return;
    struct wait_place place =
        thread->place.stack ? thread->place : wait_tally_unseen_place(watched->tally, thread->times);
    place.kind.cause = CAUSE_PROCESSOR;
    wait_tally_charge(watched->tally, thread->times, place,
                      (struct figure){(uint64_t)amount, (double)amount * (double)amount});
}

// Only the two ends of a wait are uncertain, however long it is.
static void charge_wait(struct watched_threads *watched, struct thread_watch *thread, int64_t until,
                        struct clock_reading step) {
    struct wait_kind *kind = &thread->place.kind;
    if (kind->idleness == IDLE_IF_LONG && until - thread->since >= LONG_WAIT_NS)
        kind->idleness = IDLE_ALWAYS;
    int64_t stretch = until > thread->charged_until ? until - thread->charged_until : 0;
    struct wait_shares shares = thread_account_stretch(&thread->account, stretch, step);
    wait_tally_charge(watched->tally, thread->times, thread->place,
                      (struct figure){(uint64_t)(thread->first_sample + shares.blocked),
                                      (double)thread->first_sample * (double)thread->first_sample});
    charge_queued(watched, thread, shares.queued);
    thread->charged_until += stretch;
    thread->first_sample = 0;
}

static struct clock_reading advance(struct thread_watch *thread, struct clock_reading clocks) {
    struct clock_reading step = thread_account_advance(&thread->account, clocks);
    thread->times->of[THREAD_ELAPSED] += (uint64_t)step.time;
    thread->times->of[THREAD_CPU] += (uint64_t)step.cpu;
    return step;
}

static void finish(struct watched_threads *watched, struct thread_watch *thread, struct clock_reading clocks) {
    struct clock_reading step = advance(thread, clocks);
    if (thread->is_waiting)
        charge_wait(watched, thread, watched->now, step);
    charge_queued(watched, thread, thread_account_take_queued(&thread->account));
    watched->glances[number_of(watched, thread)] = (struct thread_glance){0};
}

static struct clock_reading unchanged_clocks(const struct watched_threads *watched) {
    return (struct clock_reading){watched->now, -1, -1};
}

static void follow_starts_and_ends(struct watched_threads *watched) {
    size_t count;
    struct thread_event *events = thread_events_take(&count);
    for (const struct thread_event *event = events; event < events + count; event++) {
        struct thread_watch *thread = &watched->threads[event->number];
        struct thread_glance *glance = &watched->glances[event->number];
        bool is_same = glance->address && thread->id == event->id;
        if (is_same && event->address)
            continue;
        if (glance->address)
            finish(watched, thread, is_same ? event->clocks : unchanged_clocks(watched));
        if (!event->address)
            continue;
        glance->address = event->address;
        *thread = (struct thread_watch){.id = event->id,
                                        .times = wait_tally_thread(watched->tally, event->name),
                                        .account.last = event->clocks,
                                        .first_seen = event->clocks.time};
        watched->count = event->number < watched->count ? watched->count : (size_t)event->number + 1;
    }
    free(events);
}

static void take_running_samples(struct watched_threads *watched) {
    struct running_sample *running = &watched->scratch;
    while (running_samples_next(running)) {
        const struct java_thread *known = java_threads_find(running->thread);
        struct thread_watch *thread = known ? &watched->threads[known->number] : NULL;
        if (!thread || !watched->glances[known->number].address || thread->id != running->thread)
            continue;
        struct wait_place wait = thread->place;
        thread->place = wait_tally_place(watched->tally, thread->times, &running->sample);
        contended_locks_charge(watched->tally, running->held, thread->place);
        charge_queued(watched, thread, thread_account_take_queued(&thread->account));
        if (thread->is_waiting)
            thread->place = wait;
    }
}

// For each round that finds the thread in its wait.
static void stay(struct watched_threads *watched, struct thread_watch *thread) {
    size_t number = number_of(watched, thread);
    struct thread_glance *glance = &watched->glances[number];
    struct wait_kind kind = thread->place.kind;
    uint64_t period = (uint64_t)(watched->now - watched->previous);
    if (thread->in_operation)
        seen_waits_of((uint16_t)number)->of[kind.cause] += period;
    if (thread->line) {
        vm_lock lock = kind.cause == CAUSE_MONITOR ? vm_locks_pending_monitor(glance->address)
                       : kind.has_owner            ? vm_locks_park_blocker(glance->address)
                                                   : 0;
        contended_locks_add(watched->tally, lock, thread->line, period, (uint64_t)watched->now);
    }
    // Threads that began together are spread over the rounds.
    int64_t pause = (watched->now - thread->since) / BACK_OFF_PART;
    pause = pause < RAREST_CLOCK_NS ? pause : RAREST_CLOCK_NS;
    glance->clock_due =
        thread->in_operation || thread->line ? 0 : watched->now + pause - pause * (int64_t)(number % 64) / 128;
}

// False if the thread is not in a wait that has a stack, or moved during the walk.
static bool walk(struct watched_threads *watched, struct thread_watch *thread, struct wait_sample *sample) {
    struct thread_glance *glance = &watched->glances[number_of(watched, thread)];
    int32_t state = peek_int(glance->address + vm_layout.thread.state);
    glance->anchor = read_anchor(glance->address);
    if (state == vm_layout.thread.in_java)
        return false;
    bool is_runnable = scheduler_is_runnable(thread->id);
    if (is_runnable && state != watched->blocked)
        return false;
    sample->state = is_runnable                                 ? WAIT_STATE_RUNNABLE
                    : state == watched->in_native               ? WAIT_STATE_IN_NATIVE
                    : vm_locks_pending_monitor(glance->address) ? WAIT_STATE_MONITOR
                                                                : WAIT_STATE_IN_JVM;
    sample->in_operation = seen_waits_of((uint16_t)number_of(watched, thread))->in_operation;
    wait_sample_walk(sample, watched->methods, stack_walk_blocked, glance->address);
    if (cpu_timer_read_clock(thread->id) == thread->account.last.cpu)
        return true;
    // Very short waits would be missed if only those counted that outlast a walk.
    return !is_runnable && sample->end != STACK_FAILED && is_at(glance->address, glance->anchor) &&
           peek_int(glance->address + vm_layout.thread.state) == state;
}

static void sample_anew(struct watched_threads *watched, struct thread_watch *thread) {
    struct wait_sample *sample = &watched->scratch.sample;
    int64_t period = watched->now - watched->previous;
    if (!walk(watched, thread, sample))
        return;
    thread->place = wait_tally_place(watched->tally, thread->times, sample);
    if (sample->state == WAIT_STATE_RUNNABLE) {
        // It has been woken. The kernel will report this wait only when it is over.
        int64_t amount = thread->account.queued_owed >= 0 && thread->account.last.queued >= 0 ? period : 0;
        thread->account.queued_owed -= amount;
        charge_queued(watched, thread, amount);
        return;
    }
    struct wait_kind kind = thread->place.kind;
    bool is_for_lock = (kind.cause == CAUSE_MONITOR || kind.cause == CAUSE_LOCK) && kind.idleness != IDLE_ALWAYS;
    thread->is_waiting = true;
    thread->in_operation = sample->in_operation;
    thread->since = thread->charged_until = watched->now;
    thread->first_sample = thread_account_blocked_sample(&thread->account, period);
    thread->line = is_for_lock ? wait_tally_line(watched->tally, thread->place) : NULL;
    stay(watched, thread);
}

// A thread that hardly runs waits for a processor as it wakes. Any other loses it where it runs.
static void place_queued(struct watched_threads *watched, struct thread_watch *thread, struct clock_reading step,
                         bool has_waited) {
    struct seen_waits *seen = seen_waits_of((uint16_t)number_of(watched, thread));
    if (seen->in_operation)
        seen->of[CAUSE_PROCESSOR] += (uint64_t)step.queued;
    if (has_waited && step.cpu * SMALL_PART < step.time)
        charge_queued(watched, thread, thread_account_take_queued(&thread->account));
    else if (thread->account.queued_owed >= WORTH_A_STACK_NS)
        running_samples_want(number_of(watched, thread));
}

static void look(struct watched_threads *watched, size_t number) {
    struct thread_watch *thread = &watched->threads[number];
    struct thread_glance *glance = &watched->glances[number];
    struct anchor_words anchor = read_anchor(glance->address);
    int64_t cpu = cpu_timer_read_clock(thread->id);
    if (cpu < 0) {
        // Its own account of its end comes with the next round, unless that was lost.
        glance->clock_due = 0;
        return;
    }
    if (thread->is_waiting && cpu == thread->account.last.cpu) {
        glance->anchor = anchor;
        stay(watched, thread);
        return;
    }
    struct clock_reading step =
        advance(thread, (struct clock_reading){watched->now, cpu, scheduler_queued_ns(thread->id)});
    bool was_waiting = thread->is_waiting;
    if (was_waiting)
        charge_wait(watched, thread, watched->previous, step);
    thread->is_waiting = false;
    glance->clock_due = 0;
    sample_anew(watched, thread);
    place_queued(watched, thread, step, was_waiting || thread->is_waiting);
}

static void find_waiting_holders(struct watched_threads *watched) {
    bool asks_all = watched->rounds % LONG_HOLDER_ROUNDS == 0;
    for (size_t i = 0; i < watched->count && contended_locks_exist(); i++) {
        const struct thread_glance *glance = &watched->glances[i];
        if (!glance->address || (!asks_all && glance->clock_due - watched->now > LONG_WAIT_NS / BACK_OFF_PART) ||
            !watched->threads[i].is_waiting)
            continue;
        // One that has just been given the lock may still show the line where it waited for it.
        lock_set held = contended_locks_held(vm_locks_is_held_by, glance->address);
        if (held && cpu_timer_read_clock(watched->threads[i].id) == watched->threads[i].account.last.cpu)
            contended_locks_charge(watched->tally, held, watched->threads[i].place);
    }
}

void watched_threads_sample(struct watched_threads *watched) {
    take_running_samples(watched);
    follow_starts_and_ends(watched);
    watched->previous = watched->now;
    watched->now = (int64_t)clock_ns(CLOCK_MONOTONIC);
    watched->rounds++;
    for (size_t i = 0; i < watched->count; i++) {
        const struct thread_glance *glance = &watched->glances[i];
        if (i + PREFETCH_DISTANCE < watched->count)
            __builtin_prefetch((const void *)(glance[PREFETCH_DISTANCE].address + vm_layout.thread.anchor));
        if (glance->address && (watched->now >= glance->clock_due || !is_at(glance->address, glance->anchor)))
            look(watched, i);
    }
    find_waiting_holders(watched);
    contended_locks_settle(watched->tally, (uint64_t)watched->now, false);
}

void watched_threads_settle(struct watched_threads *watched) {
    take_running_samples(watched);
    follow_starts_and_ends(watched);
    for (size_t i = 0; i < watched->count; i++) {
        struct thread_watch *thread = &watched->threads[i];
        if (!watched->glances[i].address)
            continue;
        if (thread->is_waiting) {
            bool is_endless = (thread->since - thread->first_seen) * SMALL_PART <= watched->now - thread->first_seen;
            if (thread->place.kind.idleness != IDLE_NEVER && is_endless)
                thread->place.kind.idleness = IDLE_ALWAYS;
            charge_wait(watched, thread, watched->now, advance(thread, unchanged_clocks(watched)));
        }
        charge_queued(watched, thread, thread_account_take_queued(&thread->account));
    }
    contended_locks_settle(watched->tally, (uint64_t)watched->now, true);
}
