#include "agent/attach/swaps.h"

#include "agent/attach/running_code.h"
#include "agent/base/context.h"
#include "agent/base/log.h"
#include "agent/jvm/klass.h"

#include <pthread.h>
#include <stdlib.h>

#define SWAP_UNDONE \
    "Another agent has retransformed a hot-swapped class, and this JDK gave it the version from before the swap."

enum {
    FIRST_TO_KEEP_A_SWAP = 20
};

// Each is a copy from malloc, or has no data.
struct class_versions {
    struct bytes swapped; // what the JVM should have kept at the last redefinition
    struct bytes running; // that, or the original, after the other agents' changes
};

// A class carries its history as its JVMTI tag. Only classes that others have changed have one.
struct class_history {
    struct class_versions accepted;
    // The JVM does not say whether it accepts a change. It did if the class's version has changed by the next event.
    struct class_versions proposed;
    uintptr_t version_at_proposal;
    bool changed_unseen; // before jtally came
    bool forbidden;
};

// Never held across a call into the JVM, where a debugger could suspend the thread.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static jvmtiEnv *tags;
static _Atomic bool swap_undone;

static void replace(struct bytes *kept, struct bytes with) {
    free((void *)kept->data);
    *kept = with;
}

static struct bytes copy_into(void *memory, struct bytes bytes) {
    return memory ? (struct bytes){memcpy(memory, bytes.data, bytes.length), bytes.length} : (struct bytes){0};
}

static void keep(struct bytes *kept, struct bytes bytes) {
    replace(kept, copy_into(malloc(bytes.length), bytes));
}

static void drop(struct class_versions *versions) {
    replace(&versions->swapped, (struct bytes){0});
    replace(&versions->running, (struct bytes){0});
}

static void JNICALL on_class_unloaded(jvmtiEnv *jvmti, jlong tag) {
    (void)jvmti;
    struct class_history *history = (struct class_history *)(intptr_t)tag;
    drop(&history->accepted);
    drop(&history->proposed);
    free(history);
}

static struct class_history *find_history(jclass type) {
    jlong tag = 0;
    (*tags)->GetTag(tags, type, &tag);
    return (struct class_history *)(intptr_t)tag;
}

static struct class_history *need_history(jclass type) {
    struct class_history *history = find_history(type);
    if (history)
        return history;
    history = calloc(1, sizeof *history);
    if (history && (*tags)->SetTag(tags, type, (jlong)(intptr_t)history) != JVMTI_ERROR_NONE) {
        free(history);
        return NULL;
    }
    return history; // NOLINT(clang-analyzer-unix.Malloc): the tag holds it
}

// Decides the fate of the last proposal, unless that is a redefinition which has yet to reach the second hook.
static void settle(struct class_history *history, uintptr_t version) {
    struct class_versions *proposed = &history->proposed;
    if (!proposed->running.data)
        return;
    if (version != history->version_at_proposal) {
        if (proposed->swapped.data)
            replace(&history->accepted.swapped, proposed->swapped);
        replace(&history->accepted.running, proposed->running);
        *proposed = (struct class_versions){0};
        history->changed_unseen = history->forbidden = false;
    }
    drop(proposed);
}

// An environment that cannot retransform hears of redefinitions only, and before those that can.
// NOLINTBEGIN(readability-non-const-parameter): jvmti.h declares it so
static void JNICALL on_redefinition(jvmtiEnv *jvmti, JNIEnv *jni, jclass redefined, jobject loader, const char *name,
                                    jobject domain, jint size, const unsigned char *bytes, jint *new_size,
                                    unsigned char **new_bytes) {
    (void)jvmti, (void)loader, (void)name, (void)domain, (void)new_size, (void)new_bytes;
    struct class_history *history = redefined ? need_history(redefined) : NULL;
    if (!history)
        return;
    uintptr_t version = klass_read(jni, redefined).version;
    pthread_mutex_lock(&lock);
    settle(history, version);
    keep(&history->proposed.swapped, (struct bytes){bytes, (size_t)size});
    pthread_mutex_unlock(&lock);
}
// NOLINTEND(readability-non-const-parameter)

bool swaps_open(void) {
    tags = jvm_new_environment(
        &(jvmtiCapabilities){.can_tag_objects = 1, .can_generate_object_free_events = 1},
        &(jvmtiEventCallbacks){.ObjectFree = on_class_unloaded, .ClassFileLoadHook = on_redefinition});
    return tags && jvm_switch_event(tags, JVMTI_EVENT_OBJECT_FREE, true) &&
           (jvm.release >= FIRST_TO_KEEP_A_SWAP || jvm_switch_event(tags, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, true));
}

void swaps_meet(JNIEnv *jni, jclass type) {
    struct class_history *history = klass_read(jni, type).kept_bytes ? need_history(type) : NULL;
    if (history)
        history->changed_unseen = true;
}

static struct bytes lend(struct bytes kept, struct arena *arena) {
    return copy_into(kept.data ? arena_alloc(arena, kept.length) : NULL, kept);
}

struct bytes swaps_see_change(JNIEnv *jni, jclass type, struct bytes offered, struct arena *arena) {
    struct class_history *history = need_history(type);
    if (!history)
        return offered;
    struct klass_facts facts = klass_read(jni, type);
    pthread_mutex_lock(&lock);
    settle(history, facts.version);
    // The JVM offers the bytes that it cached because of jtally. Without jtally it would offer the swapped ones.
    struct bytes swapped =
        offered.data == facts.kept_bytes ? lend(history->accepted.swapped, arena) : (struct bytes){0};
    bool lost = history->accepted.swapped.data && !history->proposed.swapped.data && !swapped.data;
    struct bytes next = swapped.data ? swapped : offered;
    keep(&history->proposed.running, next);
    history->version_at_proposal = facts.version;
    pthread_mutex_unlock(&lock);
    if (lost) {
        swap_undone = true;
        log_repeat("Note: " SWAP_UNDONE);
    }
    return next;
}

struct bytes swaps_running_version(JNIEnv *jni, jclass type, struct bytes offered, struct arena *arena) {
    struct class_history *history = find_history(type);
    if (!history)
        return offered;
    uintptr_t version = klass_read(jni, type).version;
    pthread_mutex_lock(&lock);
    settle(history, version);
    bool known = history->accepted.running.data != NULL;
    bool changed_unseen = history->changed_unseen;
    struct bytes running = lend(history->accepted.running, arena);
    pthread_mutex_unlock(&lock);
    if (known || !changed_unseen)
        return known ? running : offered;

    bool same = running_code_is(type, offered);
    pthread_mutex_lock(&lock);
    if (same)
        keep(&history->accepted.running, offered);
    history->changed_unseen = history->forbidden = !same;
    pthread_mutex_unlock(&lock);
    return same ? offered : (struct bytes){0};
}

bool swaps_describe(struct snapshot *into) {
    return !swap_undone || snapshot_add_note(into, SWAP_UNDONE);
}

bool swaps_forbid(JNIEnv *jni, jclass type) {
    struct class_history *history = find_history(type);
    if (!history)
        return false;
    uintptr_t version = klass_read(jni, type).version;
    pthread_mutex_lock(&lock);
    // A redefinition may still be under way here, so only one that has succeeded is settled.
    if (version != history->version_at_proposal)
        settle(history, version);
    bool forbidden = history->forbidden;
    pthread_mutex_unlock(&lock);
    return forbidden;
}
