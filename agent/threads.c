#include "agent/threads.h"

#include "agent/session.h"
#include "classfile/bytes.h"
#include "runtime/directory.h"
#include "runtime/ledger.h"

#include <pthread.h>
#include <stdio.h>

static pthread_key_t table_key;
static jclass thread_class;
static jfieldID name_field, id_field, table_field;

// Also runs as the native thread exits, for one that the JVM hides from agents or that allocates after ThreadEnd.
static void end_table(void *table) {
    if (!table_field)
        directory_leave(table);
    ledger_thread_ended(table);
}

bool threads_prepare(JNIEnv *jni) {
    jclass found = (*jni)->FindClass(jni, "java/lang/Thread");
    thread_class = found ? (*jni)->NewGlobalRef(jni, found) : NULL;
    name_field = thread_class ? (*jni)->GetFieldID(jni, found, "name", "Ljava/lang/String;") : NULL;
    id_field = name_field ? (*jni)->GetFieldID(jni, found, "tid", "J") : NULL;
    table_field = id_field && jvm.thread_fields ? (*jni)->GetFieldID(jni, found, "jtallyTable", "J") : NULL;
    return !session_threw(jni) && id_field && pthread_key_create(&table_key, end_table) == 0;
}

void threads_name(JNIEnv *jni, jobject thread, char name[COUNTERS_NAME_SIZE]) {
    jstring string = (*jni)->GetObjectField(jni, thread, name_field);
    const char *modified = string ? (*jni)->GetStringUTFChars(jni, string, NULL) : NULL;
    struct arena arena = {0};
    const char *text = modified ? bytes_to_utf8(&arena, bytes_of(modified)) : NULL;
    (void)snprintf(name, COUNTERS_NAME_SIZE, "%s", text && *text ? text : "<unnamed>");
    arena_release(&arena);
    if (modified)
        (*jni)->ReleaseStringUTFChars(jni, string, modified);
    else
        session_threw(jni);
    (*jni)->DeleteLocalRef(jni, string);
}

static void bind(JNIEnv *jni, jobject thread, struct counter_table *table) {
    if (table_field)
        (*jni)->SetLongField(jni, thread, table_field, (intptr_t)table - (intptr_t)counters_empty_table());
    else
        directory_enter(table);
}

static struct counter_table *bound_table(JNIEnv *jni, jobject thread) {
    if (!table_field)
        return directory_find((*jni)->GetLongField(jni, thread, id_field));
    jlong offset = (*jni)->GetLongField(jni, thread, table_field);
    return offset ? (struct counter_table *)((intptr_t)counters_empty_table() + offset) : NULL;
}

static struct counter_table *new_table(JNIEnv *jni, jobject thread) {
    char name[COUNTERS_NAME_SIZE];
    threads_name(jni, thread, name);
    return counters_acquire((*jni)->GetLongField(jni, thread, id_field), name);
}

struct counter_table *threads_table(JNIEnv *jni, jobject carrier) {
    struct counter_table *table = pthread_getspecific(table_key);
    if (!table) {
        table = bound_table(jni, carrier);
        table = table ? table : new_table(jni, carrier);
        // Should this fail, the table is only never given back.
        (void)pthread_setspecific(table_key, table);
    }
    if (table)
        bind(jni, carrier, table);
    return table;
}

void threads_give_tables(JNIEnv *jni) {
    jint count = 0;
    jthread *threads = NULL;
    if ((*jvm.jvmti)->GetAllThreads(jvm.jvmti, &count, &threads) != JVMTI_ERROR_NONE)
        return;
    for (jint i = 0; i < count; i++) {
        struct counter_table *table = bound_table(jni, threads[i]) ? NULL : new_table(jni, threads[i]);
        if (table)
            bind(jni, threads[i], table);
        (*jni)->DeleteLocalRef(jni, threads[i]);
    }
    session_free((void *)threads);
}

void threads_started(JNIEnv *jni, jobject thread) {
    struct counter_table *table = pthread_getspecific(table_key);
    // A thread that attaches itself runs its own constructor, and may have a table before it has a name or an id.
    if (table) {
        if (!table_field)
            directory_leave(table);
        table->thread_id = (*jni)->GetLongField(jni, thread, id_field);
        threads_renamed(jni, thread);
    }
    threads_table(jni, thread);
}

void threads_ending(JNIEnv *jni, jobject thread) {
    struct counter_table *table = pthread_getspecific(table_key);
    table = table ? table : bound_table(jni, thread);
    if (!table)
        return;
    if (table_field)
        bind(jni, thread, counters_empty_table());
    pthread_setspecific(table_key, NULL);
    end_table(table);
}

void threads_renamed(JNIEnv *jni, jobject thread) {
    if (!thread || !(*jni)->IsInstanceOf(jni, thread, thread_class))
        return;
    char name[COUNTERS_NAME_SIZE];
    threads_name(jni, thread, name);
    ledger_thread_renamed((*jni)->GetLongField(jni, thread, id_field), name);
}
