#include "agent/instrument/hook.h"

#include "agent/base/context.h"
#include "agent/base/log.h"
#include "agent/frames/current_stack.h"
#include "agent/frames/java_names.h"
#include "agent/instrument/class_dump.h"
#include "agent/instrument/early_lambdas.h"
#include "agent/instrument/fusion.h"
#include "agent/instrument/heirs.h"
#include "agent/instrument/idiom_lines.h"
#include "agent/instrument/initialised.h"
#include "agent/instrument/old_linkage.h"
#include "agent/instrument/operation_methods.h"
#include "agent/instrument/probe_classes.h"
#include "agent/instrument/progress_line.h"
#include "agent/instrument/proxied_calls.h"
#include "agent/instrument/records.h"
#include "agent/instrument/uncounted.h"
#include "agent/instrument/unrewritable.h"
#include "agent/jvm/jit_limits.h"
#include "agent/origin/app.h"
#include "agent/origin/source_lines.h"
#include "classfile/instrument/jdk.h"
#include "runtime/base/clock.h"
#include "runtime/options/rules.h"

#include <inttypes.h>
#include <stdio.h>

static _Atomic uint64_t classes_seen, classes_excluded, sites_registered, nanoseconds;
static _Atomic bool vm_is_ready; // the JVM has started, and the probes' native methods are bound

// One class on its way through.
struct rewrite_job {
    JNIEnv *jni;
    const struct options *options;
    struct class_file file;
    struct site_owner owner;
    const char *name; // dotted
    jobject domain;   // its protection domain, or NULL
    bool hidden, redefined;
};

void hook_reset(const struct options *options) {
    classes_seen = classes_excluded = sites_registered = nanoseconds = 0;
    current_stack_reset();
    app_reset(options);
    idiom_lines_reset();
    old_linkage_reset();
    operation_methods_reset();
    progress_line_reset();
}

void hook_scan_loaded_classes(JNIEnv *jni, const struct options *options, bool retransforms) {
    vm_is_ready = true;
    app_detect(jni, options);
    bool probes_all = options_have_probes(options) && options->count == COUNT_OBJECTS;
    unrewritable_scan(jni, options, retransforms && probes_all);
    if (probes_all)
        heirs_scan_loaded_classes(jni);
    if (options->count == COUNT_LINES)
        initialised_scan_loaded_classes(jni);
    if (retransforms)
        source_lines_recover(jni);
}

uint64_t hook_classes_seen(void) {
    return classes_seen;
}

bool hook_describe(const struct options *options, struct snapshot *into) {
    idiom_lines_mark(into);
    into->facts.classes_transformed = classes_seen;
    into->facts.locations_registered = sites_registered;
    into->facts.transform_ms = nanoseconds / 1000000;
    char note[128];
    (void)snprintf(note, sizeof note, "The include and exclude options left %" PRIu64 " classes uncounted.",
                   (uint64_t)classes_excluded);
    return (!classes_excluded || snapshot_add_note(into, note)) && app_describe(options, into) &&
           source_lines_describe(into);
}

static const char *name_method(struct rewrite_job *job, struct bytes owner, struct bytes name) {
    const char *text = java_names_method(&job->file.arena, job->options, &(struct member){owner, name, {0}});
    return text ? text : job->name;
}

static uint32_t number_sites(void *context, const struct site *sites, size_t count) {
    struct rewrite_job *job = context;
    for (size_t i = 0; job->options->verbose_tracked && i < count; i++)
        if (sites[i].kind == SITE_CALL)
            log_line("Tracking the call of %s in %s", name_method(job, sites[i].library.owner, sites[i].library.name),
                     name_method(job, job->file.name, sites[i].method->name));
    return records_add(job->jni, job->options, &job->owner, sites, count);
}

static void list_method(void *context, const struct method *method, const char *reason) {
    struct rewrite_job *job = context;
    uncounted_add(name_method(job, job->file.name, method->name), reason);
}

static bool is_library(void *context, struct bytes class_name) {
    struct rewrite_job *job = context;
    if (frame_roles_is_library(job->options, class_name, (struct class_source){.jni = job->jni, .loader = NULL}))
        return true;
    const char *name = rules_rewrites_all(job->options) ? NULL : java_names_class(&job->file.arena, class_name);
    return name && !rules_rewrites(job->options, name);
}

static bool counts_itself(void *context, struct bytes class_name) {
    (void)context;
    return unrewritable_construct(class_name);
}

static bool is_unprobed(void *context, const struct member *method) {
    (void)context;
    return unrewritable_implement(method);
}

static bool is_initialised(void *context, struct bytes class_name) {
    (void)context;
    return initialised_holds(class_name);
}

static bool is_tracked(void *context, const struct method *method) {
    struct rewrite_job *job = context;
    const char *name = bytes_to_utf8(&job->file.arena, method->name);
    // The compiler's bridges are no part of what the user asked to track.
    return name && !(method->access & ACCESS_BRIDGE) && !bytes_start_with(method->name, "access$") &&
           rules_tracks(job->options, job->name, name);
}

// The JDK makes a lambda's class while the line that holds the lambda waits on the stack.
static void place_lambda(struct rewrite_job *job) {
    struct java_frame *writer = arena_alloc(&job->file.arena, sizeof *writer);
    struct member called;
    if (writer && current_stack_find_caller(job->jni, job->options, &job->file.arena, writer, &called)) {
        job->owner.stands_for = &writer->method;
        job->owner.line = writer->line;
    }
}

// These three return whether the class has changed.
static bool rewrite(struct rewrite_job *job, const struct rewrite_policy *policy) {
    const struct options *options = job->options;
    struct class_file *file = &job->file;
    struct rewrite_result result;
    if (rewrite_class(file, policy, &result) != CLASS_OK) {
        uncounted_add(job->name, class_error_text(file));
        for (size_t i = 0; i < file->method_count; i++)
            file->methods[i].new_code = (struct bytes){0};
        return false;
    }
    sites_registered += result.allocations;
    if (result.outgrew_compiler && options->inline_limits)
        jit_limits_compile_huge_methods();
    if (options->verbose)
        log_line("Transformed %s: %" PRIu32 " allocation sites, %" PRIu32 " library calls", job->name,
                 result.allocations, result.calls);
    return result.changed;
}

// Hidden classes are left alone on every JDK, so a lambda is metered like a library call.
static bool insert_meters(struct rewrite_job *job) {
    const struct options *options = job->options;
    if (job->owner.library || job->hidden || !rules_rewrites(options, job->name))
        return false;
    records_add_methods(job->jni, &job->owner, &job->file);
    idiom_lines_scan(options, &job->file);
    return rewrite(job, &(struct rewrite_policy){.meters = true,
                                                 .reflect = options->reflect,
                                                 .context = job,
                                                 .number_sites = number_sites,
                                                 .uncounted = list_method,
                                                 .is_library = is_library,
                                                 .is_initialised = is_initialised,
                                                 .is_tracked = rules_tracks_any(options) ? is_tracked : NULL});
}

static bool insert_probes(struct rewrite_job *job) {
    const struct options *options = job->options;
    struct class_file *file = &job->file;
    bool splits_project = options->library.count || !rules_rewrites_all(options);
    if (options->app.count && !jdk_owns(file->name, false))
        app_see_class(job->jni, options, file, job->owner.loader, job->domain);
    source_lines_prepare(file, job->owner.loader, job->redefined);
    if (!options_have_probes(options))
        return false;
    job->owner.class_name = file->name;
    job->owner.library = frame_roles_is_library(options, file->name,
                                                (struct class_source){.jni = job->jni, .loader = job->owner.loader});
    if (options->count == COUNT_LINES)
        return insert_meters(job);
    struct rewrite_policy policy = {
        .excluded = !rules_rewrites(options, job->name),
        .library = job->owner.library,
        .hidden = job->hidden,
        .callers = options->callers,
        .reflect = options->reflect,
        .chains = fusion_is_modelled(options),
        .thread_names = probe_traits.permanent || options->threads || options->timeline_ns,
        .follows = options->live,
        .carrier_state = !probe_traits.adds_fields,
        .old_handlers = probe_traits.meets_old_code,
        .always_announces = job->hidden && probe_traits.meets_old_code,
        .libraries_know_program = splits_project,
        .excludes_classes = !rules_rewrites_all(options),
        .expects_heirs = job->owner.library && heirs_may_inherit_unlisted(file->name),
        .context = job,
        .number_sites = number_sites,
        .uncounted = list_method,
        .is_library = splits_project || options->app.count ? is_library : NULL,
        .counts_itself = unrewritable_exist() ? counts_itself : NULL,
        .may_skip_store = proxied_calls_may_skip_store,
        .always_stores = proxied_calls_always_store,
        .is_unprobed = unrewritable_exist() ? is_unprobed : NULL,
        .is_tracked = options->callers && rules_tracks_any(options) ? is_tracked : NULL,
    };
    proxied_calls_see_class(file->name);
    heirs_see_class(job->jni, file, &policy);
    old_linkage_see_class(file->name);
    classes_excluded += policy.excluded;
    if (policy.excluded && !policy.library)
        return false;
    if (!policy.library && job->hidden && java_names_is_lambda(file->name))
        place_lambda(job);
    else if (!policy.library)
        records_add_methods(job->jni, &job->owner, file);
    if (!policy.library && !job->hidden && (*options->data || options->app.count))
        idiom_lines_scan(options, file);

    return rewrite(job, &policy);
}

// Passes of their own, so that these probes enclose all the others. `rewritten` has no data if the class is unchanged.
static struct bytes add_outer_probes(struct rewrite_job *job, struct bytes original, struct bytes rewritten) {
    struct bytes next = {0};
    if (operation_methods_concern(job->options, job->name))
        next = operation_methods_add_probes(job->options, job->name, rewritten.data ? rewritten : original,
                                            &job->file.arena);
    rewritten = next.data ? next : rewritten;
    if (progress_line_concerns(job->options, job->name))
        next = progress_line_add_probe(job->options, &job->file, rewritten.data ? rewritten : original);
    return next.data ? next : rewritten;
}

// The new class, which lives until class_release, or no data to keep the original.
static struct bytes transform(struct rewrite_job *job, struct bytes original, const char *given_name) {
    uint64_t start = clock_ns(CLOCK_MONOTONIC);
    struct class_file *file = &job->file;
    struct bytes rewritten = {0};
    bool parsed = class_parse(file, original) == CLASS_OK;
    job->name = parsed ? java_names_class(&file->arena, file->name) : NULL;
    if (!job->name) {
        if (job->options)
            uncounted_add(given_name ? java_names_class(&file->arena, bytes_of(given_name)) : NULL,
                          parsed ? "out of memory" : class_error_text(file));
    } else if (bytes_start_with(file->name, REWRITE_PROBE_CLASS) || bytes_equal(file->name, PROBE_CLASSES_BINDER)) {
        return rewritten;
    } else {
        bool changed = job->options && insert_probes(job);
        // Another agent may redefine such a class from its original bytes, and the JVM refuses a change of fields.
        if (!job->owner.loader && probe_classes_extends(file)) {
            rewritten = probe_classes_extend(file);
        } else if (changed) {
            rewritten = class_bytes(file);
            if (!rewritten.data)
                uncounted_add(job->name, "out of memory");
        }
        if (job->options && !job->hidden)
            rewritten = add_outer_probes(job, original, rewritten);
        if (rewritten.data && job->options && *job->options->dump_classes_dir)
            class_dump(job->options->dump_classes_dir, job->name, rewritten);
    }
    classes_seen++;
    nanoseconds += clock_ns(CLOCK_MONOTONIC) - start;
    return rewritten;
}

static void finish(struct rewrite_job *job) {
    class_release(&job->file);
    if (job->options)
        context_leave();
}

void JNICALL hook_class_file_load(jvmtiEnv *jvmti, JNIEnv *jni, jclass redefined, jobject loader, const char *name,
                                  jobject domain, jint length, const unsigned char *data, jint *new_length,
                                  unsigned char **new_data) {
    if (!vm_is_ready)
        early_lambdas_see_class(jni, name, hook_hidden_class);
    // JDK 8 offers anonymous classes here too, with no name.
    struct rewrite_job job = {.jni = jni,
                              .options = context_enter(),
                              .owner.loader = loader,
                              .domain = domain,
                              .hidden = !name,
                              .redefined = redefined != NULL};
    struct bytes rewritten = transform(&job, (struct bytes){data, (size_t)length}, name);
    unsigned char *copy = NULL;
    if (rewritten.data && (*jvmti)->Allocate(jvmti, (jlong)rewritten.length, &copy) == JVMTI_ERROR_NONE) {
        *new_data = memcpy(copy, rewritten.data, rewritten.length);
        *new_length = (jint)rewritten.length;
    } else if (rewritten.data) {
        uncounted_add(job.name, "out of memory");
    }
    finish(&job);
}

jbyteArray JNICALL hook_hidden_class(JNIEnv *jni, jclass self, jclass host, jbyteArray class_file) {
    (void)self;
    jbyte *data = (*jni)->GetByteArrayElements(jni, class_file, NULL);
    if (!data) {
        jvm_threw(jni);
        return class_file;
    }
    struct rewrite_job job = {.jni = jni, .options = context_enter(), .hidden = true};
    (*jvm.jvmti)->GetClassLoader(jvm.jvmti, host, &job.owner.loader);
    struct bytes original = {(const uint8_t *)data, (size_t)(*jni)->GetArrayLength(jni, class_file)};
    struct bytes rewritten = transform(&job, original, NULL);
    jbyteArray result = rewritten.data ? (*jni)->NewByteArray(jni, (jsize)rewritten.length) : NULL;
    if (result)
        (*jni)->SetByteArrayRegion(jni, result, 0, (jsize)rewritten.length, (const jbyte *)rewritten.data);
    else if (jvm_threw(jni))
        uncounted_add(job.name, "out of memory");
    finish(&job);
    (*jni)->ReleaseByteArrayElements(jni, class_file, data, JNI_ABORT);
    return result ? result : class_file;
}
