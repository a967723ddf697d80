// A block runs inside a native call, which keeps a virtual thread on its carrier, and so in one table of counters.
#include "agent/collectors/allocations/meter.h"

#include "agent/base/context.h"
#include "agent/collectors/allocations/row_names.h"
#include "agent/collectors/allocations/threads.h"
#include "agent/instrument/hook.h"
#include "agent/instrument/uncounted.h"
#include "agent/jvm/hotspot.h"
#include "agent/jvm/jvm_bytes.h"
#include "runtime/base/embed.h"
#include "runtime/base/spelling.h"
#include "runtime/counting/other_threads.h"
#include "runtime/sampling/thread_gap.h"

#include <inttypes.h>
#include <pthread.h>

EMBED_FILE(probe_meter_class, "probe/java/lang/JTallyMeter.class");

// What the JVM may make for itself in a block, such as string constants.
#define OWN_BYTES_OF_BLOCK 1024

struct measurement {
    const struct counter_table *table;
    struct reading *since; // NULL while paused
    struct snapshot *gains;
    bool lost;            // memory ran out
    uint64_t inner_bytes; // of the gains, those of measurements within it
    const struct java_thread *thread;
    uint64_t jvm_bytes, classes; // the JVM's figure and the classes loaded, while it was not paused
};

static pthread_key_t innermost_key;
static jclass state_class;
static jmethodID carrier_method, run_method;
static _Atomic unsigned current_run; // 0 between runs

static void resume(struct measurement *measurement) {
    if (measurement->since)
        return;
    measurement->since = reading_take(measurement->table);
    measurement->lost |= !measurement->since;
    measurement->jvm_bytes -= jvm_bytes_of(measurement->thread);
    measurement->classes -= hook_classes_seen();
}

static void suspend(struct measurement *measurement) {
    if (!measurement->since)
        return;
    measurement->jvm_bytes += jvm_bytes_of(measurement->thread);
    measurement->classes += hook_classes_seen();
    measurement->lost |= !reading_add_gains(measurement->since, row_names_fill, measurement->gains);
    free(measurement->since);
    measurement->since = NULL;
}

static void JNICALL pause_thread(JNIEnv *jni, jclass self, jboolean paused) {
    (void)jni;
    (void)self;
    struct measurement *innermost = pthread_getspecific(innermost_key);
    if (innermost)
        (paused ? suspend : resume)(innermost);
}

static void write_place(FILE *out, struct place place) {
    fputc('\t', out);
    spell_name(out, place.method ? place.method : "", "");
    fprintf(out, "\t%" PRIu32, place.line);
}

static jbyteArray encode(JNIEnv *jni, const struct snapshot *gains) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return NULL;
    for (const struct row *row = gains->rows; row; row = row->hh.next) {
        fprintf(out, "%" PRIu64 "\t%" PRIu64 "\t", row->totals.objects, row->totals.bytes);
        spell_name(out, row->key.type, "");
        write_place(out, row->key.site);
        write_place(out, row->key.caller);
        fputc('\n', out);
    }
    jbyteArray encoded = fclose(out) == 0 && size <= INT32_MAX ? (*jni)->NewByteArray(jni, (jsize)size) : NULL;
    if (encoded)
        (*jni)->SetByteArrayRegion(jni, encoded, 0, (jsize)size, (const jbyte *)text);
    free(text);
    return encoded;
}

// Code that could not be rewritten must not pass a budget for that reason.
static bool add_gap(struct measurement *measurement, uint64_t counted) {
    static const struct row_key key = {.type = SNAPSHOT_UNKNOWN, .site = {"<not counted>", 0}};
    uint64_t gap = snapshot_less(measurement->jvm_bytes, counted);
    return !uncounted_may_allocate() || gap <= OWN_BYTES_OF_BLOCK + measurement->classes * THREAD_GAP_BYTES_PER_CLASS ||
           snapshot_add(measurement->gains, &key, (struct totals){1, gap}, NULL, 0);
}

// Leaves the block's exception pending.
static void run_block(JNIEnv *jni, jobject block, struct measurement *measurement) {
    struct measurement *outer = pthread_getspecific(innermost_key);
    if (pthread_setspecific(innermost_key, measurement) != 0) {
        measurement->lost = true;
        return;
    }
    resume(measurement);
    (*jni)->CallVoidMethod(jni, block, run_method);
    suspend(measurement);
    measurement->lost |= !add_gap(measurement, snapshot_totals(measurement->gains).bytes - measurement->inner_bytes);
    pthread_setspecific(innermost_key, outer);
    if (outer)
        outer->inner_bytes += snapshot_totals(measurement->gains).bytes;
    for (const struct row *row = measurement->gains->rows; outer && row; row = row->hh.next)
        outer->lost |= measurement->lost || !snapshot_add_row(outer->gains, row);
}

static jbyteArray JNICALL measure(JNIEnv *jni, jclass self, jobject block, jboolean all_threads) {
    (void)self;
    unsigned run = current_run;
    jobject carrier = run && block ? (*jni)->CallStaticObjectMethod(jni, state_class, carrier_method) : NULL;
    if ((*jni)->ExceptionCheck(jni) || !carrier)
        return NULL;
    struct measurement measurement = {
        .table = threads_table(jni, carrier), .gains = snapshot_new(), .thread = java_threads_current()};
    jbyteArray result = NULL;
    struct other_threads others = {0};
    if (measurement.table && measurement.gains && (!all_threads || other_threads_begin(&others, measurement.table))) {
        run_block(jni, block, &measurement);
        // Only now, since an enclosing measurement takes just this thread's part.
        measurement.lost |= all_threads && !other_threads_add_gains(&others, row_names_fill, measurement.gains);
        if (!(*jni)->ExceptionCheck(jni) && !measurement.lost && run == current_run)
            result = encode(jni, measurement.gains);
    }
    other_threads_free(&others);
    snapshot_free(measurement.gains);
    return result;
}

static bool define(JNIEnv *jni, const struct probe_classes *classes) {
    state_class = classes->state;
    carrier_method = (*jni)->GetStaticMethodID(jni, state_class, "carrier", "()Ljava/lang/Object;");
    jclass runnable = carrier_method ? hotspot_find_class(jni, "java/lang/Runnable", NULL) : NULL;
    run_method = runnable ? (*jni)->GetMethodID(jni, runnable, "run", "()V") : NULL;
    jclass meter = run_method && pthread_key_create(&innermost_key, NULL) == 0
                       ? (*jni)->DefineClass(jni, NULL, NULL, (const jbyte *)probe_meter_class,
                                             (jsize)EMBED_SIZE(probe_meter_class))
                       : NULL;
    return !jvm_threw(jni) && meter &&
           probe_classes_bind(jni, meter, "measure", "(Ljava/lang/Runnable;Z)[B", (void (*)(void))measure) &&
           probe_classes_bind(jni, meter, "pause", "(Z)V", (void (*)(void))pause_thread);
}

void meter_start(JNIEnv *jni, const struct probe_classes *classes) {
    static unsigned runs;
    if (runs || define(jni, classes))
        current_run = ++runs;
}

void meter_stop(void) {
    current_run = 0;
}
