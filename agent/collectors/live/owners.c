#include "agent/collectors/live/owners.h"

#include "agent/base/context.h"
#include "agent/jvm/hotspot.h"
#include "runtime/base/array.h"
#include "runtime/base/headroom.h"

#include <classfile_constants.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_STEPS = 100000,    // for the growing suspects, and as many again for the others
    MOST_FOR_ONE = 30000,   // suspect
    LEAST_FOR_SAMPLE = 256, // steps
    MOST_DEPTH = 12,
    LONG_ARRAY = 64,       // elements, from which on they are taken for separate things
    STEPS_FOR_ELEMENT = 8, // an allowance, by which a long array is thinned
    TELLING_MATCHES = 5,
    MOST_MEMORY = 32 << 20,
    LOCAL_REFERENCES = 2 * MOST_DEPTH + 32,
};

// The walk ends at the first three, which lead to everything, and at a Reference's own fields.
enum known_class {
    CLASS_CLASS,
    CLASS_LOADER,
    CLASS_THREAD,
    CLASS_REFERENCE,
    CLASS_SOFT_REFERENCE,
    CLASS_OBJECT_ARRAY,
    KNOWN_CLASSES,
};

// A class's tag is the negative of one more than its place.
struct walked_class {
    jfieldID *fields; // those of an instance that hold references
    size_t field_count;
    bool is_array, leads_everywhere;
};

// How a walk came to an object. A branch is one sample, or one element of a long array.
struct arrival {
    uint32_t parent, sample, branch; // 0 for no parent
    float weight;                    // how many such paths it stands for
};

// An object's tag is its place. The first is unused.
struct walked_object {
    float bytes;     // that it stands for if it is a sample, its size if it only looks like one, and otherwise 0
    uint8_t suspect; // whose it is, or looks to be
    bool is_sample;
    uint8_t walk; // one more than the suspect whose walk last met it
    bool open;    // the walk is below it
    bool shared;  // several branches lead to it, so none of them owns it
    struct arrival arrival;
};

// Of a growing suspect's samples.
struct likeness {
    jlong type;
    const char *method; // that they are charged to
    float smallest, largest;
};

struct examination {
    JNIEnv *jni;
    jvmtiEnv *jvmti; // its own, so that all the tags go with it
    jclass known[KNOWN_CLASSES];
    jfieldID referent;
    struct walked_class *classes;
    struct walked_object *objects;
    size_t class_count, object_count;
    struct likeness likenesses[OWNERSHIP_MOST_GROWING];
    // Of the walk from one suspect.
    uint8_t walk;
    const char *method;
    jlong own_class;
    uint32_t branches;
    int steps_left; // for the sample at hand
};

static void add_fields(struct examination *exam, struct walked_class *walked, jclass type) {
    jint count = 0;
    jfieldID *ids = NULL;
    if ((*exam->jvmti)->GetClassFields(exam->jvmti, type, &count, &ids) != JVMTI_ERROR_NONE)
        return;
    for (jint i = 0; i < count; i++) {
        jint modifiers = JVM_ACC_STATIC;
        char *signature = NULL;
        (*exam->jvmti)->GetFieldModifiers(exam->jvmti, type, ids[i], &modifiers);
        (*exam->jvmti)->GetFieldName(exam->jvmti, type, ids[i], NULL, &signature, NULL);
        if (!(modifiers & JVM_ACC_STATIC) && signature && (*signature == 'L' || *signature == '['))
            (void)ARRAY_APPEND(walked->fields, walked->field_count, ids[i]);
        jvm_free(signature);
    }
    jvm_free((void *)ids);
}

static struct walked_class describe(struct examination *exam, jclass type) {
    JNIEnv *jni = exam->jni;
    struct walked_class walked = {.is_array = (*jni)->IsAssignableFrom(jni, type, exam->known[CLASS_OBJECT_ARRAY])};
    for (size_t i = CLASS_CLASS; i <= CLASS_THREAD; i++)
        walked.leads_everywhere |= (*jni)->IsAssignableFrom(jni, type, exam->known[i]);
    jclass at = (*jni)->NewLocalRef(jni, type);
    while (at && !(*jni)->IsSameObject(jni, at, exam->known[CLASS_REFERENCE])) {
        add_fields(exam, &walked, at);
        jclass parent = (*jni)->GetSuperclass(jni, at);
        (*jni)->DeleteLocalRef(jni, at);
        at = parent;
    }
    (*jni)->DeleteLocalRef(jni, at);
    return walked;
}

// The tag of the object's class, or 0 on failure.
static jlong class_of(struct examination *exam, jobject object) {
    jclass type = (*exam->jni)->GetObjectClass(exam->jni, object);
    jlong tag = 0;
    if ((*exam->jvmti)->GetTag(exam->jvmti, type, &tag) == JVMTI_ERROR_NONE && tag >= 0) {
        struct walked_class walked = describe(exam, type);
        tag = ARRAY_APPEND(exam->classes, exam->class_count, walked) ? -(jlong)exam->class_count : 0;
        (*exam->jvmti)->SetTag(exam->jvmti, type, tag);
        if (!tag)
            free((void *)walked.fields);
    }
    (*exam->jni)->DeleteLocalRef(exam->jni, type);
    return tag;
}

// The object's place, or 0 on failure and for a class.
static uint32_t place_of(struct examination *exam, jobject object) {
    jlong tag = 0;
    if ((*exam->jvmti)->GetTag(exam->jvmti, object, &tag) != JVMTI_ERROR_NONE || tag < 0)
        return 0;
    if (!tag && ARRAY_APPEND(exam->objects, exam->object_count, (struct walked_object){0}))
        (*exam->jvmti)->SetTag(exam->jvmti, object, tag = (jlong)exam->object_count - 1);
    return (uint32_t)tag;
}

// Gives an object that is no sample to the suspect that has samples of its class and size, if only one has, or only
// one in the method whose objects hold it.
static void guess_suspect(const struct examination *exam, jobject object, jlong type, struct walked_object *walked) {
    jlong size = 0;
    size_t matches[2] = {0}; // by whether the method is the same
    for (size_t i = 0; i < OWNERSHIP_MOST_GROWING; i++) {
        const struct likeness *likeness = &exam->likenesses[i];
        if (likeness->type == type && !size)
            (*exam->jvmti)->GetObjectSize(exam->jvmti, object, &size);
        if (likeness->type == type && (float)size >= likeness->smallest && (float)size <= likeness->largest) {
            bool nearby = strcmp(likeness->method, exam->method) == 0;
            walked->suspect = nearby || !matches[true] ? (uint8_t)i : walked->suspect;
            matches[nearby]++;
        }
    }
    walked->bytes = matches[matches[true] > 0] == 1 ? (float)size : 0;
}

static void visit(struct examination *exam, jobject object, jlong holder_class, struct arrival arrival, int depth);

static void visit_elements(struct examination *exam, jobjectArray array, struct arrival arrival, int depth) {
    JNIEnv *jni = exam->jni;
    jsize length = (*jni)->GetArrayLength(jni, array);
    int64_t stride = length < LONG_ARRAY ? 1 : 1 + (int64_t)length * STEPS_FOR_ELEMENT / (exam->steps_left + 1);
    arrival.weight *= (float)stride;
    for (int64_t i = 0; i < length && exam->steps_left > 0; i += stride) {
        jobject element = (*jni)->GetObjectArrayElement(jni, array, (jsize)i);
        arrival.branch = length < LONG_ARRAY ? arrival.branch : ++exam->branches;
        // One element must not use up the steps, or no second one could show that what it leads to is shared.
        int reserved = length < LONG_ARRAY ? 0 : exam->steps_left / 4 * 3;
        exam->steps_left -= reserved;
        if (!jvm_threw(jni))
            visit(exam, element, 0, arrival, depth);
        exam->steps_left += reserved;
    }
}

static void visit_contents(struct examination *exam, jobject object, jlong type, struct arrival arrival, int depth) {
    // A copy, since the classes move as more are met.
    struct walked_class walked = exam->classes[-type - 1];
    if (walked.is_array)
        visit_elements(exam, object, arrival, depth);
    for (size_t i = 0; i < walked.field_count && exam->steps_left > 0; i++)
        visit(exam, (*exam->jni)->GetObjectField(exam->jni, object, walked.fields[i]), type, arrival, depth);
}

// Deletes the reference. `holder_class` is 0 unless a field holds the object.
static void visit(struct examination *exam, jobject object, jlong holder_class, struct arrival arrival, int depth) {
    if (!object)
        return;
    exam->steps_left--;
    jlong type = class_of(exam, object);
    // The next node of a list is no part of this one.
    bool follows = type && type != exam->own_class && !exam->classes[-type - 1].leads_everywhere;
    uint32_t place = follows ? place_of(exam, object) : 0;
    struct walked_object *walked = &exam->objects[place];
    if (place && walked->walk == exam->walk) {
        bool from_aside = holder_class && holder_class != type && walked->arrival.branch != arrival.branch;
        walked->shared |= !walked->open && (walked->arrival.sample != arrival.sample || from_aside);
    } else if (place) {
        *walked =
            (struct walked_object){walked->bytes, walked->suspect, walked->is_sample, exam->walk, true, false, arrival};
        if (!walked->is_sample)
            guess_suspect(exam, object, type, walked);
        arrival.parent = place;
        if (depth < MOST_DEPTH)
            visit_contents(exam, object, type, arrival, depth + 1);
        exam->objects[place].open = false;
    }
    (*exam->jni)->DeleteLocalRef(exam->jni, object);
}

// False for a SoftReference that has been cleared.
static bool walk_sample(struct examination *exam, const struct leak_suspect *suspect, jobject object, double weight) {
    exam->branches++;
    struct arrival arrival = {.sample = exam->branches, .branch = exam->branches, .weight = (float)weight};
    exam->own_class = class_of(exam, object);
    if (suspect->soft_references) {
        // A cohort's objects are of one name, which does not make them of one class.
        bool is_soft = (*exam->jni)->IsInstanceOf(exam->jni, object, exam->known[CLASS_SOFT_REFERENCE]);
        jobject referent = is_soft ? (*exam->jni)->GetObjectField(exam->jni, object, exam->referent) : NULL;
        visit(exam, referent, 0, arrival, 0);
        return referent != NULL;
    }
    if (exam->own_class)
        visit_contents(exam, object, exam->own_class, arrival, 0);
    return true;
}

static bool is_owned(const struct examination *exam, const struct walked_object *object) {
    while (!object->shared && object->arrival.parent)
        object = &exam->objects[object->arrival.parent];
    return !object->shared;
}

// Two cohorts that are both sampled thinly have few samples in common, and then likeness is the better evidence. It is
// none for a suspect that does not grow, whose contents cannot be what grows.
static void sum_holdings(const struct examination *exam, struct ownership *ownership, size_t owner, double scale) {
    struct {
        double sampled, alike, met;
    } sums[OWNERSHIP_MOST_GROWING] = {0};
    for (const struct walked_object *at = exam->objects; at < exam->objects + exam->object_count; at++) {
        if (at->bytes == 0 || at->walk != exam->walk || !is_owned(exam, at))
            continue;
        sums[at->suspect].met++;
        *(at->is_sample ? &sums[at->suspect].sampled : &sums[at->suspect].alike) += at->bytes * at->arrival.weight;
    }
    for (size_t i = 0; i < ownership->growing; i++) {
        const struct cohort *part = ownership->suspects[i].cohort;
        bool thin = owner < ownership->growing && sums[i].met * part->count < TELLING_MATCHES * part->held.objects;
        ownership->suspects[owner].holds[i] = scale * fmax(sums[i].sampled, thin ? sums[i].alike : 0);
    }
}

// Returns how many of the suspect's objects the walked samples stand for.
static double walk_suspect(struct examination *exam, struct leak_suspect *suspect, int steps) {
    JNIEnv *jni = exam->jni;
    const struct cohort *cohort = suspect->cohort;
    exam->method = snapshot_location(&cohort->row->key).method;
    double walked = 0, cleared = 0;
    int each = (int)fmax(LEAST_FOR_SAMPLE, steps / fmin(cohort->count, cohort->held.objects + 1));
    for (const struct object_sample *at = cohort->samples; at < cohort->samples + cohort->count && steps > 0; at++) {
        jobject object = at->survived ? (*jni)->NewLocalRef(jni, at->handle) : NULL;
        if (!object)
            continue;
        double weight = at->bytes / at->size;
        exam->steps_left = each;
        cleared += walk_sample(exam, suspect, object, weight) ? 0 : weight;
        walked += weight;
        steps -= each - exam->steps_left;
        (*jni)->DeleteLocalRef(jni, object);
    }
    suspect->cleared = cleared > walked / 2;
    return walked;
}

static void tag_samples(struct examination *exam, const struct cohort *cohort, uint8_t suspect) {
    struct likeness *likeness = &exam->likenesses[suspect];
    for (const struct object_sample *at = cohort->samples; at < cohort->samples + cohort->count; at++) {
        jobject object = at->survived ? (*exam->jni)->NewLocalRef(exam->jni, at->handle) : NULL;
        uint32_t place = object ? place_of(exam, object) : 0;
        if (place) {
            exam->objects[place] = (struct walked_object){.bytes = at->bytes, .suspect = suspect, .is_sample = true};
            if (!likeness->type)
                *likeness = (struct likeness){class_of(exam, object), snapshot_location(&cohort->row->key).method,
                                              at->size, at->size};
            likeness->smallest = fminf(likeness->smallest, at->size);
            likeness->largest = fmaxf(likeness->largest, at->size);
        }
        (*exam->jni)->DeleteLocalRef(exam->jni, object);
    }
}

static bool is_of_soft_references(const struct examination *exam, const struct cohort *cohort) {
    JNIEnv *jni = exam->jni;
    jobject object = NULL;
    for (uint32_t i = 0; !object && cohort->row && cohort->held.bytes > 0 && i < cohort->count; i++)
        object = (*jni)->NewLocalRef(jni, cohort->samples[i].handle);
    bool soft = object && (*jni)->IsInstanceOf(jni, object, exam->known[CLASS_SOFT_REFERENCE]);
    (*jni)->DeleteLocalRef(jni, object);
    return soft;
}

static bool prepare(struct examination *exam) {
    static const char *const names[KNOWN_CLASSES] = {
        "java/lang/Class",         "java/lang/ClassLoader",       "java/lang/Thread",
        "java/lang/ref/Reference", "java/lang/ref/SoftReference", "[Ljava/lang/Object;"};
    JNIEnv *jni = exam->jni;
    for (size_t i = 0; i < KNOWN_CLASSES; i++) {
        exam->known[i] = hotspot_find_class(jni, names[i], NULL);
        if (jvm_threw(jni) || !exam->known[i])
            return false;
    }
    exam->referent = (*jni)->GetFieldID(jni, exam->known[CLASS_REFERENCE], "referent", "Ljava/lang/Object;");
    return !jvm_threw(jni) && ARRAY_APPEND(exam->objects, exam->object_count, (struct walked_object){0}) &&
           (*exam->jvmti)->AddCapabilities(exam->jvmti, &(jvmtiCapabilities){.can_tag_objects = 1}) == JVMTI_ERROR_NONE;
}

static void examine(struct examination *exam, const struct live_set *live_set, struct ownership *ownership) {
    for (struct cohort *cohort = live_set->cohorts; cohort; cohort = cohort->hh.next)
        if (is_of_soft_references(exam, cohort))
            ownership_add_soft_references(ownership, cohort);
    for (size_t i = 0; i < ownership->growing; i++)
        tag_samples(exam, ownership->suspects[i].cohort, (uint8_t)i);
    for (size_t i = 0; i < ownership->count; i++) {
        size_t peers = i < ownership->growing ? ownership->growing : ownership->count - ownership->growing;
        exam->walk++;
        struct leak_suspect *suspect = &ownership->suspects[i];
        double walked = walk_suspect(exam, suspect, (int)fmin(MOST_FOR_ONE, MOST_STEPS / (double)peers));
        sum_holdings(exam, ownership, i, suspect->cohort->held.objects / fmax(1, walked));
    }
}

bool owners_examine(JNIEnv *jni, const struct live_set *live_set, struct ownership *ownership) {
    struct examination exam = {.jni = jni};
    if (headroom_free_memory().bytes < MOST_MEMORY || (*jni)->PushLocalFrame(jni, LOCAL_REFERENCES) != JNI_OK) {
        jvm_threw(jni);
        return false;
    }
    bool ready = (*jvm.vm)->GetEnv(jvm.vm, (void **)&exam.jvmti, JVMTI_VERSION_1_2) == JNI_OK && prepare(&exam);
    if (ready)
        examine(&exam, live_set, ownership);
    if (exam.jvmti)
        (*exam.jvmti)->DisposeEnvironment(exam.jvmti);
    (*jni)->PopLocalFrame(jni, NULL);
    for (size_t i = 0; i < exam.class_count; i++)
        free((void *)exam.classes[i].fields);
    free(exam.classes);
    free(exam.objects);
    return ready;
}
