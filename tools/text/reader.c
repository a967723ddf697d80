#include "tools/text/reader.h"

#include "runtime/formats/attach_words.h"
#include "runtime/model/blind_spots.h"
#include "runtime/model/dump_reason.h"
#include "runtime/model/estimates.h"
#include "tools/text/view.h"

#include <stdlib.h>
#include <time.h>

#define MAX_LINE_MIB 1

enum part {
    BEFORE_REPORT,
    FILE_HEADER,
    SECTION_HEADER,
    VIEW,
    UNCOUNTED,
    SKIPPED,
};

struct report_reader {
    struct snapshot *snapshot;
    struct problem *problem;
    enum part part;
    bool in_total; // in a TOTAL or DUMP section
    bool has_stated;
    bool has_types;
    struct totals stated;    // by the section's header
    uint64_t margin;         // of all the estimates
    uint64_t uncounted_left; // the lines that the header promised, less those read
    struct view_reader view;
    struct scanned_row row;
};

static bool stored(struct report_reader *reader, bool done) {
    return done || problem_set(reader->problem, "out of memory");
}

// A file that was appended to holds many reports, and the last one counts.
static bool start_report(struct report_reader *reader) {
    snapshot_free(reader->snapshot);
    reader->part = FILE_HEADER;
    reader->in_total = reader->has_stated = reader->has_types = false;
    reader->view.open = reader->uncounted_left = reader->margin = 0;
    return stored(reader, (reader->snapshot = snapshot_new()) != NULL);
}

static void read_stamp(struct snapshot_facts *facts, char *at) {
    struct tm clock = {0};
    char *end = strptime(at, "%Y-%m-%dT%H:%M:%S.", &clock);
    uint64_t ms = end ? strtoul(end, &end, 10) % 1000 : 0;
    if (end && strptime(end, "%z", &clock)) {
        long zone = clock.tm_gmtoff;
        time_t seconds = timegm(&clock) - zone;
        facts->dump_ms = seconds > 0 ? (uint64_t)seconds * 1000 + ms : 0;
    }
}

static void read_reason(struct snapshot_facts *facts, char *at) {
    for (enum dump_reason reason = 0; reason < DUMP_REASONS; reason++) {
        if (reason != DUMP_UNKNOWN && scan_words(&at, dump_reason_words(reason)))
            facts->reason = dump_reason_name(reason);
    }
}

// A report that says "with a pause of" means the whole attach by it.
static void read_attach(struct snapshot_facts *facts, char *at) {
    facts->attached = true;
    if ((scan_words(&at, ATTACH_WORDS_WHOLE) || scan_words(&at, "with a pause of ")) &&
        scan_number(&at, &facts->attach_ms) && scan_words(&at, ATTACH_WORDS_PAUSE))
        scan_number(&at, &facts->attach_pause_ms);
}

static bool read_blind_spot(struct report_reader *reader, const char *place, char *at) {
    struct blind_spot spot = {.place = place};
    scan_number(&at, &spot.bytes);
    spot.thread_bytes = spot.bytes;
    return stored(reader, blind_spots_add(reader->snapshot, &spot));
}

// The report does not name the methods that were running at an attach.
static bool read_blind_code(struct report_reader *reader, char *at) {
    const struct snapshot *snapshot = reader->snapshot;
    bool only_listed = reader->uncounted_left && !snapshot->facts.attached;
    return read_blind_spot(reader, only_listed ? BLIND_LISTED : BLIND_ANY_CODE, at) &&
           read_blind_spot(reader, BLIND_ALL_CODE, at);
}

static void read_margin(struct report_reader *reader, char *at) {
    struct totals estimated;
    bool has_bytes;
    if (scan_totals(&at, &estimated, &has_bytes) && scan_words(&at, ", to within "))
        scan_number(&at, &reader->margin);
}

static bool read_header_line(struct report_reader *reader, char *at) {
    struct snapshot_facts *facts = &reader->snapshot->facts;
    bool has_bytes;
    if (scan_words(&at, "Arguments "))
        return stored(reader, (facts->arguments = snapshot_intern(reader->snapshot, scan_unescape(at))) != NULL);
    if (scan_words(&at, TEXT_NOTE))
        return stored(reader, snapshot_add_note(reader->snapshot, scan_unescape(at)));
    if (scan_words(&at, TEXT_BLIND))
        return read_blind_code(reader, at);
    if (scan_words(&at, TEXT_JVM_OBJECTS))
        return read_blind_spot(reader, BLIND_JVM, at);
    if (scan_words(&at, TEXT_ESTIMATES)) {
        read_margin(reader, at);
    } else if (scan_words(&at, "count=")) {
        at[strcspn(at, ":")] = '\0';
        count_mode_parse(at, &facts->count);
    } else if (scan_words(&at, "Transformed ")) {
        if (scan_number(&at, &facts->classes_transformed) && scan_words(&at, " classes and registered ") &&
            scan_number(&at, &facts->locations_registered) && scan_words(&at, " locations in "))
            scan_number(&at, &facts->transform_ms);
    } else if (scan_words(&at, "Snapshot of counters was made ")) {
        scan_number(&at, &facts->dumps);
    } else if (scan_words(&at, TEXT_WRITTEN)) {
        read_reason(facts, at);
    } else if (scan_words(&at, TEXT_ATTACHED)) {
        read_attach(facts, at);
    } else if (scan_words(&at, TEXT_UNCOUNTED_TOTAL)) {
        scan_number(&at, &reader->uncounted_left);
    } else if (scan_words(&at, TEXT_JVM_FIGURE)) {
        scan_number(&at, &facts->jvm_bytes);
    } else if (scan_words(&at, "Allocated ") && (reader->has_stated = scan_totals(&at, &reader->stated, &has_bytes))) {
        facts->objects_only = !has_bytes;
    }
    return true;
}

static bool enter(struct report_reader *reader, enum part part) {
    reader->part = part;
    return view_finish(&reader->view, reader->problem);
}

static bool start_section(struct report_reader *reader, bool total, char *duration) {
    if (reader->in_total && !start_report(reader))
        return false;
    reader->in_total = total;
    scan_number(&duration, &reader->snapshot->facts.duration_ms);
    return enter(reader, total ? SECTION_HEADER : SKIPPED);
}

static bool start_view(struct report_reader *reader, enum text_view view) {
    struct snapshot *snapshot = reader->snapshot;
    struct snapshot **target = view == TEXT_BY_TYPE     ? &reader->snapshot
                               : view == TEXT_BY_THREAD ? &snapshot->by_thread
                                                        : &snapshot->by_location;
    if (!enter(reader, VIEW))
        return false;
    if (!*target && !(*target = snapshot_new()))
        return stored(reader, false);
    (*target)->facts.objects_only = snapshot->facts.objects_only;
    reader->view.view = view;
    reader->view.snapshot = *target;
    reader->has_types |= view == TEXT_BY_TYPE;
    return true;
}

static bool read_row(struct report_reader *reader, char *line) {
    if (*line == ' ' && reader->view.view != TEXT_BY_THREAD)
        return problem_set(reader->problem, "a row is indented with spaces, where a report has tabs");
    if (!scan_row(line, reader->view.view == TEXT_BY_THREAD ? '=' : ':', &reader->row))
        return problem_set(reader->problem, "it is truncated or damaged: expected NAME: N bytes in N objects");
    return view_add(&reader->view, &reader->row, reader->problem);
}

static bool read_uncounted(struct report_reader *reader, char *line) {
    char *reason = strstr(line, TEXT_REASON);
    if (!reason)
        return true;
    *reason = '\0';
    reader->uncounted_left = snapshot_less(reader->uncounted_left, 1);
    return stored(reader, snapshot_add_uncounted(reader->snapshot, scan_unescape(line),
                                                 scan_unescape(reason + strlen(TEXT_REASON))));
}

static bool read_line(struct report_reader *reader, char *line) {
    char *at = line;
    if (!line[strspn(line, "#=-")])
        return true;
    // A thread can be named like any heading, but its row also has figures.
    bool row = reader->part == VIEW && strstr(line, " objects (avg size ");
    if (row)
        return read_row(reader, line);
    if (scan_words(&at, "Allocation dump at ")) {
        if (!start_report(reader))
            return false;
        read_stamp(&reader->snapshot->facts, at);
        return true;
    }
    if (scan_words(&at, "TOTAL" TEXT_SECTION) || scan_words(&at, "DUMP" TEXT_SECTION) ||
        scan_words(&at, "LAST" TEXT_SECTION))
        return start_section(reader, *line != 'L', at);
    if (reader->part == FILE_HEADER)
        return read_header_line(reader, line);
    if (!reader->in_total)
        return true;
    if (strcmp(line, TEXT_LOCATION_HEADING) == 0)
        return start_view(reader, TEXT_BY_LOCATION);
    if (strcmp(line, TEXT_TYPE_HEADING) == 0)
        return start_view(reader, TEXT_BY_TYPE);
    if (strcmp(line, TEXT_THREAD_HEADING) == 0)
        return start_view(reader, TEXT_BY_THREAD);
    if (strcmp(line, TEXT_UNCOUNTED_HEADING) == 0)
        return enter(reader, UNCOUNTED);
    // Another view, or the first line of an appended report.
    if (scan_words(&at, "Top alloc") || scan_words(&at, "Aprof ") || scan_words(&at, "jtally "))
        return enter(reader, SKIPPED);
    if (reader->part == SECTION_HEADER)
        return read_header_line(reader, line);
    return reader->part == VIEW ? read_row(reader, line) : reader->part != UNCOUNTED || read_uncounted(reader, line);
}

static bool read_lines(struct report_reader *reader, char *text) {
    bool after_empty_line = false;
    for (size_t number = 1; text; number++) {
        char *line = strsep(&text, "\n");
        size_t length = strlen(line);
        while (length && strchr(" \t\r", line[length - 1]))
            line[--length] = '\0';
        if (length > (size_t)MAX_LINE_MIB << 20)
            return problem_set(reader->problem, "line %zu is over the limit of %d MiB", number, MAX_LINE_MIB);
        if (!read_line(reader, line)) {
            struct problem cause = *reader->problem;
            return problem_set(reader->problem, "%s (line %zu)", cause.text, number);
        }
        if (length || text)
            after_empty_line = !length;
    }
    // An empty line ends each block, but editors trim it from the end of a file.
    if (!after_empty_line && !view_may_end(&reader->view, reader->snapshot->by_location))
        return problem_set(reader->problem, "it is truncated: it ends inside a block, with no empty line after it");
    return view_finish(&reader->view, reader->problem);
}

static bool matches_header(const struct report_reader *reader, const struct snapshot *view) {
    struct totals sum = snapshot_totals(view);
    if (sum.objects == UINT64_MAX || sum.bytes == UINT64_MAX)
        return false;
    return view->facts.objects_only ? sum.objects == reader->stated.objects : sum.bytes == reader->stated.bytes;
}

// The report gives only the margin of the sum. Variance grows with the bytes that samples stand for.
static void share_margin(struct snapshot *view, uint64_t margin) {
    double all = (double)estimates_of(view).totals.bytes;
    for (struct row *row = view->rows; row && all > 0; row = row->hh.next)
        row->variance = measure_variance_of_margin(margin) * (double)estimates_of_row(row).totals.bytes / all;
}

// The other views share the report's facts and remarks, so that a command can use one in its place.
static bool finish_view(struct report_reader *reader, struct snapshot *view) {
    bool folded = view->facts.folded;
    if (!stored(reader, snapshot_copy_header(view, reader->snapshot)))
        return false;
    view->facts.folded = folded;
    share_margin(view, reader->margin);
    return true;
}

static bool finish(struct report_reader *reader) {
    struct snapshot *snapshot = reader->snapshot;
    if (reader->part == BEFORE_REPORT)
        return problem_set(reader->problem, "it is not a jtally profile or an aprof.txt");
    if (!reader->has_stated || !reader->has_types || !snapshot->by_location)
        return problem_set(reader->problem, "it is truncated: it has no whole TOTAL or DUMP section");
    if (!matches_header(reader, snapshot) || !matches_header(reader, snapshot->by_location) ||
        (snapshot->by_thread && !matches_header(reader, snapshot->by_thread)))
        return problem_set(reader->problem,
                           "it is truncated or damaged: its rows do not add up to the section's total");
    if (reader->uncounted_left)
        return problem_set(reader->problem, "it is truncated: it ends before its list of what was not counted does");
    share_margin(snapshot, reader->margin);
    snapshot->facts.start_ms = snapshot_less(snapshot->facts.dump_ms, snapshot->facts.duration_ms);
    for (const struct row *row = snapshot->rows; row; row = row->hh.next)
        snapshot->facts.callers |= row->key.caller.method != NULL;
    if (!snapshot->facts.folded) {
        snapshot_free(snapshot->by_location);
        snapshot->by_location = NULL;
    } else if (!stored(reader, snapshot_add_note(snapshot, "Read from a text report. " SNAPSHOT_FOLDED
                                                           " stands for the small rows that it did not name."))) {
        return false;
    }
    return (!snapshot->by_location || finish_view(reader, snapshot->by_location)) &&
           (!snapshot->by_thread || finish_view(reader, snapshot->by_thread));
}

struct snapshot *text_reader_parse(char *text, struct problem *problem) {
    struct report_reader reader = {.snapshot = snapshot_new(), .problem = problem};
    if (!reader.snapshot)
        problem_set(problem, "out of memory");
    else if (read_lines(&reader, text) && finish(&reader))
        return reader.snapshot;
    snapshot_free(reader.snapshot);
    return NULL;
}
