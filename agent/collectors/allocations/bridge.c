#include "agent/collectors/allocations/bridge.h"

#include "agent/base/context.h"
#include "agent/collectors/allocations/old_frames.h"
#include "agent/collectors/allocations/threads.h"
#include "agent/collectors/allocations/walked_callers.h"
#include "agent/frames/java_names.h"
#include "agent/instrument/hook.h"
#include "agent/instrument/probe_classes.h"
#include "agent/instrument/records.h"
#include "agent/jvm/hotspot.h"
#include "runtime/counting/ledger.h"
#include "runtime/counting/slow_paths.h"
#include "runtime/counting/stamps.h"
#include "runtime/options/rules.h"

struct bridge bridge;

uint32_t bridge_shape_of_class(JNIEnv *jni, jclass type) {
    jint layout = (*jni)->CallStaticIntMethod(jni, bridge.tally, bridge.layout_method, type, bridge.klass_offset,
                                              bridge.layout_offset);
    if ((*jni)->ExceptionCheck(jni))
        return 0;
    // HotSpot's layout helper: an instance's size with a flag in bit 0, or a negative word that describes an array.
    uint32_t bits = (uint32_t)layout;
    return layout > 0 ? counters_instance_shape(bits & ~1U) : counters_array_shape(bits >> 16 & 0xFF, bits & 0x3F);
}

void bridge_rehearse(JNIEnv *jni) {
    static _Atomic bool begun;
    if (atomic_exchange(&begun, true))
        return;
    (*jni)->CallStaticVoidMethod(jni, bridge.tally, bridge.rehearse_method);
    jvm_threw(jni);
}

static uint32_t shape_of_site(JNIEnv *jni, const struct recorded_site *site) {
    uint32_t shape = atomic_load_explicit(site->shape, memory_order_relaxed);
    if (shape)
        return shape;
    if (site->kind == SITE_ARRAY) {
        shape = bridge.array_shapes[probes_element(site->type, site->of_element)];
    } else {
        // The `new` has just resolved this name, so the JVM has the answer and asks no loader.
        bool boot = !site->loader || bytes_start_with(site->type, "java/lang/");
        jobject loader = boot ? NULL : (*jni)->NewLocalRef(jni, site->loader);
        jclass type = hotspot_find_class(jni, (const char *)site->type.data, loader);
        shape = jvm_threw(jni) || !type ? 0 : bridge_shape_of_class(jni, type);
    }
    atomic_store_explicit(site->shape, shape, memory_order_relaxed);
    return shape;
}

// Sets `stamp` to what probes will now read from the class.
static const struct stamped_type *stamp_class(JNIEnv *jni, jclass type, uint32_t *shape, int32_t *stamp) {
    *stamp = (*jni)->GetIntField(jni, type, bridge.stamp_field);
    const struct stamped_type *stamped = stamps_find(*stamp);
    *shape = stamped ? stamped->shape : bridge_shape_of_class(jni, type);
    char *signature = NULL;
    if (stamped || !*shape || (*jvm.jvmti)->GetClassSignature(jvm.jvmti, type, &signature, NULL) != JVMTI_ERROR_NONE)
        return stamped;
    struct bytes name = java_names_without_address(java_names_of_signature(signature));
    size_t start = (size_t)((const char *)name.data - signature);
    signature[start + name.length] = '\0';
    stamped = stamps_intern(signature + start, *shape);
    if (stamped && stamps_find_moved(*stamp) != stamped) {
        *stamp = stamped->stamp;
        (*jni)->SetIntField(jni, type, bridge.stamp_field, *stamp);
    }
    jvm_free(signature);
    return stamped;
}

int32_t bridge_stamp(JNIEnv *jni, jclass type) {
    uint32_t shape = 0;
    int32_t stamp = 0;
    const struct stamped_type *stamped = stamp_class(jni, type, &shape, &stamp);
    return stamped ? stamped->stamp : 0;
}

static struct counter *new_counter(struct counter_table *table, struct counter_key key, uint32_t shape,
                                   struct bytes type, bool of_element) {
    const struct options *options = counters_is_array(shape) ? context_enter() : NULL;
    if (!options)
        return counters_insert(table, key, shape, NULL, 0);
    struct arena arena = {0};
    const int32_t *bounds = NULL;
    bool wanted = options->histogram.count || *options->histogram_file;
    const char *name = wanted ? java_names_type(&arena, options, type, of_element) : NULL;
    size_t bound_count = name ? rules_histogram(options, name, &bounds) : 0;
    struct counter *counter = counters_insert(table, key, shape, bounds, bound_count);
    arena_release(&arena);
    context_leave();
    return counter;
}

static void JNICALL count_in_c(JNIEnv *jni, jclass self, jobject carrier, jint site_number, jint caller, jclass type,
                               jint length) {
    (void)self;
    uint64_t begun = slow_paths_begin(SLOW_PATH_COUNT);
    struct counter_table *table = threads_table(jni, carrier);
    struct counter_key key = {(uint32_t)site_number, (uint32_t)caller, 0};
    if ((key.caller & CALLER_UNCONFIRMED) && !walked_callers_recheck(jni, &key.caller)) {
        bridge_set_caller(jni, CALLER_FORGOTTEN);
        // That call fails only on a stack overflow.
        if ((*jni)->ExceptionCheck(jni)) {
            slow_paths_end(begun);
            return;
        }
    }
    uint32_t shape = 0;
    const struct stamped_type *stamped = type ? stamp_class(jni, type, &shape, &key.stamp) : NULL;
    if (!stamped)
        key.stamp = 0;
    struct counter *counter = table ? counters_find(table, key) : NULL;
    struct recorded_site site;
    if (!counter && key.caller == CALLER_METERED) {
        shape = counters_metered_shape();
        counter = table ? counters_insert(table, key, shape, NULL, 0) : NULL;
    }
    // JTally is public, and a class that was rewritten offline brings numbers of its own: trust neither.
    if (!counter && records_find(key.site, &site) && site.kind != SITE_CALL && !type == (site.type.length > 0)) {
        if (!type)
            shape = shape_of_site(jni, &site);
        if (table && shape && (stamped || !type))
            counter = new_counter(table, key, shape, stamped ? bytes_of(stamped->name) : site.type, site.of_element);
    }
    if (counter) {
        counters_add(table, counter, (uint32_t)length);
        if (key.caller & CALLER_UNCONFIRMED) {
            old_frames_confirm(jni, carrier, table, counter);
        } else if (hot_is_due(counter)) {
            bridge_rehearse(jni);
            hot_promote(key, counter->shape, probe_classes_publish_hot, jni);
        }
    } else if (!(*jni)->ExceptionCheck(jni)) {
        ledger_add_folded(counters_size(shape, (uint32_t)length));
    }
    slow_paths_end(begun);
}

static jint JNICALL size_at(JNIEnv *jni, jclass self, jint site_number) {
    (void)self;
    struct recorded_site site;
    bool is_new = records_find((uint32_t)site_number, &site) && site.kind == SITE_OBJECT;
    return is_new ? (jint)counters_size(shape_of_site(jni, &site), 0) : 0;
}

static jint JNICALL find_caller(JNIEnv *jni, jclass self) {
    (void)self;
    return (jint)walked_callers_find(jni, CALLER_FORGOTTEN);
}

static jint JNICALL check_caller(JNIEnv *jni, jclass self, jint stored) {
    (void)self;
    uint32_t found = walked_callers_find(jni, (uint32_t)stored);
    return found & OLD_FRAMES_ONCE ? CALLER_FORGOTTEN : (jint)found;
}

static void JNICALL rename_thread(JNIEnv *jni, jclass self, jobject thread) {
    (void)self;
    uint64_t begun = slow_paths_begin(SLOW_PATH_RENAME);
    threads_renamed(jni, thread);
    slow_paths_end(begun);
}

jint bridge_caller(JNIEnv *jni) {
    return (*jni)->CallStaticIntMethod(jni, bridge.tally, bridge.caller_method);
}

void bridge_set_caller(JNIEnv *jni, jint caller) {
    (*jni)->CallStaticVoidMethod(jni, bridge.tally, bridge.set_caller_method, caller);
}

void bridge_count(JNIEnv *jni, uint32_t site, jclass type, jint length) {
    (*jni)->CallStaticVoidMethod(jni, bridge.tally, bridge.count_method, type, length, (jint)site);
}

void bridge_count_object(JNIEnv *jni, uint32_t site, jobject made) {
    (*jni)->CallStaticVoidMethod(jni, bridge.tally, bridge.count_object_method, made, (jint)site);
}

void bridge_announce(JNIEnv *jni, jclass type) {
    jboolean is_throwable = (*jni)->IsAssignableFrom(jni, type, bridge.throwable_class);
    if (is_throwable || probe_traits.meets_old_code) {
        (*jni)->CallStaticVoidMethod(jni, bridge.tally, bridge.announce_method, type, is_throwable);
        jvm_threw(jni);
    }
}

bool bridge_register_natives(JNIEnv *jni) {
    static const struct {
        const char *name, *descriptor;
        void (*function)(void);
    } natives[] = {
        {"countInC", "(Ljava/lang/Object;IILjava/lang/Class;I)V", (void (*)(void))count_in_c},
        {"sizeAt", "(I)I", (void (*)(void))size_at},
        {"findCaller", "()I", (void (*)(void))find_caller},
        {"checkCaller", "(I)I", (void (*)(void))check_caller},
        {"rewrite", "(Ljava/lang/Class;[B)[B", (void (*)(void))hook_hidden_class},
        {"rename", "(Ljava/lang/Object;)V", (void (*)(void))rename_thread},
    };
    for (size_t i = 0; i < sizeof natives / sizeof natives[0]; i++)
        if (!probe_classes_bind(jni, bridge.tally, natives[i].name, natives[i].descriptor, natives[i].function))
            return false;
    return true;
}
