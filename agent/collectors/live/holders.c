#include "agent/collectors/live/holders.h"

#include "agent/base/context.h"
#include "agent/collectors/live/class_names.h"
#include "agent/collectors/live/heap.h"
#include "agent/collectors/live/watcher.h"
#include "runtime/base/channel.h"
#include "runtime/base/clock.h"
#include "runtime/base/headroom.h"
#include "runtime/base/pattern.h"
#include "runtime/base/spelling.h"
#include "runtime/base/units.h"
#include "runtime/survival/walk_budget.h"

#include <inttypes.h>

#define DEFAULT_PAUSE (5 * UNITS_SECOND)
// A tag is an object's number, with this bit once the JVM has been told to visit it.
#define QUEUED (INT64_C(1) << 32)

struct holders_inquiry {
    const struct options *options;
    const char *expression;
    const struct pattern *location;
    uint64_t pause_ns;
    FILE *reply;
    const char *failure;
    struct problem shortage;
    struct free_memory free;
    struct walk_budget budget;

    JNIEnv *jni;
    jvmtiEnv *jvmti; // its own, so that all the tags go with it
    struct heap_graph graph;
    struct class_names *names;
    struct trail_end *ends;
    size_t end_count;
    bool survivors_only;
};

// A name that was copied from a report matches too, though it may hold a `$`.
static bool matches_name(const struct holders_inquiry *inquiry, const char *name) {
    return strcmp(name, inquiry->expression) == 0 || pattern_search(inquiry->location, name);
}

static bool is_asked_for(const struct holders_inquiry *inquiry, const struct cohort *cohort) {
    if (!cohort->row)
        return false;
    struct place place = snapshot_location(&cohort->row->key);
    char *text = NULL;
    if (matches_name(inquiry, place.method))
        return true;
    if (asprintf(&text, "%s:%" PRIu32, place.method, place.line) < 0)
        return false;
    bool matches = matches_name(inquiry, text);
    free(text);
    return matches;
}

static bool tag_specimen(struct holders_inquiry *inquiry, const struct specimen *specimen) {
    JNIEnv *jni = inquiry->jni;
    jobject object = (*jni)->NewLocalRef(jni, specimen->handle);
    if (!object)
        return true;
    uint32_t number = heap_graph_add_object(&inquiry->graph, 0);
    bool tagged = number && (*inquiry->jvmti)->SetTag(inquiry->jvmti, object, number) == JVMTI_ERROR_NONE;
    (*jni)->DeleteLocalRef(jni, object);
    inquiry->ends[inquiry->end_count++] = (struct trail_end){number, specimen->bytes, specimen->bytes / specimen->size};
    return tagged;
}

static bool tag_specimens(struct holders_inquiry *inquiry, const struct survey *survey) {
    for (const struct cohort *cohort = survey->cohorts; cohort; cohort = cohort->hh.next) {
        if (cohort->count == 0 || !is_asked_for(inquiry, cohort))
            continue;
        for (const struct specimen *specimen = cohort->specimens; specimen < cohort->specimens + cohort->count;
             specimen++)
            if ((specimen->survived || !inquiry->survivors_only) && !tag_specimen(inquiry, specimen))
                return false;
    }
    return true;
}

static struct heap_link link_of(struct holders_inquiry *inquiry, jvmtiHeapReferenceKind kind,
                                const jvmtiHeapReferenceInfo *info) {
    enum {
        INDEX_MASK = (1 << 28) - 1
    };
    switch (kind) {
    case JVMTI_HEAP_REFERENCE_FIELD:
        return (struct heap_link){LINK_FIELD, (uint32_t)info->field.index & INDEX_MASK};
    case JVMTI_HEAP_REFERENCE_STATIC_FIELD:
        return (struct heap_link){LINK_STATIC_FIELD, (uint32_t)info->field.index & INDEX_MASK};
    case JVMTI_HEAP_REFERENCE_ARRAY_ELEMENT:
        return (struct heap_link){.kind = LINK_ELEMENT};
    case JVMTI_HEAP_REFERENCE_THREAD:
        return (struct heap_link){.kind = LINK_THREAD};
    case JVMTI_HEAP_REFERENCE_STACK_LOCAL:
        return (struct heap_link){LINK_LOCAL_VARIABLE,
                                  class_names_add_method(inquiry->names, info->stack_local.method) & INDEX_MASK};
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
    struct holders_inquiry *inquiry = context;
    struct heap_graph *graph = &inquiry->graph;
    if (!walk_budget_allows(&inquiry->budget, graph))
        return JVMTI_VISIT_ABORT;
    if (!*tag && class_names_is_primitive_array(inquiry->names, (uint32_t)type))
        return 0;
    if (!*tag)
        *tag = heap_graph_add_object(graph, 0);
    uint32_t target = (uint32_t)*tag;
    // The graph knows each object's class, and needs no edge to it.
    if (!target || (kind != JVMTI_HEAP_REFERENCE_CLASS && !heap_graph_add_link(graph, holder ? (uint32_t)*holder : 0,
                                                                               target, link_of(inquiry, kind, info)))) {
        inquiry->budget.end = WALK_OUT_OF_MEMORY;
        return JVMTI_VISIT_ABORT;
    }
    // HotSpot would put the object on its visit stack once for each reference that it meets before the visit.
    if (*tag & QUEUED)
        return 0;
    *tag |= QUEUED;
    graph->objects[target].type = (uint32_t)type;
    return JVMTI_VISIT_OBJECTS;
}

static void write_early_end(const struct holders_inquiry *inquiry) {
    static const char consequence[] = "so some paths may be missing or roundabout";
    if (inquiry->budget.end == WALK_OUT_OF_OBJECTS)
        fprintf(inquiry->reply, "The walk ended at its limit, %s. --limit raises it.\n", consequence);
    else if (inquiry->budget.end == WALK_OUT_OF_TIME)
        fprintf(inquiry->reply, "The walk ended early at its time limit, %s. --pause raises it.\n", consequence);
    else if (inquiry->budget.end == WALK_OUT_OF_MEMORY)
        fprintf(inquiry->reply, "The walk ended early for lack of memory, %s. %.0f MB were free (%s).\n", consequence,
                headroom_megabytes(inquiry->free.bytes), inquiry->free.limit);
}

static void write_heading(const struct holders_inquiry *inquiry, uint64_t pause_ns) {
    size_t reached = 0;
    for (size_t i = 0; i < inquiry->end_count; i++)
        reached += inquiry->graph.objects[inquiry->ends[i].object].link.kind != LINK_NONE;
    fprintf(inquiry->reply, "The JVM was paused for %s ms to walk %s objects.\n",
            spell_number((pause_ns + UNITS_MILLISECOND - 1) / UNITS_MILLISECOND).text,
            spell_number(inquiry->graph.reached).text);
    write_early_end(inquiry);
    fprintf(inquiry->reply, "It reached %s of %s sampled objects%s. Sizes are estimated from them.\n",
            spell_number(reached).text, spell_number(inquiry->end_count).text,
            inquiry->survivors_only ? " that had outlived a collection" : "");
}

static bool budget_memory(struct holders_inquiry *inquiry, struct walk_outlook outlook) {
    uint64_t least = walk_budget_least(outlook);
    if (inquiry->free.bytes < least)
        return problem_set(&inquiry->shortage,
                           "it has too little memory left to walk its heap: %.0f MB are free (%s), and at least "
                           "%.0f MB are needed",
                           headroom_megabytes(inquiry->free.bytes), inquiry->free.limit, headroom_megabytes(least));
    inquiry->budget.bytes = walk_budget_bytes(outlook, inquiry->free.bytes);
    return true;
}

static size_t count_asked_for(const struct holders_inquiry *inquiry, const struct survey *survey) {
    size_t count = 0;
    for (const struct cohort *cohort = survey->cohorts; cohort; cohort = cohort->hh.next)
        count += cohort->count && is_asked_for(inquiry, cohort) ? cohort->count : 0;
    return count;
}

static const char *walk(struct holders_inquiry *inquiry, const struct survey *survey) {
    jvmtiEnv *jvmti = inquiry->jvmti;
    if ((*jvmti)->AddCapabilities(jvmti, &(jvmtiCapabilities){.can_tag_objects = 1}) != JVMTI_ERROR_NONE)
        return "this JVM does not let agents walk its heap";
    // The first check is for listing the classes.
    struct walk_outlook outlook = {jvm.release, heap_committed(), 0, count_asked_for(inquiry, survey)};
    inquiry->free = headroom_free_memory();
    if (!budget_memory(inquiry, outlook))
        return inquiry->shortage.text;
    inquiry->names = class_names_new(inquiry->jni, jvmti, inquiry->options, &inquiry->graph);
    outlook.classes = inquiry->graph.object_count;
    if (!budget_memory(inquiry, outlook))
        return inquiry->shortage.text;
    inquiry->ends = calloc(survey->specimen_count, sizeof *inquiry->ends);
    if (!inquiry->names || !inquiry->ends || !tag_specimens(inquiry, survey))
        return "out of memory";
    uint64_t start = clock_ns(CLOCK_MONOTONIC);
    inquiry->budget.deadline_ns = start + inquiry->pause_ns;
    jvmtiError error = (*jvmti)->FollowReferences(
        jvmti, 0, NULL, NULL, &(jvmtiHeapCallbacks){.heap_reference_callback = on_reference}, inquiry);
    uint64_t pause = clock_ns(CLOCK_MONOTONIC) - start;
    struct heap_namer namer = class_names_namer(inquiry->names);
    if (error != JVMTI_ERROR_NONE)
        return "the JVM could not walk its heap";
    if (!heap_graph_find_paths(&inquiry->graph, namer.is_weak, namer.context))
        return "out of memory";
    write_heading(inquiry, pause);
    bool written = trails_write(inquiry->reply, &inquiry->graph, &namer, inquiry->ends, inquiry->end_count);
    return written ? NULL : "out of memory";
}

static void inquire(JNIEnv *jni, const struct survey *survey, void *context) {
    enum {
        LOCAL_REFERENCES = 32
    };
    struct holders_inquiry *inquiry = context;
    bool any = false;
    for (const struct cohort *cohort = survey->cohorts; cohort; cohort = cohort->hh.next) {
        if (cohort->count && is_asked_for(inquiry, cohort)) {
            any = true;
            inquiry->survivors_only |= cohort->held.bytes > 0;
        }
    }
    inquiry->jni = jni;
    inquiry->failure = "it is following no object of such a location; `jtally report --by live` lists those that it is";
    if (!any)
        return;
    inquiry->failure = "out of memory";
    if ((*jni)->PushLocalFrame(jni, LOCAL_REFERENCES) != JNI_OK) {
        jvm_threw(jni);
        return;
    }
    if ((*jvm.vm)->GetEnv(jvm.vm, (void **)&inquiry->jvmti, JVMTI_VERSION_1_2) == JNI_OK) {
        inquiry->failure = walk(inquiry, survey);
        class_names_free(inquiry->names);
        (*inquiry->jvmti)->DisposeEnvironment(inquiry->jvmti);
    }
    (*jni)->PopLocalFrame(jni, NULL);
    heap_graph_free(&inquiry->graph);
    free(inquiry->ends);
}

bool holders_answer(const char *request, FILE *reply, struct problem *problem) {
    char *expression = NULL;
    struct holders_inquiry inquiry = {
        .budget.objects = strtoull(request, &expression, 10), .pause_ns = DEFAULT_PAUSE, .reply = reply};
    if (*expression == ',')
        inquiry.pause_ns = strtoull(expression + 1, &expression, 10);
    if (*expression != ' ')
        return problem_set(problem, "the request is damaged");
    struct pattern *location = pattern_compile(expression + 1, problem);
    if (!location)
        return false;
    inquiry.expression = expression + 1;
    inquiry.location = location;
    inquiry.options = context_enter();
    if (!inquiry.options)
        inquiry.failure = CHANNEL_NOT_ATTACHED;
    else if (!watcher_send(inquire, &inquiry))
        inquiry.failure = "it is following no objects; start or attach jtally with +live";
    if (inquiry.options)
        context_leave();
    pattern_free(location);
    return !inquiry.failure || problem_set(problem, "%s", inquiry.failure);
}
