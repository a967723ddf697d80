#include "agent/control/lifecycle.h"

#include "agent/base/context.h"
#include "agent/base/log.h"
#include "agent/base/watchdog.h"
#include "agent/collectors/collectors.h"
#include "agent/control/dumper.h"
#include "agent/control/lasting_options.h"
#include "agent/control/port.h"
#include "agent/control/profiler.h"
#include "agent/endings/exits.h"
#include "agent/endings/low_memory.h"
#include "agent/endings/rescuer.h"
#include "runtime/formats/profile.h"
#include "runtime/options/options_parse.h"
#include "runtime/options/table.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXITING "the JVM is exiting"
#define STILL_RESTORING "an earlier stop is still waiting for the JVM, which a debugger may have suspended"

enum {
    STOP_PATIENCE_SECONDS = 10
};

// Recursive, because profiler_attach calls `started` before it returns.
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static bool jvm_exiting;

static struct profiling {
    struct options *options; // NULL between sessions
    struct reports reports;
    int port_listener;
    struct server *port_server;
    bool attached;
    bool leased;
    bool reporting;
    bool reports_ended; // by a stop that has yet to release the JVM
    bool last_written;  // that stop's report
    struct problem last_failure;
} session;

// The part of a stop that needs the JVM. The other fields are its thread's own for as long as it is under way.
static struct release {
    bool under_way;
    JavaVM *vm;
    const char *outcome; // NULL if the thread could not join the JVM
    struct problem failure;
} release;

// Takes no lock of this file, because the thread that holds it may be the one that is dying.
static void write_in_trouble(enum dump_reason reason) {
    struct problem logged;
    reports_write(&session.reports, reason, &logged);
}

static void prepare_for_abrupt_end(void) {
    if (rescuer_start(write_in_trouble))
        exits_watch_calls();
    else
        log_line("there will be no last report unless the JVM shuts down in order: %s", strerror(errno));
}

static void started(JNIEnv *jni) {
    (void)jni;
    struct problem logged;
    pthread_mutex_lock(&lock);
    session.reporting = true;
    reports_begin(&session.reports);
    reports_write(&session.reports, DUMP_AT_START, &logged);
    exits_watch_signals();
    low_memory_watch();
    if (!dumper_start(&session.reports))
        log_line("there will be no periodic reports: %s", strerror(errno));
    if (session.port_listener >= 0 && !(session.port_server = port_serve(session.port_listener, &session.reports)))
        log_line("the port will not be served: %s", strerror(errno));
    pthread_mutex_unlock(&lock);
}

static void stop_threads(void) {
    session.reporting = false;
    dumper_stop();
    server_stop(session.port_server);
    session.port_server = NULL;
}

// Frees nothing: daemon threads may still be loading classes, which reads the options.
static void exiting(JNIEnv *jni) {
    (void)jni;
    struct problem logged;
    pthread_mutex_lock(&lock);
    jvm_exiting = true;
    if (session.reporting) {
        stop_threads();
        reports_write(&session.reports, DUMP_AT_EXIT, &logged);
    }
    pthread_mutex_unlock(&lock);
}

static const struct profiler_events events = {.started = started, .exiting = exiting};

static void close_session(void) {
    stop_threads();
    rescuer_stop();
    if (session.port_listener >= 0)
        close(session.port_listener);
    reports_close(&session.reports);
    // A thread that is suspended in the load hook will read the options when it resumes.
    if (!context_is_in_use())
        options_free(session.options);
    log_open("");
    session = (struct profiling){0};
}

// Replaces a path that is set by what `convert` makes of it.
static bool convert_path(char *(*convert)(const struct output_paths *, const char *), const struct output_paths *paths,
                         char **path, struct problem *problem) {
    char *converted = **path ? convert(paths, *path) : strdup("");
    if (!converted)
        return problem_set(problem, "out of memory");
    free(*path);
    *path = converted;
    return true;
}

// The file that a collector writes by itself, if `name` is an option that is set.
static bool prepare_output(const struct output_paths *paths, const char *name, struct problem *problem) {
    char **path = name ? option_field(paths->options, option_find(name, strlen(name))) : NULL;
    if (!path || !**path)
        return true;
    if (!convert_path(output_paths_expand, paths, path, problem))
        return false;
    int file = open(*path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666);
    return (file >= 0 && close(file) == 0) ||
           problem_set(problem, "cannot write %s (option '%s'): %s", *path, name, strerror(errno));
}

static bool asks_for_log(const struct options *options) {
    return *options->log_file || options->verbose || options->verbose_redefinition || options->verbose_tracked ||
           options->verbose_eliminate_allocation;
}

// Everything that can be refused, before the program is touched.
static bool prepare(struct options *options, bool per_process, struct problem *problem) {
    session = (struct profiling){.options = options, .port_listener = -1};
    struct output_paths paths = {.options = options, .start = time(NULL), .per_process = per_process};
    if (!collectors_check(options, problem))
        return false;
    if (!reports_open(&session.reports, &paths, problem) ||
        !convert_path(output_paths_expand, &paths, &options->log_file, problem) ||
        !convert_path(output_paths_expand, &paths, &options->dump_classes_dir, problem) ||
        !convert_path(output_paths_anchor, &session.reports.paths, &options->dump_classes_dir, problem))
        return false;
    for (size_t i = 0; collectors[i]; i++)
        if (!prepare_output(&paths, collectors[i]->output_option, problem))
            return false;
    if (options->port > 0 && (session.port_listener = port_listen((uint16_t)options->port, problem)) < 0)
        return false;
    if (!log_open(options->log_file))
        return problem_set(problem, "cannot write %s (option 'log.file'): %s", options->log_file, strerror(errno));
    if (options->verbose || *options->log_file)
        log_line("version %s, with options %s", JTALLY_VERSION, session.reports.arguments);
    return true;
}

static bool cannot_profile(struct problem *problem) {
    struct problem cause = *problem;
    return problem_set(problem, "cannot profile this JVM: %s", cause.text);
}

bool lifecycle_is_open(void) {
    return session.options != NULL;
}

enum channel_status lifecycle_state(void) {
    pthread_mutex_lock(&lock);
    enum channel_status state = jvm_exiting         ? CHANNEL_EXITING
                                : session.reporting ? CHANNEL_PROFILING
                                : session.options   ? CHANNEL_CHANGING
                                                    : CHANNEL_IDLE;
    pthread_mutex_unlock(&lock);
    return state;
}

void lifecycle_mark_leased(void) {
    pthread_mutex_lock(&lock);
    session.leased = true;
    pthread_mutex_unlock(&lock);
}

bool lifecycle_is_leased(void) {
    pthread_mutex_lock(&lock);
    bool leased = session.leased && !release.under_way && !jvm_exiting;
    pthread_mutex_unlock(&lock);
    return leased;
}

bool lifecycle_load(JavaVM *vm, struct options *options, bool per_process, struct problem *problem) {
    log_set_quiet(getenv(CHANNEL_RUN_QUIETLY) && !asks_for_log(options));
    if (!prepare(options, per_process, problem))
        return false;
    for (size_t i = 0; i < options->notes.count; i++)
        fprintf(stderr, "jtally: note: %s\n", options->notes.items[i]);
    if (!profiler_load(vm, options, &events, problem))
        return cannot_profile(problem);
    if (!lasting_options_remember(options))
        return problem_set(problem, "out of memory");
    prepare_for_abrupt_end();
    return true;
}

static bool is_idle(struct problem *problem) {
    if (jvm_exiting)
        return problem_set(problem, EXITING);
    if (release.under_way)
        return problem_set(problem, STILL_RESTORING);
    return !session.options || problem_set(problem, "jtally is already attached%s; `jtally stop` ends that",
                                           session.attached ? "" : ", by -agentpath");
}

static bool attach(JavaVM *vm, const char *text, const char *directory, struct problem *problem) {
    struct options *options = lasting_options_parse(text, directory, problem);
    if (!options)
        return false;
    log_set_quiet(!asks_for_log(options));
    if (prepare(options, false, problem) &&
        (profiler_attach(vm, options, &events, problem) || cannot_profile(problem))) {
        prepare_for_abrupt_end();
        return session.attached = true;
    }
    close_session();
    return false;
}

// Attaches this thread to the JVM. Detach it soon, since the program can see it. Never call this under the lock: it
// runs Java code, which could wait for a thread that is in `exiting`.
static bool join_jvm(JavaVM *vm, JNIEnv **jni, struct problem *problem) {
    JavaVMAttachArgs arguments = {.version = JNI_VERSION_1_8, .name = "jtally"};
    return (*vm)->AttachCurrentThreadAsDaemon(vm, (void **)jni, &arguments) == JNI_OK ||
           problem_set(problem, "the JVM cannot take another thread now; its heap may be full");
}

bool lifecycle_attach(JavaVM *vm, const char *text, const char *directory, FILE *reply, struct problem *problem) {
    JNIEnv *jni;
    // A JVM that is still starting with the agent cannot be joined yet.
    pthread_mutex_lock(&lock);
    bool idle = is_idle(problem);
    pthread_mutex_unlock(&lock);
    if (!idle)
        return false;
    bool outsider = (*vm)->GetEnv(vm, (void **)&jni, JNI_VERSION_1_8) != JNI_OK;
    if (outsider && !join_jvm(vm, &jni, problem))
        return false;
    pthread_mutex_lock(&lock);
    bool attached = is_idle(problem) && attach(vm, text, directory, problem);
    if (attached && reply) {
        reports_list(&session.reports, "Writing ", reply);
        profiler_describe_attach(reply);
    }
    pthread_mutex_unlock(&lock);
    if (outsider)
        (*vm)->DetachCurrentThread(vm);
    return attached;
}

static bool is_reporting(struct problem *problem) {
    if (jvm_exiting)
        return problem_set(problem, EXITING);
    if (!session.options || session.reports_ended)
        return problem_set(problem, CHANNEL_NOT_ATTACHED);
    return session.reporting ||
           problem_set(problem, "the JVM is still starting, or its standard error says why jtally did not");
}

// Writes the last report before any thread joins the JVM, or that thread's constructor would be counted in it.
static bool end_reports(FILE *reply, struct problem *problem) {
    if (release.under_way)
        return problem_set(problem, STILL_RESTORING);
    if (session.reports_ended && !jvm_exiting)
        return true;
    if (!is_reporting(problem))
        return false;
    stop_threads();
    session.reports_ended = true;
    session.last_written = reports_write(&session.reports, DUMP_AT_STOP, &session.last_failure);
    if (session.last_written)
        reports_list(&session.reports, "Wrote ", reply);
    return true;
}

// Holds no lock while it is in the JVM, which must be able to exit even if this never returns.
static void release_jvm(void) {
    JNIEnv *jni;
    if (join_jvm(release.vm, &jni, &release.failure)) {
        release.outcome = profiler_stop(jni);
        (*release.vm)->DetachCurrentThread(release.vm);
    }
    pthread_mutex_lock(&lock);
    if (release.outcome && !jvm_exiting)
        close_session();
    release.under_way = false;
    pthread_mutex_unlock(&lock);
}

bool lifecycle_stop(JavaVM *vm, FILE *reply, struct problem *problem) {
    pthread_mutex_lock(&lock);
    bool ended = end_reports(reply, problem);
    bool written = session.last_written;
    struct problem unwritten = session.last_failure;
    if (ended)
        release = (struct release){.under_way = true, .vm = vm};
    pthread_mutex_unlock(&lock);
    if (!ended)
        return false;
    if (!watchdog_run("jtally-stop", release_jvm, STOP_PATIENCE_SECONDS))
        fputs("The JVM is not responding, and a debugger may have suspended it. jtally will finish stopping once it "
              "runs again.\n",
              reply);
    else if (release.outcome)
        fprintf(reply, "%s\n", release.outcome);
    else
        return problem_set(problem, "%s", release.failure.text);
    log_write_unreported(reply);
    return written || problem_set(problem, "stopped, but without a last report: %s", unwritten.text);
}

bool lifecycle_dump(FILE *reply, enum dump_form form, struct problem *problem) {
    pthread_mutex_lock(&lock);
    bool reporting = is_reporting(problem);
    struct snapshot *total = reporting ? reports_snapshot(&session.reports) : NULL;
    bool whole = total && (form != DUMP_AS_PROFILE || profiler_add_methods(total));
    struct text_style style = reporting ? reports_style(&session.reports) : TEXT_DEFAULT_STYLE;
    pthread_mutex_unlock(&lock);
    bool dumped = whole && (form == DUMP_AS_TEXT ? text_write_dump(reply, total, &style) : profile_write(reply, total));
    snapshot_free(total);
    return reporting && (dumped || problem_set(problem, "out of memory"));
}
