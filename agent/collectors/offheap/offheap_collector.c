// +offheap: follows what each line takes and releases outside the heap.
#include "agent/base/context.h"
#include "agent/base/log.h"
#include "agent/collectors/collector.h"
#include "agent/collectors/offheap/cleaners.h"
#include "agent/collectors/offheap/offheap_books.h"
#include "agent/collectors/offheap/offheap_sources.h"

static const struct offheap_source {
    bool (*follow)(JNIEnv *jni);
    const char *what;
    bool changes_library;
} sources[] = {
    {unsafe_memory_follow, "direct buffers, Unsafe and memory segments", false},
    {jdk_libraries_follow_mappings, "mapped files", false},
    {jdk_libraries_follow_zlib, "zlib streams", false},
    {thread_stacks_follow, "threads", false},
    {class_metadata_follow, "class loaders", false},
    {pooled_buffers_follow, "pooled buffers", true},
};

static bool prepare(JNIEnv *jni, const struct options *options, struct problem *problem) {
    bool may_change_library =
        options->allocations && (options->count == COUNT_OBJECTS || (options->count == COUNT_LINES && options->live));
    if (!offheap_books_open())
        return problem_set(problem, "out of memory");
    (*jvm.jvmti)->AddCapabilities(jvm.jvmti, &(jvmtiCapabilities){.can_get_line_numbers = 1});
    cleaners_watch(jni);
    for (size_t i = 0; i < sizeof sources / sizeof *sources; i++) {
        if ((sources[i].changes_library && !may_change_library) || sources[i].follow(jni))
            continue;
        struct problem note;
        problem_set(&note, "+offheap does not see %s: this JDK is not as jtally expects, or another tool follows them.",
                    sources[i].what);
        log_note(note.text);
    }
    return true;
}

static void stop(JNIEnv *jni) {
    pooled_buffers_unfollow(jni);
    class_metadata_unfollow();
    thread_stacks_unfollow();
    cleaners_unwatch();
    offheap_books_close();
}

static bool describe(const struct options *options, struct snapshot *into) {
    return offheap_books_copy(
        (struct offheap_setting){.follows_malloc = options->native, .samples_pools = pooled_buffers_are_sampled()},
        into);
}

const struct collector offheap_collector = {
    .option = "offheap",
    .failure_note = "+offheap follows nothing",
    .prepare = prepare,
    .stop = stop,
    .snapshot = describe,
};
