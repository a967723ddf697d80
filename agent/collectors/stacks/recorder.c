#include "agent/collectors/stacks/recorder.h"

#include "agent/base/context.h"
#include "agent/collectors/allocations/threads.h"
#include "agent/collectors/stacks/roles.h"
#include "agent/instrument/java_names.h"
#include "agent/jvm/hotspot.h"
#include "runtime/sampling/samples.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    CACHE_BITS = 16,
    CACHE_SLOTS = 1 << CACHE_BITS,
};

struct known_frame {
    jmethodID method;
    int32_t location;
    enum frame_role role;
    const struct place *place;
};

struct recorder {
    const struct options *options;
    // Guards the rest. No JNI or JVMTI call is made under it, since a debugger can suspend a thread in any of them.
    pthread_mutex_t lock;
    struct samples *samples;
    size_t cached;
    struct known_frame cache[CACHE_SLOTS];
};

// Too large for the stack of a thread that may be close to overflowing.
struct scratch {
    jvmtiFrameInfo raw[SAMPLES_MOST_DEPTH];
    struct known_frame known[SAMPLES_MOST_DEPTH];
    const struct place *shown[SAMPLES_MOST_DEPTH];
    char thread[COUNTERS_NAME_SIZE];
};

static jclass virtual_thread_class;

struct recorder *recorder_new(JNIEnv *jni, const struct options *options, uint64_t interval, size_t room) {
    if (options->threads && jvm.release >= 19 && !virtual_thread_class) {
        jclass found = hotspot_find_class(jni, "java/lang/VirtualThread", NULL);
        virtual_thread_class = jvm_threw(jni) ? NULL : (*jni)->NewGlobalRef(jni, found);
    }
    struct recorder *recorder = roles_prepare() ? calloc(1, sizeof *recorder) : NULL;
    if (!recorder || !(recorder->samples = samples_new(interval, room))) {
        free(recorder);
        return NULL;
    }
    recorder->options = options;
    pthread_mutex_init(&recorder->lock, NULL);
    return recorder;
}

void recorder_free(struct recorder *recorder) {
    if (recorder) {
        samples_free(recorder->samples);
        pthread_mutex_destroy(&recorder->lock);
    }
    free(recorder);
}

// The slot that holds this frame, or the empty one where it belongs.
static struct known_frame *cache_slot(struct recorder *recorder, jvmtiFrameInfo frame) {
    uint64_t hash = ((uintptr_t)frame.method + ((uint64_t)frame.location << 32)) * 0x9E3779B97F4A7C15U;
    for (size_t i = hash >> (64 - CACHE_BITS);; i++) {
        struct known_frame *slot = &recorder->cache[i % CACHE_SLOTS];
        if (!slot->method || (slot->method == frame.method && slot->location == frame.location))
            return slot;
    }
}

// Lets go of the lock meanwhile. The result has no place if there is no memory or no room for one.
static struct known_frame learn(struct recorder *recorder, JNIEnv *jni, struct arena *arena, jvmtiFrameInfo frame) {
    struct known_frame known = {.method = frame.method, .location = (int32_t)frame.location};
    struct place place;
    pthread_mutex_unlock(&recorder->lock);
    bool named = roles_describe(jni, recorder->options, arena, frame, &place, &known.role);
    pthread_mutex_lock(&recorder->lock);
    if (!named)
        return known;
    known.place = samples_place(recorder->samples, place);
    // Starting afresh also forgets the frames of unloaded classes.
    if (++recorder->cached > CACHE_SLOTS / 2) {
        memset(recorder->cache, 0, sizeof recorder->cache);
        recorder->cached = 1;
    }
    return *cache_slot(recorder, frame) = known;
}

static bool look_up(struct recorder *recorder, JNIEnv *jni, struct arena *arena, struct scratch *scratch,
                    size_t depth) {
    for (size_t i = 0; i < depth; i++) {
        const struct known_frame *slot = cache_slot(recorder, scratch->raw[i]);
        scratch->known[i] = slot->method ? *slot : learn(recorder, jni, arena, scratch->raw[i]);
        if (!scratch->known[i].place)
            return false;
    }
    return true;
}

static void choose_frames(const struct known_frame *known, size_t depth, struct sample *sample) {
    bool has_caller = false;
    for (size_t i = 0; i < depth; i++) {
        enum frame_role role = known[i].role;
        bool may_be_site = i == 0 || (i == 1 && known[0].location < 0);
        bool repeats = i + 1 < depth && known[i + 1].place == known[i].place;
        if (role == ROLE_AGENT || (role == ROLE_HIDDEN && !may_be_site) ||
            (role == ROLE_LAMBDA && (has_caller || repeats)))
            continue;
        has_caller |= role == ROLE_PROGRAM || role == ROLE_LAMBDA;
        sample->caller += !has_caller;
        // The factory method of a lambda's class is called from the very line that it stands for.
        if (sample->depth == 1 && known[0].role == ROLE_LAMBDA && sample->frames[0] == known[i].place)
            continue;
        sample->frames[sample->depth++] = known[i].place;
    }
}

// A virtual thread counts under its carrier.
static void name_thread(JNIEnv *jni, jobject thread, char name[COUNTERS_NAME_SIZE]) {
    jobject carrier = NULL;
    if (virtual_thread_class && (*jni)->IsInstanceOf(jni, thread, virtual_thread_class)) {
        jfieldID field = (*jni)->GetFieldID(jni, virtual_thread_class, "carrierThread", "Ljava/lang/Thread;");
        carrier = jvm_threw(jni) ? NULL : (*jni)->GetObjectField(jni, thread, field);
    }
    threads_name(jni, carrier ? carrier : thread, name);
}

static const char *name_type(const struct options *options, struct arena *arena, jclass type) {
    char *signature = NULL;
    if ((*jvm.jvmti)->GetClassSignature(jvm.jvmti, type, &signature, NULL) != JVMTI_ERROR_NONE)
        return NULL;
    const char *name = java_names_type(arena, options, java_names_of_signature(signature), false);
    jvm_free(signature);
    return name;
}

static void record(struct recorder *recorder, JNIEnv *jni, struct scratch *scratch, size_t depth, jclass type,
                   uint64_t size) {
    struct arena arena = {0};
    const char *type_name = name_type(recorder->options, &arena, type);
    bool by_thread = recorder->options->threads;
    struct sample sample = {.frames = scratch->shown, .cut = depth == SAMPLES_MOST_DEPTH, .size = size};
    pthread_mutex_lock(&recorder->lock);
    if (type_name && look_up(recorder, jni, &arena, scratch, depth) && scratch->known[0].role != ROLE_AGENT) {
        choose_frames(scratch->known, depth, &sample);
        sample.type = samples_name(recorder->samples, type_name);
        sample.thread = by_thread ? samples_name(recorder->samples, scratch->thread) : NULL;
        if (sample.type && (sample.thread || !by_thread))
            samples_add(recorder->samples, &sample);
    }
    pthread_mutex_unlock(&recorder->lock);
    arena_release(&arena);
}

void recorder_take(struct recorder *recorder, JNIEnv *jni, jobject thread, jclass type, uint64_t size) {
    struct scratch *scratch = thread ? malloc(sizeof *scratch) : NULL;
    jint depth = 0;
    if (scratch &&
        (*jvm.jvmti)->GetStackTrace(jvm.jvmti, NULL, 0, SAMPLES_MOST_DEPTH, scratch->raw, &depth) == JVMTI_ERROR_NONE &&
        depth > 0) {
        if (recorder->options->threads)
            name_thread(jni, thread, scratch->thread);
        record(recorder, jni, scratch, (size_t)depth, type, size);
    }
    free(scratch);
}

const struct sampled_stack *recorder_keep(struct recorder *recorder, JNIEnv *jni) {
    struct scratch *scratch = malloc(sizeof *scratch);
    const struct sampled_stack *stack = NULL;
    jint depth = 0;
    if (scratch &&
        (*jvm.jvmti)->GetStackTrace(jvm.jvmti, NULL, 0, SAMPLES_MOST_DEPTH, scratch->raw, &depth) == JVMTI_ERROR_NONE) {
        struct arena arena = {0};
        struct sample sample = {.frames = scratch->shown, .cut = depth == SAMPLES_MOST_DEPTH};
        pthread_mutex_lock(&recorder->lock);
        if (look_up(recorder, jni, &arena, scratch, (size_t)depth)) {
            size_t probes = 0;
            while (probes < (size_t)depth && scratch->known[probes].role == ROLE_AGENT)
                probes++;
            choose_frames(scratch->known + probes, (size_t)depth - probes, &sample);
            stack = sample.depth ? samples_add(recorder->samples, &sample) : NULL;
        }
        pthread_mutex_unlock(&recorder->lock);
        arena_release(&arena);
    }
    free(scratch);
    return stack;
}

bool recorder_copy(const struct recorder *recorder, struct snapshot *into) {
    return samples_copy(recorder->samples, into);
}
