#include "agent/collectors/offheap/takers.h"

#include "agent/frames/current_stack.h"
#include "agent/frames/java_names.h"
#include "agent/frames/method_cache.h"
#include "agent/jvm/method_version.h"
#include "runtime/options/rules.h"

enum {
    FIRST_BATCH = 8,
    LARGEST_BATCH = 128,
    MOST_FRAMES = 2048,
    FIELD_BITS = 4,
    FIELD_MASK = (1 << FIELD_BITS) - 1,
};

// What a method on the stack says of the memory.
enum clue {
    CLUE_NONE,
    CLUE_UNSAFE, // too general to be the site
    CLUE_DIRECT_BUFFER,
    CLUE_SEGMENT,
    CLUE_POOL,
    CLUE_ZIP,
    CLUE_DEFLATER,
    CLUE_INFLATER,
};

// A class may have been moved to another package, as Netty often is. The last match counts.
static const struct {
    const char *owner, *method;
    enum clue clue;
} clues[] = {
    {"/misc/Unsafe", "", CLUE_UNSAFE},
    {"java/nio/DirectByteBuffer", "<init>", CLUE_DIRECT_BUFFER},
    {"jdk/internal/foreign/", "", CLUE_SEGMENT},
    {"/PoolArena$DirectArena", "newChunk", CLUE_POOL},
    {"java/util/zip/", "", CLUE_ZIP},
    {"java/util/zip/Deflater", "init", CLUE_DEFLATER},
    {"java/util/zip/Inflater", "init", CLUE_INFLATER},
};

struct method_facts {
    enum frame_role role;
    enum clue clue;
};

static struct method_cache known_facts; // a role above a clue

void takers_reset(void) {
    method_cache_clear(&known_facts);
}

static struct method_facts learn(JNIEnv *jni, const struct options *options, jmethodID method) {
    struct arena arena = {0};
    struct java_frame frame;
    struct method_facts facts = {0};
    if (current_stack_describe(jni, &arena, (jvmtiFrameInfo){method, 0}, &frame)) {
        struct bytes owner = frame.method.owner;
        facts.role = frame_roles_of(options, &frame.method, (struct class_source){.jni = jni, .loader = frame.loader});
        for (size_t i = 0; i < sizeof clues / sizeof *clues; i++)
            if (memmem(owner.data, owner.length, clues[i].owner, strlen(clues[i].owner)) &&
                bytes_start_with(frame.method.name, clues[i].method))
                facts.clue = clues[i].clue;
    }
    if (frame.loader)
        (*jni)->DeleteLocalRef(jni, frame.loader);
    arena_release(&arena);
    return facts;
}

static struct method_facts facts_of(JNIEnv *jni, const struct options *options, jmethodID method) {
    uint8_t known;
    if (method_cache_find(&known_facts, method, &known))
        return (struct method_facts){known >> FIELD_BITS, known & FIELD_MASK};
    struct method_facts facts = learn(jni, options, method);
    if (facts.role != FRAME_UNKNOWN)
        method_cache_put(&known_facts, method, (uint8_t)(facts.role << FIELD_BITS | facts.clue));
    return facts;
}

struct taker_search {
    struct taker *taker;
    struct charge charge;
    jmethodID previous;
    bool is_stream, is_zip;
};

static void follow_clue(struct taker_search *search, enum clue clue) {
    uint32_t *kind = &search->taker->kind;
    if (*kind == OFFHEAP_UNSAFE && (clue == CLUE_DIRECT_BUFFER || clue == CLUE_SEGMENT))
        *kind = clue == CLUE_SEGMENT ? OFFHEAP_SEGMENT : OFFHEAP_DIRECT_BUFFER;
    if ((*kind == OFFHEAP_UNSAFE || *kind == OFFHEAP_DIRECT_BUFFER) && clue == CLUE_POOL)
        *kind = OFFHEAP_POOL;
    if (*kind == OFFHEAP_DEFLATER && clue == CLUE_INFLATER)
        *kind = OFFHEAP_INFLATER;
    search->is_stream |= clue == CLUE_DEFLATER || clue == CLUE_INFLATER;
    search->is_zip |= !search->taker->site && (search->is_stream || clue == CLUE_ZIP);
}

// A native method has no lines, so the one that called it is the site, and a lambda's class is passed over likewise.
static void see_frame(struct taker_search *search, jvmtiFrameInfo frame, struct method_facts facts) {
    struct taker *taker = search->taker;
    follow_clue(search, facts.clue);
    bool is_plumbing = frame.location < 0 || facts.clue == CLUE_UNSAFE;
    bool is_pool_probe = facts.role == FRAME_AGENT && !taker->site && taker->kind == OFFHEAP_POOLED_BUFFER;
    if (facts.role == FRAME_LAMBDA || facts.role == FRAME_LIBRARY_LAMBDA || facts.role == FRAME_GENERATED ||
        is_pool_probe)
        return;
    if (!taker->site && (!is_plumbing || taker->kind == OFFHEAP_MALLOC)) {
        taker->site = frame.method;
        taker->site_at = (int32_t)frame.location;
    }
    if (!taker->library && facts.role == FRAME_LIBRARY)
        taker->library = frame.method;
    if ((!is_plumbing || facts.role == FRAME_AGENT) && charge_offer(&search->charge, facts.role)) {
        taker->caller = frame.method;
        taker->caller_at = (int32_t)frame.location;
        taker->called = search->previous;
    }
    search->previous = frame.method;
}

bool takers_find(JNIEnv *jni, const struct options *options, enum offheap_kind kind, struct taker *taker) {
    *taker = (struct taker){.kind = kind};
    struct taker_search search = {.taker = taker};
    jvmtiFrameInfo frames[LARGEST_BATCH];
    bool reads_all = rules_tracks_any(options), is_done = !jni;
    // The JVM walks from the top for every batch, so they grow fast.
    for (jint depth = 0, batch = FIRST_BATCH, count = 0; !is_done && depth < MOST_FRAMES;
         depth += batch, batch = batch < LARGEST_BATCH ? 4 * batch : batch) {
        if ((*jvm.jvmti)->GetStackTrace(jvm.jvmti, NULL, depth, batch, frames, &count) != JVMTI_ERROR_NONE)
            break;
        for (jint i = 0; i < count && !is_done; i++) {
            see_frame(&search, frames[i], facts_of(jni, options, frames[i].method));
            is_done = options->callers ? search.charge.is_settled && !reads_all : taker->site != NULL;
        }
        is_done |= count < batch;
    }
    if (taker->caller)
        taker->library = NULL;
    taker->versions =
        (taker->site ? method_version(taker->site) * 31 : 0) + (taker->caller ? method_version(taker->caller) : 0);
    // The JDK may share zlib with a JNI library, but its streams are weighed already.
    return !search.charge.is_agents && (kind != OFFHEAP_DEFLATER || search.is_stream) &&
           (kind != OFFHEAP_MALLOC || !search.is_zip);
}

static struct place name_place(JNIEnv *jni, const struct options *options, struct arena *arena, jmethodID method,
                               int32_t at) {
    struct java_frame frame = {0};
    struct place place = {0};
    if (method && current_stack_describe(jni, arena, (jvmtiFrameInfo){method, at}, &frame))
        place = (struct place){java_names_method(arena, options, &frame.method), frame.line};
    if (frame.loader)
        (*jni)->DeleteLocalRef(jni, frame.loader);
    return place;
}

struct row_key takers_name(JNIEnv *jni, const struct options *options, const struct taker *taker, struct arena *arena,
                           char label[PACKAGES_LABEL_SIZE]) {
    if (taker->kind == OFFHEAP_POOL)
        return (struct row_key){.site.method = OFFHEAP_POOL_LOCATION};
    struct row_key key = {.site = name_place(jni, options, arena, taker->site, taker->site_at)};
    if (!key.site.method)
        return (struct row_key){.site.method = taker->site ? SNAPSHOT_UNKNOWN : "<native thread>"};
    if (taker->caller == taker->site && taker->caller_at == taker->site_at)
        return key;
    key.library = !frame_is_users(facts_of(jni, options, taker->site).role);
    if (options->callers && taker->caller) {
        key.caller = name_place(jni, options, arena, taker->caller, taker->caller_at);
        key.via = name_place(jni, options, arena, taker->called, 0).method;
    } else if (options->callers && options->app.count) {
        const char *library = name_place(jni, options, arena, taker->library, 0).method;
        packages_label_library(library ? library : key.site.method, label);
        key.caller.method = label;
    }
    return key;
}
