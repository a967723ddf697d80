// The exact counts: what the probes have counted, by type, site, caller and thread.
#include "agent/base/context.h"
#include "agent/base/log.h"
#include "agent/collectors/allocations/activation.h"
#include "agent/collectors/allocations/bridge.h"
#include "agent/collectors/allocations/meter.h"
#include "agent/collectors/allocations/natives.h"
#include "agent/collectors/allocations/row_names.h"
#include "agent/collectors/allocations/threads.h"
#include "agent/collectors/allocations/walked_callers.h"
#include "agent/collectors/collector.h"
#include "agent/collectors/gaps/accounts.h"
#include "agent/instrument/fusion.h"
#include "agent/instrument/hook.h"
#include "agent/instrument/probe_classes.h"
#include "agent/instrument/records.h"
#include "agent/instrument/uncounted.h"
#include "agent/instrument/unrewritable.h"
#include "agent/jvm/jit_limits.h"
#include "agent/jvm/jvm_bytes.h"
#include "runtime/counting/hot.h"
#include "runtime/counting/ledger.h"
#include "runtime/counting/slow_paths.h"
#include "runtime/options/rules.h"

static _Atomic bool active; // probes count, from the first run on
static bool verbose;

static bool link_probes(JNIEnv *jni, const struct options *options, struct problem *problem) {
    if (!active && !activation_run(jni, options))
        return problem_set(problem, "this JDK's classes are not as jtally expects, or its heap is full");
    active = true;
    if (options->count == COUNT_OBJECTS)
        bridge_rehearse(jni);
    verbose = options->verbose;
    (*jvm.jvmti)->AddCapabilities(jvm.jvmti, &(jvmtiCapabilities){.can_get_line_numbers = 1});
    threads_give_tables(jni);
    if (options->histogram.count || *options->histogram_file)
        hot_withdraw_arrays(probe_classes_publish_hot, jni);
    if (options->inline_limits)
        jit_limits_raise();
    return true;
}

static bool prepare(JNIEnv *jni, const struct options *options, struct problem *problem) {
    (void)problem;
    if (options->count == COUNT_LINES)
        return true;
    natives_wrap(jni, options);
    fusion_prepare(jni, options, probe_classes.chains);
    return true;
}

static bool start(JNIEnv *jni, const struct options *options, struct problem *problem) {
    if (options->count == COUNT_OBJECTS)
        unrewritable_list_missed(jni, options);
    walked_callers_reset();
    jvm_bytes_start(jni);
    if (!ledger_open(row_names_fill, options->threads))
        return problem_set(problem, "out of memory");
    slow_paths_reset();
    meter_start(jni, &probe_classes);
    accounts_find_tables_with(threads_own_table);
    return accounts_start(jni, options) || problem_set(problem, "out of memory");
}

static void stop(JNIEnv *jni) {
    meter_stop();
    accounts_stop();
    jvm_bytes_stop();
    ledger_close();
    natives_unwrap();
    unsigned taken = active ? threads_take_back_tables(jni) : 0;
    if (taken && verbose)
        log_line("Took back the tables of %u threads that ended while jtally attached", taken);
}

static bool read_ledger(struct snapshot *into) {
    into->facts.jvm_bytes = jvm_bytes_total();
    accounts_read_jvm();
    ledger_drain_all();
    return ledger_copy(into) && accounts_add_gaps(into);
}

static bool add_histogram_bounds(const struct options *options, struct snapshot *snapshot) {
    for (const struct row *row = snapshot->rows; row; row = row->hh.next) {
        const int32_t *bounds = NULL;
        size_t count = row->histogram ? rules_histogram(options, row->key.type, &bounds) : 0;
        if (count && !snapshot_add_bounds(snapshot, row->key.type, (const uint32_t *)bounds, count))
            return false;
    }
    return true;
}

static bool describe(const struct options *options, struct snapshot *into) {
    into->facts.callers = options->callers;
    if (options->verbose)
        log_line("Slow paths so far: %s", slow_paths_spell_counts().text);
    return uncounted_describe(into) && slow_paths_describe(into) && hook_describe(options, into) &&
           add_histogram_bounds(options, into) && (!*options->data || records_list_methods(options, into));
}

const struct collector allocations_collector = {
    .needs_counts = true,
    .needs_probes = PROBES_ALL_CLASSES,
    .lasting_options = (const char *const[]){"reflect", "exclude", "include", "signature", "track", "track.file",
                                             "callers", "library", "app", "count", NULL},
    .link = link_probes,
    .prepare = prepare,
    .start = start,
    .stop = stop,
    .read_ledger = read_ledger,
    .snapshot = describe,
};
