#include "agent/collectors/gaps/running_methods.h"

#include "agent/base/context.h"
#include "agent/collectors/gaps/probeless.h"
#include "agent/frames/current_stack.h"
#include "agent/frames/java_names.h"
#include "classfile/instrument/jdk.h"
#include "runtime/base/array.h"
#include "runtime/base/tables.h"
#include "runtime/model/blind_spots.h"
#include "runtime/options/rules.h"

enum {
    // The JVM frees old code once it has returned and classes have been unloaded, so stacks are read a few at a time
    // and their frames are looked up at once.
    THREADS_AT_ONCE = 32,
    MOST_FRAMES = 2048,
};

struct scanned_frame {
    jvmtiFrameInfo frame;
    struct probeless_future future;
    struct place place;
    bool library, of_jdk;
    UT_hash_handle hh;
};

struct frame_scan {
    JNIEnv *jni;
    const struct options *options;
    struct snapshot *names;
    struct scanned_frame *frames; // the threads of a pool all have the same ones
};

static void describe(const struct frame_scan *scan, struct scanned_frame *known) {
    struct arena arena = {0};
    struct java_frame frame;
    if (current_stack_describe(scan->jni, &arena, known->frame, &frame)) {
        const char *class_name = java_names_class(&arena, frame.method.owner);
        known->library = frame_roles_is_library(scan->options, frame.method.owner,
                                                (struct class_source){.jni = scan->jni, .loader = frame.loader}) ||
                         java_names_is_lambda(frame.method.owner);
        known->place.method = snapshot_intern(scan->names, java_names_method(&arena, scan->options, &frame.method));
        known->place.line = frame.line;
        known->of_jdk = jdk_may_own(frame.method.owner);
        if (class_name && rules_rewrites(scan->options, class_name))
            known->future = probeless_future_of(scan->jni, known->frame, scan->options->count == COUNT_LINES);
    }
    (*scan->jni)->DeleteLocalRef(scan->jni, frame.loader);
    arena_release(&arena);
}

// NULL when memory runs out.
static const struct scanned_frame *look_up(struct frame_scan *scan, jvmtiFrameInfo frame) {
    struct scanned_frame *known = NULL;
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it takes pointers for garbage
    HASH_FIND(hh, scan->frames, &frame, sizeof frame, known);
    if (!known && (known = calloc(1, sizeof *known))) {
        known->frame = frame;
        describe(scan, known);
        TABLE_ADD(scan->frames, &known->frame, sizeof frame, known);
    }
    return known && known->place.method ? known : NULL;
}

static void add_method(struct old_code *old, const char *method) {
    for (size_t i = 0; i < old->count; i++)
        if (old->methods[i] == method)
            return;
    (void)ARRAY_APPEND(old->methods, old->count, method);
}

static struct row_key key_of(struct frame_scan *scan, const jvmtiStackInfo *stack, jint index,
                             const struct scanned_frame *site) {
    struct row_key key = {.site = {site->place.method, 0}, .library = site->library};
    if (site->future.only_place >= 0)
        key.site.line = current_stack_line((jvmtiFrameInfo){site->frame.method, site->future.only_place});
    const struct scanned_frame *called = site;
    while (key.library && scan->options->callers && !key.caller.method && ++index < stack->frame_count) {
        const struct scanned_frame *frame = look_up(scan, stack->frame_buffer[index]);
        if (frame && !frame->library) {
            key.caller = frame->place;
            key.via = called->place.method;
        }
        called = frame ? frame : called;
    }
    return key;
}

// The likeliest is the innermost loop, and the program's own before any library's. The JDK's loops mostly wait.
static struct old_code old_code_of(struct frame_scan *scan, const jvmtiStackInfo *stack) {
    struct old_code old = running_methods_of_new_thread(scan->jni, stack->thread);
    if (stack->frame_count == MOST_FRAMES)
        add_method(&old, BLIND_ANY_CODE);
    for (jint i = 0; i < stack->frame_count; i++) {
        const struct scanned_frame *frame = look_up(scan, stack->frame_buffer[i]);
        if (!frame || !frame->future.allocates)
            continue;
        struct row_key key = key_of(scan, stack, i, frame);
        add_method(&old, key.site.method);
        add_method(&old, snapshot_location(&key).method);
        old.may_be_busy |= frame->future.in_loop || !frame->library;
        if (frame->future.in_loop && !frame->of_jdk &&
            (!old.likeliest.site.method || (old.likeliest.library && !key.library)))
            old.likeliest = key;
    }
    return old;
}

// No agent can list the virtual threads, and any carrier may get one that has old frames.
struct old_code running_methods_of_new_thread(JNIEnv *jni, jobject thread) {
    struct old_code old = {0};
    if (jvm.release >= 19 && jvm_is_of_class(jni, thread, "Ljdk/internal/misc/CarrierThread;")) {
        add_method(&old, BLIND_ANY_CODE);
        old.may_be_busy = true;
    }
    return old;
}

static void visit_batch(struct frame_scan *scan, const jthread *threads, const struct java_thread *const *records,
                        jint count, running_methods_visitor *visit) {
    jvmtiStackInfo *stacks = NULL;
    if ((*jvm.jvmti)->GetThreadListStackTraces(jvm.jvmti, count, threads, MOST_FRAMES, &stacks) != JVMTI_ERROR_NONE)
        stacks = NULL;
    for (jint i = 0; i < count; i++) {
        struct old_code old = {0};
        if (stacks) {
            stacks[i].thread = threads[i];
            old = old_code_of(scan, &stacks[i]);
        } else {
            add_method(&old, BLIND_ANY_CODE);
        }
        // The record may be another thread's by now.
        if ((*scan->jni)->IsSameObject(scan->jni, threads[i], java_threads_reference(scan->jni, records[i])))
            visit(scan->jni, threads[i], records[i], old);
        else
            free((void *)old.methods);
    }
    jvm_free(stacks);
}

void running_methods_visit(JNIEnv *jni, const struct options *options, struct snapshot *names,
                           running_methods_visitor *visit) {
    struct frame_scan scan = {jni, options, names, NULL};
    for (size_t next = 0; next < java_threads_count() && (*jni)->PushLocalFrame(jni, 4 * THREADS_AT_ONCE) == JNI_OK;) {
        jthread threads[THREADS_AT_ONCE];
        const struct java_thread *records[THREADS_AT_ONCE];
        jint count = 0;
        for (; count < THREADS_AT_ONCE && next < java_threads_count(); next++) {
            records[count] = java_threads_at(next);
            threads[count] = java_threads_reference(jni, records[count]);
            count += threads[count] != NULL;
        }
        visit_batch(&scan, threads, records, count, visit);
        (*jni)->PopLocalFrame(jni, NULL);
    }
    jvm_threw(jni);
    TABLE_FREE(scan.frames);
}
