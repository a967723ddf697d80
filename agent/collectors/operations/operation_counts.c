// Counts the calls of the methods that `operation=` names, and what the thread allocates during each. With
// `wall=`, it times them too.
#include "agent/base/context.h"
#include "agent/collectors/collector.h"
#include "agent/collectors/operations/running_totals.h"
#include "agent/instrument/operation_methods.h"
#include "agent/instrument/probe_classes.h"
#include "agent/instrument/uncounted.h"
#include "agent/jvm/java_threads.h"
#include "runtime/model/operations.h"
#include "runtime/operations/open_calls.h"

#include <stdatomic.h>

// By the number that the probes pass. An earlier run may have left probes for an operation that is no longer wanted.
static struct counted_operation {
    struct call_sizes *sizes; // never freed, since a call may end at any time
    struct call_times *times; // the same; NULL until a run has timed it
    _Atomic bool wanted;
} counted[OPERATION_METHODS_MOST];

static const struct name_list *names; // of this run's operations, or NULL
static bool counting, is_timing;

static jint JNICALL enter_in_c(JNIEnv *jni, jclass self, jint number, jlong total) {
    (void)jni;
    (void)self;
    if (number < 0 || number >= OPERATION_METHODS_MOST || !counted[number].wanted)
        return 0;
    return (jint)open_calls_enter(counted[number].sizes, (uint32_t)number, (uint64_t)total);
}

static void JNICALL leave_in_c(JNIEnv *jni, jclass self, jint ticket, jlong total) {
    (void)jni;
    (void)self;
    open_calls_leave((uint32_t)ticket, (uint64_t)total);
}

static void JNICALL mount_in_c(JNIEnv *jni, jclass self, jlong virtual_thread, jlong total) {
    (void)jni;
    (void)self;
    open_calls_mount(virtual_thread, (uint64_t)total);
}

static void JNICALL unmount_in_c(JNIEnv *jni, jclass self, jlong virtual_thread, jlong total) {
    (void)jni;
    (void)self;
    open_calls_unmount(virtual_thread, (uint64_t)total);
}

static bool bind_natives(JNIEnv *jni) {
    static bool bound;
    jclass tally = probe_classes.tally;
    bound = bound || (probe_classes_bind(jni, tally, "enterInC", "(IJ)I", (void (*)(void))enter_in_c) &&
                      probe_classes_bind(jni, tally, "leaveInC", "(IJ)V", (void (*)(void))leave_in_c) &&
                      probe_classes_bind(jni, tally, "mountInC", "(JJ)V", (void (*)(void))mount_in_c) &&
                      probe_classes_bind(jni, tally, "unmountInC", "(JJ)V", (void (*)(void))unmount_in_c));
    return bound;
}

static bool switch_probes(JNIEnv *jni, bool on) {
    jfieldID field = (*jni)->GetStaticFieldID(jni, probe_classes.tally, "operationsWanted", "Z");
    if (field)
        (*jni)->SetStaticBooleanField(jni, probe_classes.tally, field, on);
    return !jvm_threw(jni) && field;
}

static struct call_times *times_of(uint32_t number) {
    return counted[number].times;
}

static struct seen_waits *seen_by_this_thread(void) {
    const struct java_thread *thread = java_threads_current();
    return thread ? seen_waits_of(thread->number) : NULL;
}

static const struct call_timing timing = {times_of, seen_by_this_thread};

static bool want(const char *name) {
    int number = operation_methods_number(name);
    if (number < 0)
        return true; // its remark says so
    struct counted_operation *operation = &counted[number];
    if (operation->sizes)
        call_sizes_clear(operation->sizes);
    else
        operation->sizes = call_sizes_new();
    if (operation->times)
        call_times_clear(operation->times);
    else if (is_timing)
        operation->times = call_times_new();
    operation->wanted = operation->sizes && (operation->times || !is_timing);
    return operation->wanted;
}

static bool begin_counting(JNIEnv *jni, const struct options *options, struct problem *problem) {
    if (!running_totals_switch(jni, options->count == COUNT_OBJECTS))
        return problem_set(problem, "this JVM would not recompile the probes of an earlier run");
    is_timing = options->wall_ns > 0;
    open_calls_time(is_timing ? &timing : NULL);
    for (size_t i = 0; i < options->operation.count; i++)
        if (!want(options->operation.items[i]))
            return problem_set(problem, "memory ran out");
    // The probes go on first, so that no call begins on a virtual thread whose moves are not yet followed.
    if (!bind_natives(jni) || !switch_probes(jni, true))
        return problem_set(problem, "this JVM refused their probes");
    counting = true;
    return open_calls_start() || problem_set(problem, "memory ran out");
}

// In a causal run the operation is the progress point, and its probes go there.
static bool are_wanted(const struct options *options) {
    return options->operation.count > 0 && !*options->causal;
}

static bool start(JNIEnv *jni, const struct options *options, struct problem *problem) {
    names = are_wanted(options) ? &options->operation : NULL;
    if (!names) {
        running_totals_switch(jni, false);
        return true;
    }
    if (begin_counting(jni, options, problem))
        return true;
    uncounted_add_harmless("<operations>", problem->text);
    return false;
}

static void stop(JNIEnv *jni) {
    if (counting)
        switch_probes(jni, false);
    counting = false;
    open_calls_stop();
    for (size_t i = 0; i < OPERATION_METHODS_MOST; i++)
        counted[i].wanted = false;
}

struct gathered_sizes {
    struct distribution *distribution;
    bool whole;
};

static void gather_size(uint64_t bytes, uint64_t calls, void *context) {
    struct gathered_sizes *gathered = context;
    gathered->whole &= distribution_add(gathered->distribution, bytes, calls);
}

static bool add_row(struct measure_table *table, const char *name, const struct call_sizes *sizes) {
    struct table_key key = {.row.site.method = name};
    struct table_row *row = measure_table_add(table, &key, (struct figure[MEASURE_TABLE_MAX_MEASURES]){0});
    if (!row || !sizes)
        return row != NULL;
    struct gathered_sizes gathered = {&row->distribution, true};
    struct call_totals totals = call_sizes_read(sizes, gather_size, &gathered);
    row->distribution.maximum = totals.outermost_calls ? totals.maximum : 0;
    const struct figure figures[] = {{.value = totals.outermost_calls + totals.nested_calls},
                                     {.value = totals.outermost_calls},
                                     {.value = totals.bytes},
                                     {.value = totals.rounded_calls}};
    return gathered.whole && measure_table_add(table, &key, figures);
}

static bool add_table(struct snapshot *into) {
    if (!names)
        return true;
    static const struct measure measures[] = {
        {.name = OPERATIONS_CALLS, .title = "Calls"},
        {.name = OPERATIONS_OUTERMOST, .title = "Outermost calls"},
        {.name = OPERATIONS_BYTES, .title = "Bytes allocated during calls", .unit = MEASURE_BYTES},
        {.name = OPERATIONS_ROUNDED, .title = "Calls whose bytes are rounded in percentiles"},
    };
    static const struct measure size = {.name = "bytes_per_call", .title = "Bytes per call", .unit = MEASURE_BYTES};
    struct measure_table *table =
        snapshot_declare(into, OPERATIONS_TABLE, measures, sizeof measures / sizeof *measures);
    bool whole = table && measure_table_declare_distribution(table, &size);
    for (size_t i = 0; whole && i < names->count; i++) {
        bool repeated = name_list_holds(&(struct name_list){names->items, i}, names->items[i]);
        int number = operation_methods_number(names->items[i]);
        whole = repeated || add_row(table, names->items[i], number < 0 ? NULL : counted[number].sizes);
        if (whole && !repeated && is_timing && number >= 0 && counted[number].times)
            whole = call_times_describe(counted[number].times, names->items[i], into);
    }
    return whole;
}

static bool add_remarks(const struct options *options, struct snapshot *into) {
    if (!are_wanted(options))
        return true;
    for (size_t i = 0; i < options->operation.count; i++) {
        struct problem remark;
        if (operation_methods_remark(options->operation.items[i], &remark) && !snapshot_add_note(into, remark.text))
            return false;
    }
    return !open_calls_lost() || snapshot_add_uncounted(into, "<some calls of operations>", "memory ran out");
}

const struct collector operations_collector = {
    .needs_counts = true,
    .lasting_options = (const char *const[]){"operation", NULL},
    .failure_note = "Operations are not counted",
    .start = start,
    .stop = stop,
    .read_ledger = add_table,
    .snapshot = add_remarks,
};
