#include "agent/collectors/stacks/recorder.h"

#include "agent/base/context.h"
#include "agent/collectors/gaps/accounts.h"
#include "agent/collectors/gaps/probeless.h"
#include "agent/collectors/stacks/jvmti_frames.h"
#include "agent/collectors/timeline/sampled_gains.h"
#include "agent/frames/current_stack.h"
#include "agent/frames/java_names.h"
#include "agent/instrument/idiom_lines.h"
#include "agent/jvm/hotspot.h"
#include "agent/jvm/java_threads.h"
#include "agent/jvm/method_version.h"
#include "runtime/sampling/samples.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    CACHE_BITS = 16,
    CACHE_SLOTS = 1 << CACHE_BITS,
    // These tell whether an object was counted: its site, a call site's generated code, and the method that holds that.
    TOP_FRAMES = 6,
};

struct known_frame {
    jmethodID method;
    int32_t location;
    uint32_t version;
    uint8_t role; // an enum frame_role
    uint8_t step; // an enum probeless_step
    const struct frame *frame;
};

struct recorder {
    const struct options *options;
    // Guards the rest. No JNI or JVMTI call is made under it, since a debugger can suspend a thread in any of them.
    pthread_mutex_t lock;
    struct stack_store *store;
    size_t cached;
    struct known_frame cache[CACHE_SLOTS];
};

// Too large for the stack of a thread that may be close to overflowing.
struct scratch {
    jvmtiFrameInfo raw[STACK_STORE_JAVA_FRAMES];
    struct known_frame known[STACK_STORE_JAVA_FRAMES];
    const struct frame *shown[STACK_STORE_MOST_DEPTH];
    char thread[COUNTERS_NAME_SIZE];
};

static jclass virtual_thread_class;

struct recorder *recorder_new(JNIEnv *jni, const struct options *options, size_t room) {
    if (options->threads && jvm.release >= 19 && !virtual_thread_class) {
        jclass found = hotspot_find_class(jni, "java/lang/VirtualThread", NULL);
        virtual_thread_class = jvm_threw(jni) ? NULL : (*jni)->NewGlobalRef(jni, found);
    }
    struct recorder *recorder = calloc(1, sizeof *recorder);
    if (!recorder || !(recorder->store = stack_store_new(SAMPLES_MEASURES, room, false))) {
        free(recorder);
        return NULL;
    }
    recorder->options = options;
    pthread_mutex_init(&recorder->lock, NULL);
    return recorder;
}

void recorder_free(struct recorder *recorder) {
    if (recorder) {
        stack_store_free(recorder->store);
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

// Lets go of the lock meanwhile. The result has no frame if memory runs out.
static struct known_frame learn(struct recorder *recorder, JNIEnv *jni, struct arena *arena, jvmtiFrameInfo frame) {
    struct known_frame known = {
        .method = frame.method, .location = (int32_t)frame.location, .version = method_version(frame.method)};
    struct place place;
    pthread_mutex_unlock(&recorder->lock);
    enum frame_role role = FRAME_UNKNOWN;
    bool named = jvmti_frames_describe(jni, recorder->options, arena, frame, &place, &role);
    known.role = (uint8_t)role;
    known.step = (uint8_t)(named ? probeless_step_of(jni, frame, place.method) : PROBELESS_NO);
    pthread_mutex_lock(&recorder->lock);
    if (!named)
        return known;
    known.frame = stack_store_frame(recorder->store, place, role);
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
        bool is_current = slot->method && slot->version == method_version(slot->method);
        scratch->known[i] = is_current ? *slot : learn(recorder, jni, arena, scratch->raw[i]);
        if (!scratch->known[i].frame)
            return false;
    }
    return true;
}

static bool is_same_place(const struct frame *a, const struct frame *b) {
    return a->place.method == b->place.method && a->place.line == b->place.line;
}

// Generated code matters only as a site, and a lambda's class only as a site or a caller.
static struct stack_trace choose_frames(struct recorder *recorder, struct scratch *scratch, size_t first, size_t end) {
    const struct known_frame *known = scratch->known + first;
    size_t shown = 0;
    bool has_caller = false;
    for (size_t i = 0; i < end - first; i++) {
        enum frame_role role = known[i].role;
        bool may_be_site = i == 0 || (i == 1 && known[0].location < 0);
        bool repeats = i + 1 < end - first && is_same_place(known[i + 1].frame, known[i].frame);
        if (role == FRAME_AGENT || (role == FRAME_GENERATED && !may_be_site) ||
            (role == FRAME_LAMBDA && (has_caller || repeats)))
            continue;
        has_caller |= frame_is_users(role);
        // The factory method of a lambda's class is called from the very line that it stands for.
        if (shown != 1 || known[0].role != FRAME_LAMBDA || !is_same_place(scratch->shown[0], known[i].frame))
            scratch->shown[shown++] = known[i].frame;
    }
    if (shown && end == STACK_STORE_JAVA_FRAMES)
        scratch->shown[shown++] =
            stack_store_frame(recorder->store, (struct place){STACK_STORE_DEEPER, 0}, FRAME_LIBRARY);
    return (struct stack_trace){.frames = scratch->shown, .depth = shown};
}

// The user's line may lie beyond the frames that are kept. Lets go of the lock meanwhile.
static void add_deep_caller(struct recorder *recorder, JNIEnv *jni, struct arena *arena, struct scratch *scratch,
                            struct stack_trace *trace) {
    if (!recorder->options->callers || frames_charged(trace->frames, trace->depth) < trace->depth)
        return;
    struct walked_call call;
    pthread_mutex_unlock(&recorder->lock);
    bool found = current_stack_walk(jni, recorder->options, false, &call) == WALK_FOUND_CALLER;
    pthread_mutex_lock(&recorder->lock);
    const struct frame *caller = found ? learn(recorder, jni, arena, call.caller).frame : NULL;
    if (caller)
        scratch->shown[trace->depth++] = caller;
}

// A virtual thread counts under its carrier.
static void name_thread(JNIEnv *jni, jobject thread, char name[COUNTERS_NAME_SIZE]) {
    jobject carrier = NULL;
    if (virtual_thread_class && (*jni)->IsInstanceOf(jni, thread, virtual_thread_class)) {
        jfieldID field = (*jni)->GetFieldID(jni, virtual_thread_class, "carrierThread", "Ljava/lang/Thread;");
        carrier = jvm_threw(jni) ? NULL : (*jni)->GetObjectField(jni, thread, field);
    }
    java_threads_name(jni, carrier ? carrier : thread, name);
}

struct sampled_object {
    const char *type; // lives in the arena; NULL if memory ran out
    bool counts_itself;
    uint64_t size, interval;
};

static struct sampled_object describe_object(const struct options *options, struct arena *arena, jclass type,
                                             uint64_t size, uint64_t interval) {
    struct sampled_object object = {.size = size, .interval = interval};
    char *signature = NULL;
    if ((*jvm.jvmti)->GetClassSignature(jvm.jvmti, type, &signature, NULL) == JVMTI_ERROR_NONE) {
        object.type = java_names_type(arena, options, java_names_of_signature(signature), false);
        object.counts_itself = probeless_counts_itself(java_names_of_signature(signature));
    }
    jvm_free(signature);
    return object;
}

// Under count=lines, with no line open, only the program's own `new`, boxes and clones are counted.
static bool escapes_meter(const struct known_frame *known, size_t depth) {
    if (accounts_line_is_open())
        return false;
    const char *name = strrchr(known[0].frame->place.method, '.');
    bool is_counted_at_call = known[0].role == FRAME_JDK && depth > 1 && name &&
                              (strcmp(name, ".valueOf") == 0 || strcmp(name, ".clone") == 0);
    const struct known_frame *maker = &known[is_counted_at_call];
    return (maker->role != FRAME_PROGRAM && maker->role != FRAME_TRACKED) || maker->step != PROBELESS_NO;
}

static bool lacks_probe(const struct known_frame *known, size_t depth) {
    if (accounts_are_metered())
        return escapes_meter(known, depth);
    size_t below = 1;
    while (known[0].role == FRAME_GENERATED && below < depth && known[below].role == FRAME_GENERATED)
        below++;
    // The program's own clone() has probes.
    bool is_generated_or_library = !frame_is_users(known[0].role) && known[0].role != FRAME_AGENT;
    return known[0].step == PROBELESS_ALLOCATES ||
           (is_generated_or_library && below < depth && known[below].step == PROBELESS_CALLS);
}

// As the object would have been counted.
static struct row_key key_of(const struct options *options, const struct known_frame *leaf, struct stack_trace trace,
                             char label[PACKAGES_LABEL_SIZE]) {
    struct row_key key = samples_key(trace, options, label);
    if (leaf->step != PROBELESS_ALLOCATES)
        key.site.line = 0;
    return key;
}

// Returns with the lock held, and the number of frames that are known: 0 if any is not.
static size_t read_stack(struct recorder *recorder, JNIEnv *jni, struct arena *arena, struct scratch *scratch,
                         jint most) {
    jint depth = 0;
    bool read = (*jvm.jvmti)->GetStackTrace(jvm.jvmti, NULL, 0, most, scratch->raw, &depth) == JVMTI_ERROR_NONE;
    pthread_mutex_lock(&recorder->lock);
    return read && look_up(recorder, jni, arena, scratch, (size_t)depth) ? (size_t)depth : 0;
}

static bool top_lacks_probe(struct recorder *recorder, JNIEnv *jni, struct arena *arena, struct scratch *scratch) {
    size_t depth = read_stack(recorder, jni, arena, scratch, TOP_FRAMES);
    pthread_mutex_unlock(&recorder->lock);
    return depth && lacks_probe(scratch->known, depth);
}

// Under count=samples, the timeline and the findings learn from samples what probes and rewriting would tell them.
static void stand_in_for_probes(const struct options *options, JNIEnv *jni, const struct scratch *scratch, size_t depth,
                                struct stack_trace trace, struct sampled_object object) {
    char label[PACKAGES_LABEL_SIZE];
    struct row_key key = samples_key(trace, options, label);
    sampled_gains_add(snapshot_location(&key), key.thread, samples_row(object.size, object.interval).totals);
    size_t nearest = 0;
    while (nearest < depth && scratch->known[nearest].role != FRAME_PROGRAM)
        nearest++;
    if (nearest < depth)
        idiom_lines_scan_frame(jni, scratch->raw[nearest], scratch->known[nearest].frame->place);
}

static void record(struct recorder *recorder, JNIEnv *jni, struct arena *arena, struct scratch *scratch,
                   struct sampled_object object, bool keeps_stack) {
    size_t depth = read_stack(recorder, jni, arena, scratch, STACK_STORE_JAVA_FRAMES);
    bool is_programs = object.type && depth && scratch->known[0].role != FRAME_AGENT;
    struct stack_trace trace = choose_frames(recorder, scratch, 0, is_programs ? depth : 0);
    if (trace.depth && depth == STACK_STORE_JAVA_FRAMES)
        add_deep_caller(recorder, jni, arena, scratch, &trace);
    if (trace.depth) {
        trace.type = stack_store_name(recorder->store, object.type);
        trace.thread = recorder->options->threads ? stack_store_name(recorder->store, scratch->thread) : NULL;
    }
    bool has_probes = recorder->options->count != COUNT_SAMPLES;
    bool uncounted = has_probes && trace.depth && !object.counts_itself && lacks_probe(scratch->known, depth);
    if (trace.depth && keeps_stack) {
        struct stored_stack *stack = stack_store_find(recorder->store, trace);
        samples_add(stack, object.size, object.interval);
        if (!uncounted)
            samples_add_part(stack, object.size, object.interval);
    }
    pthread_mutex_unlock(&recorder->lock);
    char label[PACKAGES_LABEL_SIZE];
    struct row_key key = uncounted ? key_of(recorder->options, scratch->known, trace, label) : (struct row_key){0};
    accounts_add_sample(uncounted ? &key : NULL, object.size, object.interval);
    if (!has_probes && trace.depth)
        stand_in_for_probes(recorder->options, jni, scratch, depth, trace, object);
}

void recorder_take(struct recorder *recorder, JNIEnv *jni, jobject thread, jclass type, uint64_t size,
                   uint64_t interval, bool keeps_stack) {
    struct scratch *scratch = thread ? malloc(sizeof *scratch) : NULL;
    struct arena arena = {0};
    if (scratch && (keeps_stack || top_lacks_probe(recorder, jni, &arena, scratch))) {
        if (recorder->options->threads)
            name_thread(jni, thread, scratch->thread);
        record(recorder, jni, &arena, scratch, describe_object(recorder->options, &arena, type, size, interval),
               keeps_stack);
    } else {
        accounts_add_sample(NULL, size, interval);
    }
    arena_release(&arena);
    free(scratch);
}

const struct stored_stack *recorder_keep(struct recorder *recorder, JNIEnv *jni) {
    struct scratch *scratch = malloc(sizeof *scratch);
    if (!scratch)
        return NULL;
    struct arena arena = {0};
    size_t depth = read_stack(recorder, jni, &arena, scratch, STACK_STORE_JAVA_FRAMES), probes = 0;
    while (probes < depth && scratch->known[probes].role == FRAME_AGENT)
        probes++;
    struct stack_trace trace = choose_frames(recorder, scratch, probes, depth);
    const struct stored_stack *stack = trace.depth ? stack_store_find(recorder->store, trace) : NULL;
    pthread_mutex_unlock(&recorder->lock);
    arena_release(&arena);
    free(scratch);
    return stack;
}

struct snapshot *recorder_parts(const struct recorder *recorder) {
    return samples_parts(recorder->store, recorder->options);
}

bool recorder_copy(const struct recorder *recorder, struct snapshot *into) {
    return samples_copy(recorder->store, into);
}
