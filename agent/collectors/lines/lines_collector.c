// count=lines: connects each thread's table to the JVM's total for that thread (runtime/counting/line_meter.h). The
// rows come from the ledger, with those of the program's own allocations.
#include "agent/base/context.h"
#include "agent/collectors/allocations/threads.h"
#include "agent/collectors/collector.h"
#include "agent/collectors/lines/crossings.h"
#include "agent/collectors/lines/mounts.h"
#include "agent/instrument/probe_classes.h"
#include "agent/jvm/jvm_bytes.h"
#include "runtime/counting/ledger.h"
#include "runtime/model/metered.h"
#include "runtime/sampling/thread_gap.h"

#include <math.h>

#define OVERSTATED                                                                                                  \
    "This JDK 8 overstates what a thread allocates by up to several percent, so the bytes of library calls and of " \
    "operations are estimates. For exact ones, start it with -XX:-FastTLABRefill or with jtally, or use "           \
    "count=objects."

static bool metering;

static uint64_t read_meter(const struct line_meter *meter) {
    return jvm_bytes_meter(meter->thread_number, meter->thread);
}

// No probe of this mode has run on a thread whose table is not connected yet, so any thread may do this.
static void connect_table(JNIEnv *jni, jobject object, const struct java_thread *thread, bool is_new) {
    (void)is_new;
    struct counter_table *table = threads_bound_table(jni, object);
    if (!table || line_meter_is_connected(&table->meter))
        return;
    table->meter.thread_number = thread->number;
    table->meter.mark = jvm_bytes_read(thread->address);
    table->meter.line = LINE_OUTSIDE;
    table->meter.thread = thread->address;
}

static void close_line(JNIEnv *jni, jobject object, const struct java_thread *thread) {
    struct counter_table *table = threads_bound_table(jni, object);
    if (table && line_meter_is_connected(&table->meter))
        line_meter_switch(table, LINE_NONE, jvm_bytes_read(thread->address));
}

static const struct thread_listener listener = {connect_table, close_line};

static bool set_offset(JNIEnv *jni, const char *name, int64_t offset) {
    jfieldID field = (*jni)->GetStaticFieldID(jni, probe_classes.tally, name, "J");
    if (field)
        (*jni)->SetStaticLongField(jni, probe_classes.tally, field, offset);
    return !jvm_threw(jni) && offset >= 0 && offset <= LINE_METER_FARTHEST;
}

static void set_metering(JNIEnv *jni, bool on) {
    jfieldID field = (*jni)->GetStaticFieldID(jni, probe_classes.tally, "metering", "Z");
    if (!jvm_threw(jni))
        (*jni)->SetStaticBooleanField(jni, probe_classes.tally, field, on);
    ledger_watch_meters(on ? read_meter : NULL);
    metering = on;
}

static bool link_probes(JNIEnv *jni, const struct options *options, struct problem *problem) {
    if (options->count != COUNT_LINES)
        return true;
    struct jvm_bytes_layout layout = jvm_bytes_layout();
    if (!set_offset(jni, "retiredAt", layout.retired) || !set_offset(jni, "bufferStartAt", layout.buffer_start) ||
        !set_offset(jni, "bufferTopAt", layout.buffer_top))
        return problem_set(problem, "this JVM does not publish its threads' totals. Use count=objects");
    set_metering(jni, true);
    java_threads_listen(jni, &listener);
    return mounts_follow() || problem_set(problem, "this JVM does not report its virtual threads. Use count=objects");
}

static bool prepare(JNIEnv *jni, const struct options *options, struct problem *problem) {
    return !metering || crossings_start(jni, options) ||
           problem_set(problem, "this JVM does not report the classes that it loads. Use count=objects");
}

static void stop(JNIEnv *jni) {
    if (!metering)
        return;
    crossings_stop();
    mounts_stop();
    java_threads_unlisten(&listener);
    set_metering(jni, false);
}

static bool describe(const struct options *options, struct snapshot *into) {
    (void)options;
    if (!metering || !jvm_bytes_are_overstated())
        return true;
    for (struct row *row = into->rows; row; row = row->hh.next)
        if (row_is_metered(&row->key) && !row->variance)
            row->variance = pow(THREAD_GAP_OVERSTATED_SHARE * (double)row->totals.bytes / MEASURE_DEVIATIONS, 2);
    return snapshot_add_note(into, OVERSTATED);
}

const struct collector lines_collector = {
    .needs_counts = true,
    .link = link_probes,
    .prepare = prepare,
    .stop = stop,
    .snapshot = describe,
};
