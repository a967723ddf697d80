// The Java threads that experiments delay. Records are never freed, so one that was found stays safe to read.
#ifndef JTALLY_AGENT_COLLECTORS_CAUSAL_DELAYED_THREADS_H
#define JTALLY_AGENT_COLLECTORS_CAUSAL_DELAYED_THREADS_H

#include "agent/jvm/java_threads.h"
#include "runtime/causal/delays.h"

// HotSpot's states in which a safepoint goes ahead without the thread. A thread is paused in no other.
enum safe_state {
    STATE_IN_NATIVE = 4,
    STATE_BLOCKED = 10,
};

struct delayed_thread {
    const struct java_thread *thread;
    struct delay_account account;
    _Atomic pid_t id;          // 0 while the record is free
    _Atomic bool waiting;      // it is blocked or paying, in a place where it settles its own account
    _Atomic bool overdue;      // the pauser should suspend it
    _Atomic int64_t excused;   // the pauser leaves it alone until all threads owe this much
    uint64_t run_ns, queue_ns; // the scheduler's figures when delayed_threads_crowding last looked
};

// On a JVM thread.
void delayed_threads_open(JNIEnv *jni);
void delayed_threads_close(void);
// A new thread inherits what the thread that starts it has paid.
void delayed_threads_note_starter(int64_t paid);
// For a thread that has yet to join the JVM, and must never be delayed.
void delayed_threads_exempt_current(void);

// Both are NULL for a thread that is not delayed. The first is safe in a signal handler.
struct delayed_thread *delayed_threads_of(const struct java_thread *thread);
struct delayed_thread *delayed_threads_current(void);

// Every record, free ones too: for (size_t i = 0; (thread = delayed_threads_at(i)); i++). Safe anywhere.
struct delayed_thread *delayed_threads_at(size_t index);

bool delayed_threads_is_in(const struct delayed_thread *thread, enum safe_state state);

// For the thread itself, in a safe state and holding no lock of the JVM or the C library.
void delayed_threads_pay(struct delayed_thread *thread);

// Since the last call: how long the threads waited for a processor, for each second that they had one or spent in the
// waits that experiments can shorten, which took `waited_ns`.
double delayed_threads_crowding(uint64_t waited_ns);

#endif
