#include "agent/control/reports.h"

#include "agent/base/context.h"
#include "agent/base/log.h"
#include "agent/control/profiler.h"
#include "agent/control/relay.h"
#include "agent/control/waiting_clients.h"
#include "runtime/base/clock.h"
#include "runtime/base/gzip.h"
#include "runtime/base/outfile.h"
#include "runtime/base/units.h"
#include "runtime/formats/profile.h"
#include "runtime/model/timeline.h"
#include "runtime/options/options_parse.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Reports count from 1.
static char *path_of(const struct reports *reports, const struct report_file *file, uint64_t report) {
    int64_t count = reports->paths.options->filecount;
    return output_paths_expand_report(&reports->paths, file->pattern, count > 0 ? report % (uint64_t)count : report);
}

static bool open_file(const struct reports *reports, struct report_file *file, struct problem *problem) {
    if (!*file->pattern)
        return true;
    char *path = path_of(reports, file, 1);
    bool opened = path && destination_open(&file->destination, path);
    if (!opened)
        problem_set(problem, "cannot write %s (option '%s'): %s", path ? path : file->pattern, file->option,
                    errno == ENXIO ? "nothing is reading from it; start the reader first" : strerror(errno));
    free(path);
    return opened;
}

// One report would replace the other's file. Two streams, such as /dev/stdout and /dev/stderr, may be the same.
static bool all_names_differ(const struct reports *reports, struct problem *problem) {
    const struct options *options = reports->paths.options;
    if (*options->file && strcmp(options->file, options->data) == 0)
        return problem_set(problem, "options 'file' and 'data' both name %s", options->file);
    const char *names[] = {reports->text.option, reports->data.option, reports->metrics.option, "log.file"};
    char *paths[] = {*options->file ? path_of(reports, &reports->text, 1) : NULL,
                     *options->data ? path_of(reports, &reports->data, 1) : NULL,
                     *options->metrics_file ? path_of(reports, &reports->metrics, 1) : NULL,
                     *options->log_file ? output_paths_expand(&reports->paths, options->log_file) : NULL};
    const size_t count = sizeof paths / sizeof *paths;
    bool differ = true;
    for (size_t i = 0; i < count; i++) {
        for (size_t j = i + 1; differ && paths[i] && j < count; j++)
            if (paths[j] && outfile_is_same(paths[i], paths[j]) &&
                !(outfile_is_stream(paths[i]) && outfile_is_stream(paths[j])))
                differ = problem_set(problem, "options '%s' and '%s' both name %s", names[i], names[j], paths[i]);
        free(paths[i]);
    }
    return differ;
}

bool reports_open(struct reports *reports, const struct output_paths *paths, struct problem *problem) {
    const struct options *options = paths->options;
    *reports = (struct reports){.paths = *paths,
                                .writing = PTHREAD_MUTEX_INITIALIZER,
                                .text = {.option = "file", .pattern = options->file},
                                .data = {.option = "data", .pattern = options->data},
                                .metrics = {.option = "metrics.file", .pattern = options->metrics_file},
                                .series_lock = PTHREAD_MUTEX_INITIALIZER};
    relay_open();
    reports->paths.home = getcwd(NULL, 0);
    // Uptime runs from the agent's start, so that it covers the rewriting done before counting begins.
    reports->start_ms = clock_ns(CLOCK_REALTIME) / UNITS_MILLISECOND;
    reports->start_ns = clock_ns(CLOCK_MONOTONIC);
    gethostname(reports->host, sizeof reports->host - 1);
    if (!(reports->arguments = options_describe(options)))
        return problem_set(problem, "out of memory");
    return all_names_differ(reports, problem) && open_file(reports, &reports->text, problem) &&
           open_file(reports, &reports->data, problem) && open_file(reports, &reports->metrics, problem);
}

void reports_close(struct reports *reports) {
    relay_close();
    destination_close(&reports->text.destination);
    destination_close(&reports->data.destination);
    destination_close(&reports->metrics.destination);
    prometheus_forget(&reports->series);
    snapshot_free(reports->previous);
    free(reports->arguments);
    free(reports->paths.home);
}

static void append_property(char *text, size_t size, const char *name) {
    char *value;
    size_t used = strlen(text);
    if ((*jvm.jvmti)->GetSystemProperty(jvm.jvmti, name, &value) != JVMTI_ERROR_NONE)
        return;
    snprintf(text + used, size - used, "%s%s", used ? " " : "", value);
    jvm_free(value);
}

void reports_begin(struct reports *reports) {
    append_property(reports->jvm, sizeof reports->jvm, "java.vm.name");
    append_property(reports->jvm, sizeof reports->jvm, "java.vm.version");
    append_property(reports->command, sizeof reports->command, "sun.java.command");
    pthread_mutex_lock(&reports->writing);
    reports->begun = true;
    pthread_mutex_unlock(&reports->writing);
}

static struct snapshot *take_snapshot(const struct reports *reports, enum dump_reason reason) {
    struct snapshot *snapshot = profiler_snapshot(reason);
    if (!snapshot || !log_add_notes(snapshot)) {
        snapshot_free(snapshot);
        return NULL;
    }
    snapshot->facts.start_ms = reports->start_ms;
    snapshot->facts.dump_ms = clock_ns(CLOCK_REALTIME) / UNITS_MILLISECOND;
    snapshot->facts.duration_ms = (clock_ns(CLOCK_MONOTONIC) - reports->start_ns) / UNITS_MILLISECOND;
    snapshot->facts.jvm = snapshot_intern(snapshot, reports->jvm);
    snapshot->facts.command = snapshot_intern(snapshot, reports->command);
    snapshot->facts.version = JTALLY_VERSION;
    snapshot->facts.pid = (uint64_t)getpid();
    snapshot->facts.host = snapshot_intern(snapshot, reports->host);
    snapshot->facts.arguments = snapshot_intern(snapshot, reports->arguments);
    snapshot->facts.dumps = *reports->text.pattern ? reports->text.written : reports->data.written;
    return snapshot;
}

struct snapshot *reports_snapshot(const struct reports *reports) {
    return take_snapshot(reports, DUMP_ON_REQUEST);
}

struct text_style reports_style(const struct reports *reports) {
    const struct options *options = reports->paths.options;
    return (struct text_style){.threshold = options->threshold,
                               .level = (int)options->level,
                               .lines = options->lines,
                               .size = options->size,
                               .eliminated = options->check_eliminate_allocation};
}

// One round of writing the report files.
struct dump {
    struct reports *reports;
    enum dump_reason reason;
    struct snapshot *total; // NULL when memory ran out
};

static bool render_text(FILE *out, const void *context) {
    const struct dump *dump = context;
    struct text_style style = reports_style(dump->reports);
    if (!dump->reports->previous)
        return text_write_report(out, dump->total, dump->total, &style);
    struct snapshot *last = snapshot_subtract(dump->total, dump->reports->previous);
    bool rendered = last && text_write_report(out, dump->total, last, &style);
    snapshot_free(last);
    return rendered;
}

static bool render_profile(FILE *out, const void *context) {
    return profile_write(out, ((const struct dump *)context)->total);
}

bool reports_write_metrics(struct reports *reports, FILE *out, const struct snapshot *total) {
    pthread_mutex_lock(&reports->series_lock);
    bool written = prometheus_write(out, total, &reports->series);
    pthread_mutex_unlock(&reports->series_lock);
    return written;
}

static bool render_metrics(FILE *out, const void *context) {
    const struct dump *dump = context;
    return reports_write_metrics(dump->reports, out, dump->total);
}

// Each report is a gzip member of its own, so reports that are appended still make one valid file.
static bool render_compressed(FILE *out, const void *context) {
    const struct rendering *plain = context;
    FILE *compressing = gzip_open(out);
    if (!compressing)
        return false;
    bool rendered = plain->write(compressing, plain->context);
    return fclose(compressing) == 0 && rendered;
}

// A run never adds to an earlier run's file: it appends once its own names begin to repeat.
static bool appends(const struct reports *reports) {
    const struct options *options = reports->paths.options;
    int64_t names = strchr(options->file, '#') ? options->filecount : 1;
    return options->file_append && names > 0 && reports->text.written >= (uint64_t)names;
}

static bool store(const struct dump *dump, struct report_file *file, const char *path) {
    bool is_text = file == &dump->reports->text;
    struct rendering plain = {is_text ? render_text : render_profile, dump};
    if (file == &dump->reports->metrics)
        plain.write = render_metrics;
    char *anchored = output_paths_anchor(&dump->reports->paths, path);
    bool stored =
        anchored && destination_write(&file->destination, anchored, is_text && appends(dump->reports),
                                      gzip_is_wanted(path) ? (struct rendering){render_compressed, &plain} : plain);
    free(anchored);
    return stored;
}

// What an earlier run left under this name would pass for this run's result. An empty profile also tells
// `jtally record` that this JVM ran, on a disk with no room for more.
static void empty_earlier_file(const struct reports *reports, const struct report_file *file) {
    char *path = *file->pattern && !file->written && !file->destination.is_stream ? path_of(reports, file, 1) : NULL;
    char *anchored = path ? output_paths_anchor(&reports->paths, path) : NULL;
    if (anchored && !relay_is_open() && truncate(anchored, 0) != 0 && file == &reports->data) {
        int created = open(anchored, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (created >= 0)
            close(created);
    }
    free(anchored);
    free(path);
}

// A stream cannot take back a report that was meant to be replaced, and its reader expects one JSON document.
static bool wants(const struct reports *reports, const struct report_file *file, enum dump_reason reason) {
    bool provisional = reason == DUMP_ON_LOW_MEMORY || (reason == DUMP_AT_START && file == &reports->data);
    return *file->pattern && !(provisional && file->destination.is_stream);
}

static bool write_file(const struct dump *dump, struct report_file *file, struct problem *problem) {
    const struct reports *reports = dump->reports;
    if (!wants(reports, file, dump->reason))
        return true;
    char *path = path_of(reports, file, file->written + 1);
    bool stored = path && dump->total && store(dump, file, path);
    if (!stored) {
        problem_set(problem, "cannot write %s: %s", path ? path : file->pattern,
                    strerror(dump->total ? errno : ENOMEM));
        empty_earlier_file(reports, file);
    }
    if (!stored && dump_reason_is_last(dump->reason))
        log_line("%s; the last report is missing", problem->text);
    else if (!stored && !file->failing)
        log_line("%s; counting goes on, and reports resume when they can", problem->text);
    else if (stored && file->failing)
        log_line("reports have resumed: wrote %s", path);
    else if (stored && (reports->paths.options->verbose || *reports->paths.options->log_file))
        log_line("wrote %s", path);
    else if (stored && reports->paths.per_process && !file->written)
        log_repeat("this JVM is not the command's first, so it writes %s", path);
    file->failing = !stored;
    file->written += stored;
    free(path);
    return stored;
}

static bool write_files(struct reports *reports, enum dump_reason reason, struct problem *problem) {
    bool awaited = dump_reason_is_last(reason) && waiting_clients_exist();
    if (!awaited && !wants(reports, &reports->text, reason) && !wants(reports, &reports->data, reason) &&
        !wants(reports, &reports->metrics, reason))
        return true;
    struct snapshot *total = take_snapshot(reports, reason);
    if (total)
        total->facts.dumps++;
    struct dump dump = {reports, reason, total};
    bool data_written = write_file(&dump, &reports->data, problem);
    bool text_written = write_file(&dump, &reports->text, problem);
    bool metrics_written = write_file(&dump, &reports->metrics, problem);
    if (awaited)
        waiting_clients_send(total && profiler_add_methods(total) ? total : NULL);
    if (total && text_written && wants(reports, &reports->text, reason)) {
        snapshot_free(reports->previous);
        timeline_free(total->timeline); // LAST has no use for it
        total->timeline = NULL;
        reports->previous = total;
    } else {
        snapshot_free(total);
    }
    return text_written && data_written && metrics_written;
}

bool reports_write(struct reports *reports, enum dump_reason reason, struct problem *problem) {
    bool written = true;
    pthread_mutex_lock(&reports->writing);
    if (!reports->begun) {
        empty_earlier_file(reports, &reports->text);
        empty_earlier_file(reports, &reports->data);
    } else if (!reports->ended) {
        written = write_files(reports, reason, problem);
    }
    reports->ended |= dump_reason_is_last(reason);
    pthread_mutex_unlock(&reports->writing);
    return written;
}

void reports_list(const struct reports *reports, const char *label, FILE *out) {
    const struct report_file *files[] = {&reports->text, &reports->data, &reports->metrics};
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        char *path = files[i]->written ? path_of(reports, files[i], files[i]->written) : NULL;
        if (path)
            fprintf(out, "%s%s\n", label, path);
        free(path);
    }
}
