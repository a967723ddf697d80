#include "agent/collectors/allocations/thread_state.h"

#include "agent/base/context.h"
#include "agent/jvm/unsafe.h"
#include "runtime/counting/directory.h"

enum {
    FIRST_WITH_HOLDER = 19
};

static jfieldID table_field, caller_field, holder_field, stack_size_field;
static jintArray slot_callers;
static jlong stack_size_offset;

const char *thread_state_owner(void) {
    return jvm.release >= FIRST_WITH_HOLDER ? THREAD_STATE_HOLDER : "java/lang/Thread";
}

void thread_state_locate(jlong offset) {
    stack_size_offset = offset;
}

bool thread_state_prepare(JNIEnv *jni, jclass thread_class, jintArray callers) {
    if (!callers)
        return (table_field = (*jni)->GetFieldID(jni, thread_class, "jtallyTable", "J")) &&
               (caller_field = (*jni)->GetFieldID(jni, thread_class, "jtallyCaller", "I"));
    if (jvm.release >= FIRST_WITH_HOLDER &&
        !(holder_field = (*jni)->GetFieldID(jni, thread_class, "holder", "L" THREAD_STATE_HOLDER ";")))
        return false;
    jclass owner = (*jni)->FindClass(jni, thread_state_owner());
    stack_size_field = owner ? (*jni)->GetFieldID(jni, owner, "stackSize", "J") : NULL;
    slot_callers = stack_size_field ? (*jni)->NewGlobalRef(jni, callers) : NULL;
    return slot_callers && unsafe_open(jni);
}

// A new reference, or NULL while a thread that attaches itself is in its own constructor.
static jobject owner_of(JNIEnv *jni, jobject thread) {
    return holder_field ? (*jni)->GetObjectField(jni, thread, holder_field) : (*jni)->NewLocalRef(jni, thread);
}

// The holder's field is final, and from JDK 26 on the JVM can warn when JNI writes such a field.
static void write_stack_size(JNIEnv *jni, jobject owner, jlong value) {
    if (holder_field) {
        unsafe_put_long(jni, owner, stack_size_offset, value);
        jvm_threw(jni);
    } else {
        (*jni)->SetLongField(jni, owner, stack_size_field, value);
    }
}

void thread_state_bind(JNIEnv *jni, jobject thread, const struct counter_table *table) {
    if (table_field) {
        (*jni)->SetLongField(jni, thread, table_field, (intptr_t)table - (intptr_t)counters_empty_table());
        return;
    }
    jobject owner = owner_of(jni, thread);
    if (owner) {
        jlong before = (*jni)->GetLongField(jni, owner, stack_size_field);
        jlong after = (jlong)directory_enter(table) << 32 | (uint32_t)before;
        if (after != before)
            write_stack_size(jni, owner, after);
        (*jni)->DeleteLocalRef(jni, owner);
    }
}

struct counter_table *thread_state_table(JNIEnv *jni, jobject thread) {
    if (table_field)
        return (struct counter_table *)((intptr_t)counters_empty_table() +
                                        (*jni)->GetLongField(jni, thread, table_field));
    jobject owner = owner_of(jni, thread);
    uint64_t stack_size = owner ? (uint64_t)(*jni)->GetLongField(jni, owner, stack_size_field) : 0;
    (*jni)->DeleteLocalRef(jni, owner);
    return directory_find((uint32_t)(stack_size >> 32));
}

uint32_t thread_state_caller(JNIEnv *jni, const struct counter_table *table) {
    jint caller = CALLER_FORGOTTEN;
    jthread thread = NULL;
    if (slot_callers) {
        (*jni)->GetIntArrayRegion(jni, slot_callers, (jsize)directory_slot(table), 1, &caller);
    } else if ((*jvm.jvmti)->GetCurrentThread(jvm.jvmti, &thread) == JVMTI_ERROR_NONE && thread) {
        caller = (*jni)->GetIntField(jni, thread, caller_field);
        (*jni)->DeleteLocalRef(jni, thread);
    }
    return (uint32_t)caller;
}

void thread_state_set_caller(JNIEnv *jni, const struct counter_table *table, uint32_t caller) {
    jthread thread = NULL;
    if (slot_callers) {
        (*jni)->SetIntArrayRegion(jni, slot_callers, (jsize)directory_slot(table), 1, &(jint){(jint)caller});
    } else if ((*jvm.jvmti)->GetCurrentThread(jvm.jvmti, &thread) == JVMTI_ERROR_NONE && thread) {
        (*jni)->SetIntField(jni, thread, caller_field, (jint)caller);
        (*jni)->DeleteLocalRef(jni, thread);
    }
}

void thread_state_forget_caller(JNIEnv *jni, const struct counter_table *table) {
    if (slot_callers)
        (*jni)->SetIntArrayRegion(jni, slot_callers, (jsize)directory_enter(table), 1, &(jint){CALLER_FORGOTTEN});
}

void thread_state_forget_all_callers(JNIEnv *jni) {
    for (const struct counter_table *table = counters_tables(); slot_callers && table; table = table->next)
        if (!(thread_state_caller(jni, table) & CALLER_PINNED))
            thread_state_set_caller(jni, table, CALLER_FORGOTTEN);
}
