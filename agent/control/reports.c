#include "agent/control/reports.h"

#include "agent/base/context.h"
#include "agent/base/log.h"
#include "agent/control/profiler.h"
#include "runtime/base/clock.h"
#include "runtime/base/outfile.h"
#include "runtime/base/units.h"
#include "runtime/formats/profile.h"
#include "runtime/model/timeline.h"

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

static bool can_write(const struct reports *reports, const struct report_file *file, const char *option,
                      struct problem *problem) {
    if (!*file->pattern)
        return true;
    char *path = path_of(reports, file, 1);
    struct outfile trial;
    bool opened = path && outfile_open(&trial, path);
    if (opened)
        outfile_discard(&trial);
    else
        problem_set(problem, "cannot write %s (option '%s'): %s", path ? path : file->pattern, option, strerror(errno));
    free(path);
    return opened;
}

bool reports_open(struct reports *reports, const struct output_paths *paths, struct problem *problem) {
    const struct options *options = paths->options;
    *reports = (struct reports){.paths = *paths, .text.pattern = options->file, .data.pattern = options->data};
    // Uptime runs from the agent's start, so that it covers the rewriting done before counting begins.
    reports->start_ms = clock_ns(CLOCK_REALTIME) / UNITS_MILLISECOND;
    reports->start_ns = clock_ns(CLOCK_MONOTONIC);
    gethostname(reports->host, sizeof reports->host - 1);
    if (!(reports->arguments = options_describe(options)))
        return problem_set(problem, "out of memory");
    if (*options->file && strcmp(options->file, options->data) == 0)
        return problem_set(problem, "options 'file' and 'data' both name %s", options->file);
    return can_write(reports, &reports->text, "file", problem) && can_write(reports, &reports->data, "data", problem);
}

void reports_close(struct reports *reports) {
    snapshot_free(reports->previous);
    free(reports->arguments);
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
}

struct snapshot *reports_snapshot(const struct reports *reports) {
    struct snapshot *snapshot = profiler_snapshot();
    if (!snapshot)
        return NULL;
    snapshot->facts.start_ms = reports->start_ms;
    snapshot->facts.dump_ms = clock_ns(CLOCK_REALTIME) / UNITS_MILLISECOND;
    snapshot->facts.duration_ms = (clock_ns(CLOCK_MONOTONIC) - reports->start_ns) / UNITS_MILLISECOND;
    snapshot->facts.jvm = snapshot_intern(snapshot, reports->jvm);
    snapshot->facts.command = snapshot_intern(snapshot, reports->command);
    snapshot->facts.version = JTALLY_VERSION;
    snapshot->facts.reason = dump_reason_name(DUMP_ON_REQUEST);
    snapshot->facts.pid = (uint64_t)getpid();
    snapshot->facts.host = snapshot_intern(snapshot, reports->host);
    snapshot->facts.arguments = snapshot_intern(snapshot, reports->arguments);
    snapshot->facts.dumps = *reports->text.pattern ? reports->text.written : reports->data.written;
    return snapshot;
}

struct text_style reports_style(const struct reports *reports) {
    const struct options *options = reports->paths.options;
    return (struct text_style){.threshold = options->threshold,
                               .level = (int)options->level,
                               .lines = options->lines,
                               .size = options->size,
                               .eliminated = options->check_eliminate_allocation};
}

static bool render_text(FILE *out, const struct reports *reports, const struct snapshot *total) {
    struct text_style style = reports_style(reports);
    if (!reports->previous)
        return text_write_report(out, total, total, &style);
    struct snapshot *last = snapshot_subtract(total, reports->previous);
    bool rendered = last && text_write_report(out, total, last, &style);
    snapshot_free(last);
    return rendered;
}

// What does not fit whole is taken off again.
static bool append_whole(const char *path, const char *text, size_t size) {
    int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0666);
    if (file < 0)
        return false;
    fcntl(file, F_SETFL, O_APPEND);
    off_t before = lseek(file, 0, SEEK_END);
    for (ssize_t sent; size && (sent = TEMP_FAILURE_RETRY(write(file, text, size))) > 0; size -= (size_t)sent)
        text += sent;
    int cause = errno;
    if (size)
        (void)!ftruncate(file, before);
    close(file);
    errno = cause;
    return size == 0;
}

static bool append_text(const struct reports *reports, const struct snapshot *total, const char *path) {
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return false;
    bool rendered = render_text(out, reports, total);
    bool appended = fclose(out) == 0 && rendered && append_whole(path, text, size);
    free(text);
    return appended;
}

// A run never adds to an earlier run's file: it appends once its own names begin to repeat.
static bool appends(const struct reports *reports) {
    const struct options *options = reports->paths.options;
    int64_t names = strchr(options->file, '#') ? options->filecount : 1;
    return options->file_append && names > 0 && reports->text.written >= (uint64_t)names;
}

static bool store(const struct reports *reports, const struct report_file *file, const struct snapshot *total,
                  const char *path) {
    bool is_text = file == &reports->text;
    if (is_text && appends(reports))
        return append_text(reports, total, path);
    struct outfile out;
    if (!outfile_open(&out, path))
        return false;
    if (is_text ? render_text(out.stream, reports, total) : profile_write(out.stream, total))
        return outfile_commit(&out);
    outfile_discard(&out);
    return false;
}

static bool write_file(struct reports *reports, struct report_file *file, const struct snapshot *total,
                       struct problem *problem) {
    if (!*file->pattern)
        return true;
    char *path = path_of(reports, file, file->written + 1);
    bool stored = path && total && store(reports, file, total, path);
    if (!stored)
        problem_set(problem, "cannot write %s: %s", path ? path : file->pattern, strerror(total ? errno : ENOMEM));
    if (!stored && !file->failing)
        log_line("%s; counting goes on, and reports resume when they can", problem->text);
    else if (stored && file->failing)
        log_line("reports have resumed: wrote %s", path);
    else if (stored && (reports->paths.options->verbose || *reports->paths.options->log_file))
        log_line("wrote %s", path);
    else if (stored && reports->paths.per_process && !file->written)
        log_line("this JVM is not the command's first, so it writes %s", path);
    file->failing = !stored;
    file->written += stored;
    free(path);
    return stored;
}

bool reports_write(struct reports *reports, enum dump_reason reason, struct problem *problem) {
    if (!*reports->text.pattern && !*reports->data.pattern)
        return true;
    struct snapshot *total = reports_snapshot(reports);
    if (total) {
        total->facts.dumps++;
        total->facts.reason = dump_reason_name(reason);
    }
    bool data_written = write_file(reports, &reports->data, total, problem);
    bool text_written = write_file(reports, &reports->text, total, problem);
    if (text_written && *reports->text.pattern) {
        snapshot_free(reports->previous);
        timeline_free(total->timeline); // LAST has no use for it
        total->timeline = NULL;
        reports->previous = total;
    } else {
        snapshot_free(total);
    }
    return text_written && data_written;
}

void reports_list(const struct reports *reports, const char *label, FILE *out) {
    const struct report_file *files[] = {&reports->text, &reports->data};
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        char *path = files[i]->written ? path_of(reports, files[i], files[i]->written) : NULL;
        if (path)
            fprintf(out, "%s%s\n", label, path);
        free(path);
    }
}
