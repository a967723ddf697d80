#include "agent/endings/rescuer.h"

#include "agent/base/native_thread.h"
#include "runtime/base/clock.h"
#include "runtime/base/units.h"

#include <poll.h>
#include <semaphore.h>
#include <stdatomic.h>

// A rescuer that uses no processor time for this long is taken to need a lock that a dying thread holds.
#define LONGEST_STALL (5 * UNITS_SECOND)
#define LONGEST_WAIT (60 * UNITS_SECOND)

static struct {
    void (*write_report)(enum dump_reason reason);
    pthread_t thread;
    clockid_t processor_clock;
    sem_t woken;
    _Atomic bool running;
    _Atomic unsigned wanted; // a bit for each reason
    _Atomic uint64_t requests, answered;
} rescuer;

static void *stand_by(void *unused) {
    while (rescuer.running) {
        sem_wait(&rescuer.woken);
        uint64_t requests = rescuer.requests;
        unsigned wanted = atomic_exchange(&rescuer.wanted, 0);
        // Of several reasons the highest is the most final, and one report serves them all.
        if (wanted)
            rescuer.write_report((enum dump_reason)(31 - __builtin_clz(wanted)));
        rescuer.answered = requests;
    }
    return unused;
}

static void forget_thread(void) {
    rescuer.running = false;
}

static void prepare(void) {
    sem_init(&rescuer.woken, 0, 0);
    pthread_atfork(NULL, NULL, forget_thread);
}

bool rescuer_start(void (*write_report)(enum dump_reason reason)) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare);
    rescuer.write_report = write_report;
    rescuer.wanted = 0;
    rescuer.running = true;
    if (native_thread_start(&rescuer.thread, "jtally-rescuer", stand_by, NULL))
        pthread_getcpuclockid(rescuer.thread, &rescuer.processor_clock);
    else
        rescuer.running = false;
    return rescuer.running;
}

void rescuer_stop(void) {
    if (!atomic_exchange(&rescuer.running, false))
        return;
    sem_post(&rescuer.woken);
    pthread_join(rescuer.thread, NULL);
}

// Returns the request's number, or 0 if nobody is there to answer it.
static uint64_t request(enum dump_reason reason) {
    if (!rescuer.running || pthread_equal(pthread_self(), rescuer.thread))
        return 0;
    rescuer.wanted |= 1U << reason;
    uint64_t number = ++rescuer.requests;
    sem_post(&rescuer.woken);
    return number;
}

void rescuer_ask(enum dump_reason reason) {
    request(reason);
}

void rescuer_ask_and_wait(enum dump_reason reason) {
    uint64_t number = request(reason);
    uint64_t start = clock_ns(CLOCK_MONOTONIC);
    struct timespec worked = {0};
    for (uint64_t now = start, progressed = start;
         rescuer.running && rescuer.answered < number && now - progressed < LONGEST_STALL && now - start < LONGEST_WAIT;
         now = clock_ns(CLOCK_MONOTONIC)) {
        struct timespec before = worked;
        poll(NULL, 0, 1);
        if (clock_gettime(rescuer.processor_clock, &worked) == 0 && worked.tv_nsec != before.tv_nsec)
            progressed = now;
    }
}
