// +offheap: follows what each line takes and releases outside the heap. It changes no class.
#include "agent/base/log.h"
#include "agent/collectors/collector.h"
#include "agent/collectors/offheap/cleaners.h"
#include "agent/collectors/offheap/offheap_books.h"
#include "agent/collectors/offheap/offheap_sources.h"

static const struct {
    bool (*follow)(JNIEnv *jni);
    const char *what;
} sources[] = {
    {unsafe_memory_follow, "direct buffers, Unsafe and memory segments"},
    {jdk_libraries_follow_mappings, "mapped files"},
    {jdk_libraries_follow_zlib, "zlib streams"},
    {thread_stacks_follow, "threads"},
    {class_metadata_follow, "class loaders"},
};

static bool prepare(JNIEnv *jni, const struct options *options, struct problem *problem) {
    (void)options;
    if (!offheap_books_open())
        return problem_set(problem, "out of memory");
    cleaners_watch(jni);
    for (size_t i = 0; i < sizeof sources / sizeof *sources; i++) {
        if (sources[i].follow(jni))
            continue;
        struct problem note;
        problem_set(&note, "+offheap does not see %s: this JDK is not as jtally expects, or another tool follows them.",
                    sources[i].what);
        log_note(note.text);
    }
    return true;
}

static void stop(JNIEnv *jni) {
    (void)jni;
    class_metadata_unfollow();
    thread_stacks_unfollow();
    cleaners_unwatch();
    offheap_books_close();
}

const struct collector offheap_collector = {
    .option = "offheap",
    .failure_note = "+offheap follows nothing",
    .prepare = prepare,
    .stop = stop,
    .snapshot = offheap_books_copy,
};
