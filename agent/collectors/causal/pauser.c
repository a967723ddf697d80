#include "agent/collectors/causal/pauser.h"

#include "agent/base/context.h"
#include "agent/base/native_thread.h"
#include "runtime/base/clock.h"
#include "runtime/base/units.h"

#include <semaphore.h>

// Older JDKs stop every thread to suspend one, so a debt is left to the thread itself for this long.
#define LARGEST_DEBT ((int64_t)(8 * UNITS_MILLISECOND))
#define LONGEST_SLEEP ((int64_t)(5 * UNITS_MILLISECOND))

enum {
    MOST_SUSPENDED = 256
};

struct suspension {
    struct delayed_thread *record;
    jobject thread;
    int64_t target;    // what it must have paid
    uint64_t credited; // the time up to which its pause has been credited
};

static jvmtiEnv *environment;
static pthread_t pauser;
static sem_t woken;
static _Atomic bool running;
static struct suspension suspended[MOST_SUSPENDED];
static size_t suspended_count;

void pauser_check(struct delayed_thread *thread) {
    if (running && !thread->waiting && delays_debt(&thread->account) > LARGEST_DEBT &&
        delays_owed_by_all() >= thread->excused && !atomic_exchange(&thread->overdue, true))
        sem_post(&woken);
}

// A thread in native code, or a carrier of a virtual thread, runs on although it is suspended. It gets no credit.
static void suspend(JNIEnv *jni, struct delayed_thread *record) {
    record->excused = delays_owed_by_all() + LARGEST_DEBT;
    jobject thread = record->waiting || !record->id ? NULL : java_threads_reference(jni, record->thread);
    if (!thread)
        return;
    if ((*environment)->SuspendThread(environment, thread) == JVMTI_ERROR_NONE) {
        if (!record->waiting && delayed_threads_is_in(record, STATE_BLOCKED)) {
            suspended[suspended_count++] =
                (struct suspension){record, thread, delays_owed_by_all(), clock_ns(CLOCK_MONOTONIC)};
            return;
        }
        (*environment)->ResumeThread(environment, thread);
    }
    (*jni)->DeleteLocalRef(jni, thread);
}

// Returns how long it will be until the next one has paid.
static int64_t resume_those_paid(JNIEnv *jni) {
    int64_t next = LONGEST_SLEEP;
    for (size_t i = suspended_count; i-- > 0;) {
        struct suspension *suspension = &suspended[i];
        struct delay_account *account = &suspension->record->account;
        uint64_t now = clock_ns(CLOCK_MONOTONIC);
        if (delays_paid(account) < suspension->target)
            delays_credit(account, (int64_t)(now - suspension->credited));
        suspension->credited = now;
        int64_t left = suspension->target - delays_paid(account);
        if (left > 0 && running) {
            next = left < next ? left : next;
            continue;
        }
        (*environment)->ResumeThread(environment, suspension->thread);
        (*jni)->DeleteLocalRef(jni, suspension->thread);
        *suspension = suspended[--suspended_count];
    }
    return next;
}

static void await_work(int64_t longest) {
    uint64_t deadline = clock_ns(CLOCK_REALTIME) + (uint64_t)longest;
    if (suspended_count)
        sem_timedwait(&woken, &(struct timespec){(time_t)(deadline / UNITS_SECOND), (long)(deadline % UNITS_SECOND)});
    else if (running)
        sem_wait(&woken);
}

static void *pause_debtors(void *unused) {
    JNIEnv *jni;
    JavaVMAttachArgs arguments = {.version = JNI_VERSION_1_8, .name = "jtally-pauser"};
    delayed_threads_exempt_current();
    if ((*jvm.vm)->AttachCurrentThreadAsDaemon(jvm.vm, (void **)&jni, &arguments) != JNI_OK)
        return unused;
    jvm_expect_references(jni, MOST_SUSPENDED + 1);
    while (running || suspended_count) {
        struct delayed_thread *record;
        for (size_t i = 0; running && suspended_count < MOST_SUSPENDED && (record = delayed_threads_at(i)); i++)
            if (atomic_exchange(&record->overdue, false))
                suspend(jni, record);
        await_work(resume_those_paid(jni));
    }
    (*jvm.vm)->DetachCurrentThread(jvm.vm);
    return unused;
}

bool pauser_start(void) {
    if (!environment) {
        sem_init(&woken, 0, 0);
        environment = jvm_new_environment(NULL, &(jvmtiEventCallbacks){0});
    }
    if (!environment ||
        (*environment)->AddCapabilities(environment, &(jvmtiCapabilities){.can_suspend = 1}) != JVMTI_ERROR_NONE)
        return false;
    running = true;
    if (!native_thread_start(&pauser, "jtally-pauser", pause_debtors, NULL))
        running = false;
    return running;
}

void pauser_stop(void) {
    if (atomic_exchange(&running, false)) {
        sem_post(&woken);
        pthread_join(pauser, NULL);
    }
    if (environment)
        (*environment)->RelinquishCapabilities(environment, &(jvmtiCapabilities){.can_suspend = 1});
}
