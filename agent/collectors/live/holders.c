#include "agent/collectors/live/holders.h"

#include "agent/base/context.h"
#include "agent/collectors/live/class_names.h"
#include "agent/collectors/live/heap.h"
#include "agent/collectors/live/live_thread.h"
#include "runtime/base/channel.h"
#include "runtime/base/clock.h"
#include "runtime/base/headroom.h"
#include "runtime/base/pattern.h"
#include "runtime/base/spelling.h"
#include "runtime/base/units.h"
#include "runtime/survival/walk_budget.h"

#include <inttypes.h>

// A tag is an object's number, with this bit once the JVM has been told to visit it.
#define QUEUED (INT64_C(1) << 32)

struct holders_query {
    const struct options *options;
    const char *expression;
    const struct pattern *location;
    uint64_t pause_ns;
    FILE *reply;
    struct problem *problem;
    bool answered;
    struct free_memory free;
    struct walk_budget budget;

    JNIEnv *jni;
    jvmtiEnv *jvmti; // its own, so that all the tags go with it
    struct heap_graph graph;
    struct class_names *names;
    struct path_end *ends;
    size_t asked_for, end_count; // samples of the locations, and those of them that are tagged
    bool survivors_only;
};

// A name that was copied from a report matches too, though it may hold a `$`.
static bool matches_name(const struct holders_query *query, const char *name) {
    return strcmp(name, query->expression) == 0 || pattern_search(query->location, name);
}

static bool is_asked_for(const struct holders_query *query, const struct cohort *cohort) {
    if (!cohort->row)
        return false;
    struct place place = snapshot_location(&cohort->row->key);
    char *text = NULL;
    if (matches_name(query, place.method))
        return true;
    if (asprintf(&text, "%s:%" PRIu32, place.method, place.line) < 0)
        return false;
    bool matches = matches_name(query, text);
    free(text);
    return matches;
}

static bool tag_sample(struct holders_query *query, const struct object_sample *sample) {
    JNIEnv *jni = query->jni;
    jobject object = (*jni)->NewLocalRef(jni, sample->handle);
    if (!object)
        return true;
    uint32_t number = heap_graph_add_object(&query->graph, 0);
    bool tagged = number && (*query->jvmti)->SetTag(query->jvmti, object, number) == JVMTI_ERROR_NONE;
    (*jni)->DeleteLocalRef(jni, object);
    query->ends[query->end_count++] = (struct path_end){number, sample->bytes, sample->bytes / sample->size};
    return tagged;
}

static bool tag_samples(struct holders_query *query, const struct live_set *live_set) {
    for (const struct cohort *cohort = live_set->cohorts; cohort; cohort = cohort->hh.next) {
        if (cohort->count == 0 || !is_asked_for(query, cohort))
            continue;
        for (const struct object_sample *sample = cohort->samples; sample < cohort->samples + cohort->count; sample++)
            if ((sample->survived || !query->survivors_only) && !tag_sample(query, sample))
                return false;
    }
    return true;
}

static struct heap_link link_of(struct holders_query *query, jvmtiHeapReferenceKind kind,
                                const jvmtiHeapReferenceInfo *info, uint32_t holder) {
    enum {
        INDEX_MASK = (1 << 28) - 1
    };
    switch (kind) {
    case JVMTI_HEAP_REFERENCE_FIELD:
        return (struct heap_link){LINK_FIELD, (uint32_t)info->field.index & INDEX_MASK};
    case JVMTI_HEAP_REFERENCE_STATIC_FIELD:
        return (struct heap_link){class_names_is_unloadable(query->names, holder) ? LINK_STATIC_OF_UNLOADABLE
                                                                                  : LINK_STATIC_FIELD,
                                  (uint32_t)info->field.index & INDEX_MASK};
    case JVMTI_HEAP_REFERENCE_ARRAY_ELEMENT:
        return (struct heap_link){.kind = LINK_ELEMENT};
    case JVMTI_HEAP_REFERENCE_THREAD:
        return (struct heap_link){.kind = LINK_THREAD};
    case JVMTI_HEAP_REFERENCE_STACK_LOCAL:
        return (struct heap_link){LINK_LOCAL_VARIABLE,
                                  class_names_add_method(query->names, info->stack_local.method) & INDEX_MASK};
    case JVMTI_HEAP_REFERENCE_JNI_GLOBAL:
    case JVMTI_HEAP_REFERENCE_JNI_LOCAL:
        return (struct heap_link){.kind = LINK_NATIVE};
    default:
        return (struct heap_link){.kind = kind >= JVMTI_HEAP_REFERENCE_JNI_GLOBAL ? LINK_JVM : LINK_OF_CLASS};
    }
}

// Runs while the JVM is paused, and so may make no call into it.
static jint JNICALL on_reference(jvmtiHeapReferenceKind kind, const jvmtiHeapReferenceInfo *info, jlong type,
                                 jlong holder_type, jlong size, jlong *tag,
                                 jlong *holder, // NOLINT(readability-non-const-parameter): JVMTI declares it so.
                                 jint length, void *context) {
    (void)holder_type;
    (void)size;
    (void)length;
    struct holders_query *query = context;
    struct heap_graph *graph = &query->graph;
    if (!walk_budget_allows(&query->budget, graph))
        return JVMTI_VISIT_ABORT;
    if (!*tag && class_names_is_primitive_array(query->names, (uint32_t)type))
        return 0;
    if (!*tag)
        *tag = heap_graph_add_object(graph, 0);
    uint32_t target = (uint32_t)*tag, from = holder ? (uint32_t)*holder : 0;
    // The graph knows each object's class, and needs no edge to it.
    if (!target || (kind != JVMTI_HEAP_REFERENCE_CLASS &&
                    !heap_graph_add_link(graph, from, target, link_of(query, kind, info, from)))) {
        query->budget.end = WALK_OUT_OF_MEMORY;
        return JVMTI_VISIT_ABORT;
    }
    // HotSpot would put the object on its visit stack once for each reference that it meets before the visit.
    if (*tag & QUEUED)
        return 0;
    *tag |= QUEUED;
    graph->objects[target].type = (uint32_t)type;
    return JVMTI_VISIT_OBJECTS;
}

static void write_early_end(const struct holders_query *query) {
    static const char consequence[] = "so some paths may be missing or roundabout";
    if (query->budget.end == WALK_OUT_OF_OBJECTS)
        fprintf(query->reply, "The walk ended at its limit, %s. --limit raises it.\n", consequence);
    else if (query->budget.end == WALK_OUT_OF_TIME)
        fprintf(query->reply, "The walk ended early at its time limit, %s. --pause raises it.\n", consequence);
    else if (query->budget.end == WALK_OUT_OF_MEMORY)
        fprintf(query->reply, "The walk ended early for lack of memory, %s. %.0f MB were free (%s).\n", consequence,
                headroom_megabytes(query->free.bytes), query->free.limit);
}

static void write_heading(const struct holders_query *query, uint64_t pause_ns) {
    size_t reached = 0;
    for (size_t i = 0; i < query->end_count; i++)
        reached += query->graph.objects[query->ends[i].object].link.kind != LINK_NONE;
    fprintf(query->reply, "The JVM was paused for %s ms to walk %s objects.\n",
            spell_number((pause_ns + UNITS_MILLISECOND - 1) / UNITS_MILLISECOND).text,
            spell_number(query->graph.reached).text);
    write_early_end(query);
    fprintf(query->reply, "It reached %s of %s sampled objects%s. Sizes are estimated from them.\n",
            spell_number(reached).text, spell_number(query->end_count).text,
            query->survivors_only ? " that had outlived a collection" : "");
}

static bool budget_memory(struct holders_query *query, struct walk_outlook outlook) {
    uint64_t least = walk_budget_least(outlook);
    if (query->free.bytes < least)
        return problem_set(query->problem,
                           "it has too little memory left to walk its heap: %.0f MB are free (%s), and at least "
                           "%.0f MB are needed",
                           headroom_megabytes(query->free.bytes), query->free.limit, headroom_megabytes(least));
    query->budget.bytes = walk_budget_bytes(outlook, query->free.bytes);
    return true;
}

static bool walk(struct holders_query *query, const struct live_set *live_set) {
    jvmtiEnv *jvmti = query->jvmti;
    if ((*jvmti)->AddCapabilities(jvmti, &(jvmtiCapabilities){.can_tag_objects = 1}) != JVMTI_ERROR_NONE)
        return problem_set(query->problem, "this JVM does not let agents walk its heap");
    // The first check is for listing the classes.
    struct walk_outlook outlook = {jvm.release, heap_committed(), 0, query->asked_for};
    query->free = headroom_free_memory();
    if (!budget_memory(query, outlook))
        return false;
    query->names = class_names_new(query->jni, jvmti, query->options, &query->graph);
    outlook.classes = query->graph.object_count;
    if (!budget_memory(query, outlook))
        return false;
    query->ends = calloc(live_set->sample_count, sizeof *query->ends);
    if (!query->names || !query->ends || !tag_samples(query, live_set))
        return problem_set(query->problem, "out of memory");
    uint64_t start = clock_ns(CLOCK_MONOTONIC);
    query->budget.deadline_ns = start + query->pause_ns;
    jvmtiError error = (*jvmti)->FollowReferences(
        jvmti, 0, NULL, NULL, &(jvmtiHeapCallbacks){.heap_reference_callback = on_reference}, query);
    uint64_t pause = clock_ns(CLOCK_MONOTONIC) - start;
    struct heap_namer namer = class_names_namer(query->names);
    if (error != JVMTI_ERROR_NONE)
        return problem_set(query->problem, "the JVM could not walk its heap");
    if (!heap_graph_find_paths(&query->graph, namer.is_weak, namer.context))
        return problem_set(query->problem, "out of memory");
    write_heading(query, pause);
    bool written = root_paths_write(query->reply, &query->graph, &namer, query->ends, query->end_count);
    return written || problem_set(query->problem, "out of memory");
}

static void run_query(JNIEnv *jni, const struct live_set *live_set, void *context) {
    enum {
        LOCAL_REFERENCES = 32
    };
    struct holders_query *query = context;
    for (const struct cohort *cohort = live_set->cohorts; cohort; cohort = cohort->hh.next) {
        if (cohort->count && is_asked_for(query, cohort)) {
            query->asked_for += cohort->count;
            query->survivors_only |= cohort->held.bytes > 0;
        }
    }
    query->jni = jni;
    problem_set(query->problem,
                query->asked_for
                    ? "out of memory"
                    : "it is following no object of such a location; `jtally report --by live` lists those that it is");
    if (!query->asked_for)
        return;
    if ((*jni)->PushLocalFrame(jni, LOCAL_REFERENCES) != JNI_OK) {
        jvm_threw(jni);
        return;
    }
    if ((*jvm.vm)->GetEnv(jvm.vm, (void **)&query->jvmti, JVMTI_VERSION_1_2) == JNI_OK) {
        query->answered = walk(query, live_set);
        class_names_free(query->names);
        (*query->jvmti)->DisposeEnvironment(query->jvmti);
    }
    (*jni)->PopLocalFrame(jni, NULL);
    heap_graph_free(&query->graph);
    free(query->ends);
}

bool holders_answer(const char *request, FILE *reply, struct problem *problem) {
    char *expression = NULL;
    struct holders_query query = {
        .budget.objects = strtoull(request, &expression, 10), .reply = reply, .problem = problem};
    query.pause_ns = *expression == ',' ? strtoull(expression + 1, &expression, 10) : 0;
    if (!query.pause_ns || *expression != ' ')
        return problem_set(problem, "the request is damaged");
    struct pattern *location = pattern_compile(expression + 1, problem);
    if (!location)
        return false;
    query.expression = expression + 1;
    query.location = location;
    query.options = context_enter();
    if (!query.options)
        problem_set(problem, CHANNEL_NOT_ATTACHED);
    else if (!live_thread_send(run_query, &query))
        problem_set(problem, "it is following no objects; start or attach jtally with +live");
    if (query.options)
        context_leave();
    pattern_free(location);
    return query.answered;
}
