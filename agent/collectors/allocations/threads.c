#include "agent/collectors/allocations/threads.h"

#include "agent/base/context.h"
#include "agent/collectors/allocations/thread_state.h"
#include "agent/collectors/allocations/walked_callers.h"
#include "agent/jvm/java_threads.h"
#include "runtime/counting/ledger.h"

#include <pthread.h>

static pthread_key_t table_key;
// By table number: assigned by another thread and not yet used. Its owner may already have had its ThreadEnd event.
static _Atomic bool unclaimed[COUNTERS_MOST_TABLES];
static bool held[COUNTERS_MOST_TABLES]; // by a live thread; only threads_take_back_tables uses it

// Also runs as the native thread exits, for one that the JVM hides from agents or that allocates after ThreadEnd.
static void end_table(void *table) {
    unclaimed[((struct counter_table *)table)->number] = false;
    ledger_thread_ended(table);
}

bool threads_prepare(JNIEnv *jni, jintArray callers) {
    jclass found = (*jni)->FindClass(jni, "java/lang/Thread");
    bool prepared = found && thread_state_prepare(jni, found, callers);
    return !jvm_threw(jni) && prepared && pthread_key_create(&table_key, end_table) == 0;
}

struct counter_table *threads_bound_table(JNIEnv *jni, jobject thread) {
    struct counter_table *table = thread_state_table(jni, thread);
    return table->thread_id == java_threads_java_id(jni, thread) ? table : NULL;
}

static struct counter_table *acquire_table(JNIEnv *jni, jobject thread) {
    char name[COUNTERS_NAME_SIZE];
    java_threads_name(jni, thread, name);
    return counters_acquire(java_threads_java_id(jni, thread), name);
}

// With no memory for one, the thread is left with the empty table.
static void bind_table(JNIEnv *jni, jobject thread, struct counter_table *table) {
    struct counter_table *given = table ? table : counters_empty_table();
    thread_state_forget_caller(jni, given);
    thread_state_bind(jni, thread, given);
}

struct counter_table *threads_table(JNIEnv *jni, jobject carrier) {
    struct counter_table *table = pthread_getspecific(table_key);
    if (!table) {
        table = threads_bound_table(jni, carrier);
        if (!table) {
            table = acquire_table(jni, carrier);
            bind_table(jni, carrier, table);
        }
        if (table)
            unclaimed[table->number] = false;
        // Should this fail, the table is only never given back.
        (void)pthread_setspecific(table_key, table);
    }
    if (table)
        thread_state_bind(jni, carrier, table);
    return table;
}

struct counter_table *threads_own_table(void) {
    return pthread_getspecific(table_key);
}

// Also for a thread that has one, since it may have been renamed while no probe was there to see that.
static void lend_table(JNIEnv *jni, jobject thread) {
    if (threads_bound_table(jni, thread)) {
        threads_renamed(jni, thread);
        return;
    }
    struct counter_table *table = acquire_table(jni, thread);
    if (table)
        unclaimed[table->number] = true;
    bind_table(jni, thread, table);
}

static void note_table_is_held(JNIEnv *jni, jobject thread, const struct java_thread *record, bool is_new) {
    (void)record;
    (void)is_new;
    const struct counter_table *table = threads_bound_table(jni, thread);
    if (table)
        held[table->number] = true;
}

unsigned threads_take_back_tables(JNIEnv *jni) {
    java_threads_visit(jni, note_table_is_held);
    unsigned taken = 0;
    for (struct counter_table *table = counters_tables(); table; table = table->next) {
        if (!held[table->number] && atomic_exchange(&unclaimed[table->number], false)) {
            end_table(table);
            taken++;
        }
        held[table->number] = false;
    }
    return taken;
}

static void on_added(JNIEnv *jni, jobject thread, const struct java_thread *record, bool is_new) {
    (void)record;
    if (!is_new) {
        lend_table(jni, thread);
        return;
    }
    struct counter_table *table = pthread_getspecific(table_key);
    // A thread that attaches itself runs its own constructor, and may have a table before it has a name or an id.
    if (table) {
        table->thread_id = java_threads_java_id(jni, thread);
        threads_renamed(jni, thread);
    }
    threads_table(jni, thread);
}

static void on_ending(JNIEnv *jni, jobject thread, const struct java_thread *record) {
    (void)record;
    struct counter_table *table = pthread_getspecific(table_key);
    table = table ? table : threads_bound_table(jni, thread);
    if (!table)
        return;
    thread_state_bind(jni, thread, counters_empty_table());
    pthread_setspecific(table_key, NULL);
    end_table(table);
}

void threads_give_tables(JNIEnv *jni) {
    static const struct thread_listener listener = {on_added, on_ending};
    // Their callers are forgotten now, and must stay so until every class has its probes.
    walked_callers_suspend();
    java_threads_listen(jni, &listener);
}

void threads_renamed(JNIEnv *jni, jobject thread) {
    char name[COUNTERS_NAME_SIZE];
    java_threads_name(jni, thread, name);
    jlong id = java_threads_java_id(jni, thread);
    struct counter_table *own = pthread_getspecific(table_key);
    if (own && own->thread_id == id) {
        ledger_rename_self(own, name);
        return;
    }
    struct counter_table *other = threads_bound_table(jni, thread);
    if (other)
        ledger_rename_other(other, id, name);
}
