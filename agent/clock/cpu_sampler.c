#include "agent/clock/cpu_sampler.h"

#include "agent/base/context.h"
#include "agent/clock/resource_budget.h"
#include "agent/clock/safe_timer.h"
#include "agent/clock/sample_signal.h"
#include "agent/jvm/java_threads.h"
#include "agent/jvm/walk/stack_walk.h"
#include "runtime/base/clock.h"
#include "runtime/base/interned.h"
#include "runtime/base/pages.h"
#include "runtime/base/units.h"

#include <dirent.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <uthash.h>

// Beyond this much, and two periods, a thread's samples are not late but missing.
#define PATIENCE_NS ((int64_t)(250 * UNITS_MILLISECOND))
// About what a Java thread uses after its last event.
#define THREAD_END_NS ((int64_t)(100 * UNITS_MICROSECOND))

enum {
    MOST_THREADS = 1 << 16,
    MOST_DESCRIPTORS = 1 << 20,
    MOST_REMAINDERS = 256,
    MOST_SUBSCRIBERS = 4,
    MOST_NAMES = 8192,
    PATIENCE_PERIODS = 64, // for a counter
};

struct sampled_thread {
    struct thread_identity identity;
    _Atomic pid_t sampled_id; // its id while it has alarms, and otherwise 0
    // Set by whoever works on the alarms. The handler never waits for it: it leaves its sample to the next signal.
    atomic_flag in_use;
    struct alarms alarms;
    int64_t first_clock, last_clock;
    bool was_born_masked; // a later look from outside could catch it in a wait that lets signals in
    struct sampled_thread *next_free;
    UT_hash_handle hh;
};

// A late signal may name any record, so records are never given back to the system while the handler can run.
struct thread_store {
    struct sampled_thread records[MOST_THREADS];
    _Atomic uint16_t by_descriptor[MOST_DESCRIPTORS];
};

// The lock guards all of this but what the handler reads, which does not change during a run.
static pthread_mutex_t threads_lock = PTHREAD_MUTEX_INITIALIZER;
static struct thread_registry {
    struct thread_store *store;
    struct alarm_plan plan;
    bool with_names, for_report;
    struct interned *names;
    size_t name_count;
    struct sampled_thread *by_id, *free_records;
    size_t records_used;
    struct resource_budget budget;
    struct alarm_remainder remainders[MOST_REMAINDERS]; // of ended threads, for those that start next
    size_t remainder_count;
    uint64_t random;
    int64_t process_start_ns;
    int64_t ends_to_excuse;      // Java threads whose last moments no clock has shown yet
    struct thread_totals totals; // `of` holds only what is no longer in a record
} registry;
static _Atomic int64_t sampling_ns;

static struct subscription {
    const struct sampler_subscriber *_Atomic subscriber;
    int64_t period_ns;
    _Atomic int64_t skipped_ns; // of all threads, so that nothing is left over when one ends
} subscriptions[MOST_SUBSCRIBERS];

static pid_t own_id(void) {
    return (pid_t)syscall(SYS_gettid);
}

struct ringing {
    const struct thread_identity *thread;
    const void *context;
};

static void pass_on(void *state, struct alarm_sample sample) {
    const struct ringing *ringing = state;
    for (struct subscription *to = subscriptions; to < subscriptions + MOST_SUBSCRIBERS; to++) {
        const struct sampler_subscriber *subscriber = to->subscriber;
        struct alarm_sample passed = sample;
        if (subscriber && sample.quantity == QUANTITY_TIME && to->period_ns > registry.plan.period_ns)
            passed.amount = atomic_fetch_add(&to->skipped_ns, sample.amount) + sample.amount < to->period_ns
                                ? 0
                                : atomic_exchange(&to->skipped_ns, 0);
        if (subscriber && passed.amount)
            subscriber->sample(ringing->thread, passed, ringing->context);
    }
}

static void tell_unsampled(const struct thread_identity *thread, enum unsampled_reason reason, size_t quantity,
                           int64_t amount) {
    for (struct subscription *to = subscriptions; to < subscriptions + MOST_SUBSCRIBERS; to++) {
        const struct sampler_subscriber *subscriber = to->subscriber;
        if (subscriber && subscriber->unsampled)
            subscriber->unsampled(thread, reason, quantity, amount);
    }
}

static void on_alarm(const siginfo_t *info, void *context) {
    size_t number = MOST_THREADS;
    if (info->si_code == SI_TIMER)
        number = (size_t)info->si_value.sival_int;
    else if (info->si_code > 0 && (size_t)info->si_fd < MOST_DESCRIPTORS)
        number = registry.store->by_descriptor[info->si_fd];
    struct sampled_thread *thread = number < MOST_THREADS ? &registry.store->records[number] : NULL;
    if (!thread || thread->sampled_id != own_id() || atomic_flag_test_and_set(&thread->in_use))
        return;
    sampling_ns +=
        alarms_ring(&thread->alarms, &registry.plan, info, pass_on, &(struct ringing){&thread->identity, context});
    atomic_flag_clear(&thread->in_use);
}

static size_t quantities(void) {
    return QUANTITY_FIRST_COUNTER + registry.plan.counters.count;
}

static void note_descriptor(const struct sampled_thread *thread, int descriptor) {
    if (descriptor >= 0 && descriptor < MOST_DESCRIPTORS)
        registry.store->by_descriptor[descriptor] = (uint16_t)(thread - registry.store->records);
}

static void add_counts(const struct sampled_thread *thread, struct thread_totals *totals) {
    for (size_t i = 0; i < registry.plan.counters.count; i++) {
        struct perf_reading reading = alarms_read_counter(&thread->alarms, i);
        totals->of[QUANTITY_FIRST_COUNTER + i] += (int64_t)reading.count;
        totals->took_turns |= reading.running_ns < reading.enabled_ns;
    }
}

static void close_alarms(struct sampled_thread *thread) {
    thread->sampled_id = 0;
    add_counts(thread, &registry.totals);
    resource_budget_return(&registry.budget, &thread->alarms, &registry.plan);
    alarms_close(&thread->alarms, &registry.plan);
}

// From then on, its clock is only read.
static void silence(struct sampled_thread *thread, bool with_counters) {
    alarms_open_silent(&thread->alarms, &registry.plan, thread->identity.id, thread->last_clock,
                       with_counters && registry.plan.counters.count &&
                           resource_budget_offer(&registry.budget, &registry.plan).perf_events);
    resource_budget_take(&registry.budget, &thread->alarms, &registry.plan);
}

static void forget(struct sampled_thread *thread) {
    close_alarms(thread);
    registry.totals.of[QUANTITY_TIME] += thread->last_clock - thread->first_clock;
    HASH_DEL(registry.by_id, thread);
    thread->next_free = registry.free_records;
    registry.free_records = thread;
}

static struct sampled_thread *find(pid_t id) {
    struct sampled_thread *thread = NULL;
    HASH_FIND(hh, registry.by_id, &id, sizeof id, thread);
    return thread;
}

// The thread's time counts from `since` on its clock. NULL if there is no room.
static struct sampled_thread *follow(pid_t id, int64_t since, bool with_counters) {
    struct sampled_thread *thread = registry.free_records;
    if (thread)
        registry.free_records = thread->next_free;
    else if (registry.records_used < MOST_THREADS)
        thread = &registry.store->records[registry.records_used++];
    else
        return NULL;
    thread->identity = (struct thread_identity){.id = id};
    thread->first_clock = thread->last_clock = since;
    thread->was_born_masked = false;
    HASH_ADD(hh, registry.by_id, identity.id, sizeof id, thread);
    if (!thread->hh.tbl)
        return NULL;
    silence(thread, with_counters);
    return thread;
}

static void write_off(struct sampled_thread *thread, enum unsampled_reason reason, struct alarm_remainder part) {
    for (size_t quantity = 0; quantity < quantities(); quantity++) {
        if (part.of[quantity] > 0)
            tell_unsampled(&thread->identity, reason, quantity, part.of[quantity]);
        else
            part.of[quantity] = 0;
    }
    if (part.in_kernel > 0)
        tell_unsampled(&thread->identity, UNSAMPLED_IN_KERNEL, QUANTITY_TIME, part.in_kernel);
    alarms_write_off(&thread->alarms, &registry.plan, &part);
}

static struct alarm_remainder remainder_of(const struct sampled_thread *thread) {
    return alarms_remainder(&thread->alarms, &registry.plan, thread->last_clock);
}

// True if time was overdue.
static bool write_off_overdue(struct sampled_thread *thread) {
    struct alarm_remainder part = remainder_of(thread);
    int64_t patience = PATIENCE_NS + 2 * registry.plan.period_ns;
    if (part.of[QUANTITY_TIME] < patience)
        part.of[QUANTITY_TIME] = 0;
    bool may_get_stack = registry.plan.timer_kind == CPU_TIMER_ALL_TIME;
    if (may_get_stack && !registry.for_report && part.in_kernel < patience)
        part.in_kernel = 0;
    for (size_t quantity = QUANTITY_FIRST_COUNTER; quantity < quantities(); quantity++)
        if (part.of[quantity] / PATIENCE_PERIODS < alarms_period(&registry.plan, quantity))
            part.of[quantity] = 0;
    write_off(thread, UNSAMPLED_NO_SIGNAL, part);
    return part.of[QUANTITY_TIME] > 0 || (may_get_stack && part.in_kernel >= patience);
}

static void give_alarms(struct sampled_thread *thread, struct alarm_remainder carried) {
    struct alarms *alarms = &thread->alarms;
    const struct alarm_plan *plan = &registry.plan;
    close_alarms(thread);
    struct alarm_allowance allowance = resource_budget_offer(&registry.budget, plan);
    alarms_open(alarms, plan, thread->identity.id, (int)(thread - registry.store->records), allowance, &carried,
                thread->last_clock);
    resource_budget_take(&registry.budget, alarms, plan);
    note_descriptor(thread, alarms->perf_clock);
    for (size_t i = 0; i < plan->counters.count; i++) {
        note_descriptor(thread, alarms->counters[i].descriptor);
        registry.totals.without_counters +=
            alarms->counters[i].descriptor < 0 && alarms->counters[i].kernel_descriptor < 0;
    }
    registry.totals.with_perf += alarms->perf_clock >= 0;
    registry.totals.with_timer += alarms->perf_clock < 0 && alarms->timer >= 0;
    registry.totals.with_nothing += alarms->perf_clock < 0 && alarms->timer < 0;
    atomic_flag_test_and_set(&thread->in_use);
    thread->sampled_id = thread->identity.id;
    alarms_start(alarms, plan);
    atomic_flag_clear(&thread->in_use);
}

// A signal would wait for a thread that blocks it, and end the ppoll or the sigwait that lets it in.
static bool can_take_signal(const struct sampled_thread *thread) {
    return registry.plan.signal && thread->identity.vm_thread && !thread->was_born_masked &&
           !sample_signal_is_blocked(thread->identity.id);
}

static void begin_sampling(struct sampled_thread *thread) {
    if (can_take_signal(thread))
        give_alarms(thread, registry.remainder_count ? registry.remainders[--registry.remainder_count]
                                                     : alarms_random_remainder(&registry.plan, &registry.random));
}

static void write_off_all(struct sampled_thread *thread) {
    write_off(thread, thread->identity.vm_thread ? UNSAMPLED_NO_SIGNAL : UNSAMPLED_NOT_JAVA, remainder_of(thread));
}

// For alarms that use an old period, or a signal or descriptors that are no longer ours to use.
static void replace_alarms(struct sampled_thread *thread) {
    if (thread->sampled_id && can_take_signal(thread)) {
        give_alarms(thread, remainder_of(thread));
    } else {
        write_off_all(thread);
        close_alarms(thread);
        silence(thread, true);
    }
}

static void read_thread(struct sampled_thread *thread) {
    int64_t now = cpu_timer_read_clock(thread->identity.id);
    // A clock that has gone back belongs to a new thread with the same id.
    if (now < thread->last_clock) {
        forget(thread);
        return;
    }
    bool has_run = now > thread->last_clock;
    thread->last_clock = now;
    if (has_run && !thread->sampled_id) {
        write_off_all(thread);
        begin_sampling(thread);
    }
    bool is_stale = (thread->sampled_id && (thread->alarms.signal != registry.plan.signal ||
                                            thread->alarms.pacer.period != registry.plan.period_ns)) ||
                    (registry.budget.is_short && alarms_descriptors(&thread->alarms, &registry.plan));
    if (!(is_stale || ((has_run || registry.for_report) && thread->sampled_id)) ||
        atomic_flag_test_and_set(&thread->in_use))
        return;
    if (is_stale || (write_off_overdue(thread) && !can_take_signal(thread)))
        replace_alarms(thread);
    atomic_flag_clear(&thread->in_use);
}

static void find_new_threads(bool from_birth) {
    DIR *tasks = opendir("/proc/self/task");
    for (const struct dirent *entry; tasks && (entry = readdir(tasks));) {
        pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);
        int64_t now = id > 0 && !find(id) ? cpu_timer_read_clock(id) : -1;
        if (now >= 0)
            follow(id, from_birth ? 0 : now, true);
    }
    if (tasks)
        closedir(tasks);
}

// The process's clock holds the time of every thread that has ever run. It was read before the threads' own.
static void account_for_unseen(int64_t process_ns) {
    int64_t unseen = process_ns - registry.process_start_ns - registry.totals.of[QUANTITY_TIME];
    for (const struct sampled_thread *thread = registry.by_id; thread; thread = thread->hh.next)
        unseen -= thread->last_clock - thread->first_clock;
    if (unseen <= 0)
        return;
    int64_t ends = unseen < registry.ends_to_excuse * THREAD_END_NS ? unseen : registry.ends_to_excuse * THREAD_END_NS;
    registry.ends_to_excuse = 0;
    registry.totals.of[QUANTITY_TIME] += unseen;
    if (ends)
        tell_unsampled(&(struct thread_identity){0}, UNSAMPLED_STARTING, QUANTITY_TIME, ends);
    if (unseen > ends)
        tell_unsampled(&(struct thread_identity){0}, UNSAMPLED_UNSEEN, QUANTITY_TIME, unseen - ends);
}

void cpu_sampler_sweep(bool for_report) {
    pthread_mutex_lock(&threads_lock);
    if (registry.store) {
        registry.for_report = for_report;
        // Whoever has taken the signal has not asked for ours.
        if (registry.plan.signal && !sample_signal_is_ours())
            registry.totals.lost_signal = !(registry.plan.signal = sample_signal_open(on_alarm));
        registry.totals.gave_back_descriptors |= resource_budget_check(&registry.budget);
        int64_t process_ns = (int64_t)clock_ns(CLOCK_PROCESS_CPUTIME_ID);
        find_new_threads(true);
        for (struct sampled_thread *thread = registry.by_id, *next = NULL; thread; thread = next) {
            next = thread->hh.next;
            read_thread(thread);
        }
        registry.for_report = false;
        account_for_unseen(process_ns);
        for (size_t i = 0; for_report && i < registry.remainder_count; i++) {
            if (registry.remainders[i].in_kernel > 0)
                tell_unsampled(&(struct thread_identity){0}, UNSAMPLED_IN_KERNEL, QUANTITY_TIME,
                               registry.remainders[i].in_kernel);
            registry.remainders[i].in_kernel = 0;
        }
    }
    pthread_mutex_unlock(&threads_lock);
}

static void add(struct thread_identity identity, bool is_new) {
    int64_t now = cpu_timer_read_clock(identity.id);
    struct sampled_thread *thread = find(identity.id);
    if (thread && now < thread->last_clock) {
        forget(thread);
        thread = NULL;
    }
    if (now < 0 || (thread && thread->sampled_id) || (!thread && !(thread = follow(identity.id, 0, false))))
        return;
    thread->identity = identity;
    thread->was_born_masked = is_new && sample_signal_is_blocked(identity.id);
    thread->last_clock = now;
    write_off(thread, is_new ? UNSAMPLED_STARTING : UNSAMPLED_NO_SIGNAL, remainder_of(thread));
    begin_sampling(thread);
}

static const char *keep_name(const char *name) {
    const char *kept = interned_find(registry.names, name);
    if (!kept && registry.name_count < MOST_NAMES && (kept = interned_add(&registry.names, name)))
        registry.name_count++;
    return kept ? kept : "<other threads>";
}

static void on_added(JNIEnv *jni, jobject object, const struct java_thread *thread, bool is_new) {
    char name[COUNTERS_NAME_SIZE] = "";
    if (registry.with_names)
        java_threads_name(jni, object, name);
    stack_walk_learn_thread(jni);
    pthread_mutex_lock(&threads_lock);
    if (registry.store)
        add((struct thread_identity){thread->id, thread->address, keep_name(name)}, is_new);
    pthread_mutex_unlock(&threads_lock);
}

// The record stays until the thread is gone, or a sweep would take it for a new one and count its time again.
static void on_ending(JNIEnv *jni, jobject object, const struct java_thread *ending) {
    (void)jni;
    (void)object;
    pthread_mutex_lock(&threads_lock);
    struct sampled_thread *thread = registry.store ? find(ending->id) : NULL;
    if (thread && thread->sampled_id) {
        thread->sampled_id = 0;
        thread->last_clock = cpu_timer_read_clock(0);
        write_off_overdue(thread);
        if (registry.remainder_count < MOST_REMAINDERS)
            registry.remainders[registry.remainder_count++] = remainder_of(thread);
        close_alarms(thread);
        silence(thread, false);
    }
    if (thread)
        thread->identity.vm_thread = 0;
    registry.ends_to_excuse++;
    pthread_mutex_unlock(&threads_lock);
}

struct thread_totals cpu_sampler_totals(void) {
    pthread_mutex_lock(&threads_lock);
    struct thread_totals totals = registry.totals;
    totals.plan = registry.plan;
    for (const struct sampled_thread *thread = registry.by_id; thread; thread = thread->hh.next) {
        totals.of[QUANTITY_TIME] += thread->last_clock - thread->first_clock;
        add_counts(thread, &totals);
    }
    pthread_mutex_unlock(&threads_lock);
    return totals;
}

int64_t cpu_sampler_take_sampling_time(void) {
    return atomic_exchange(&sampling_ns, 0);
}

static bool choose_alarms(struct alarm_plan *plan, struct problem *problem) {
    if (!(plan->signal = sample_signal_open(on_alarm)))
        return problem_set(problem, SAMPLE_SIGNAL_CANDIDATES " are all in use, and sampling needs one");
    plan->timer_kind = safe_timer_kind(plan->signal);
    return plan->timer_kind != CPU_TIMER_NONE ||
           problem_set(problem, "this system has no CPU timer that leaves the program's system calls whole");
}

static const struct thread_listener listener = {on_added, on_ending};

// Runs the sampler for the subscribers that there are now. False if there are none.
static bool set_period(void) {
    int64_t shortest = INT64_MAX;
    for (const struct subscription *to = subscriptions; to < subscriptions + MOST_SUBSCRIBERS; to++)
        shortest = to->subscriber != NULL && to->period_ns < shortest ? to->period_ns : shortest;
    if (shortest < INT64_MAX)
        alarms_set_period(&registry.plan, shortest);
    return shortest < INT64_MAX;
}

static bool open_sampler(const struct options *options, struct problem *problem) {
    registry = (struct thread_registry){.store = pages_reserve(sizeof *registry.store, PAGES_ANYWHERE),
                                        .with_names = options->threads,
                                        .budget = resource_budget_measure(MOST_DESCRIPTORS),
                                        .random = clock_ns(CLOCK_MONOTONIC)};
    sampling_ns = 0;
    if (!registry.store)
        return problem_set(problem, "out of memory");
    return alarms_plan(&registry.plan, options, problem) && choose_alarms(&registry.plan, problem);
}

bool cpu_sampler_subscribe(JNIEnv *jni, const struct options *options, const struct sampler_subscriber *subscriber,
                           uint64_t period_ns, struct problem *problem) {
    if (!stack_walk_prepare(jni, jvm.release, problem))
        return false;
    pthread_mutex_lock(&threads_lock);
    bool is_first = !registry.store;
    bool is_open = !is_first || open_sampler(options, problem);
    struct subscription *subscription = subscriptions;
    while (subscription->subscriber != NULL)
        subscription++;
    subscription->period_ns = (int64_t)period_ns;
    subscription->skipped_ns = 0;
    subscription->subscriber = subscriber;
    if (is_open && set_period() && is_first) {
        find_new_threads(false);
        registry.process_start_ns = (int64_t)clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    }
    pthread_mutex_unlock(&threads_lock);
    if (!is_open)
        cpu_sampler_unsubscribe(subscriber);
    else if (is_first)
        java_threads_listen(jni, &listener);
    else
        cpu_sampler_sweep(false);
    return is_open;
}

void cpu_sampler_unsubscribe(const struct sampler_subscriber *subscriber) {
    pthread_mutex_lock(&threads_lock);
    for (struct subscription *to = subscriptions; to < subscriptions + MOST_SUBSCRIBERS; to++)
        if (to->subscriber == subscriber)
            to->subscriber = NULL;
    if (registry.store && !set_period()) {
        java_threads_unlisten(&listener);
        sample_signal_mute();
        while (registry.by_id)
            forget(registry.by_id);
        munmap(registry.store, sizeof *registry.store);
        registry.store = NULL;
        interned_free(&registry.names);
    }
    sample_signal_await_handlers();
    pthread_mutex_unlock(&threads_lock);
}
