// Strings that are built for nothing: by += in a loop, or for a logger that drops them.
#include "runtime/model/idiom.h"
#include "tools/base/cli.h"
#include "tools/findings/base/cause.h"
#include "tools/findings/kinds/kinds.h"

#include <string.h>

#define LOGGING_CODE                                                                                              \
    "(java\\.util\\.logging|org\\.slf4j|ch\\.qos\\.logback|org\\.apache\\.(log4j|logging|commons\\.logging|juli)" \
    "|org\\.jboss\\.log\\w+|org\\.tinylog)\\..*"                                                                  \
    "|(.*[.$])?(\\w*Logger|Log)\\.(log|trace|debug|fine|finer|finest|config|info|write|print|emit)"
#define TEXT_TYPE "java\\.lang\\.String(Builder|Buffer)?|(byte|char)\\[\\]"

enum {
    LEAST_APPENDS = 100
};

struct text_inquiry {
    struct pattern *logging_code, *text_type;
    // The messages that loggers wrote and no line was charged for, because the logger is not library code.
    uint64_t unplaced_messages;
};

static void say_appended(FILE *out, const struct findings *findings, const struct finding *cause) {
    (void)findings;
    fprintf(out, "A loop adds to a string here, which copies all of it each time. The line made %s strings.",
            spell_number(cause->times).text);
    cause_say_stake(out, cause);
}

static void say_logged(FILE *out, const struct findings *findings, const struct finding *cause) {
    (void)findings;
    fprintf(out,
            "The line made %s strings for log messages, and the logger allocated next to nothing to write them, so "
            "that level is most likely switched off.",
            spell_number(cause->times).text);
    cause_say_stake(out, cause);
}

static const struct finding_kind concatenation = {
    .name = "concatenation", .title = "String += in a loop", .say = say_appended, .is_cause = true};
static const struct finding_kind logging = {
    .name = "logging", .title = "Message for a disabled logger", .say = say_logged, .is_cause = true};

static bool has_idiom(const struct row *row, const char *idiom) {
    return row->idiom && strcmp(row->idiom, idiom) == 0;
}

static void stake_text(struct finding *cause, const struct row *row) {
    cause_stake(cause, row);
    if (strcmp(row->key.type, cause->subject) == 0)
        cause->times = snapshot_sum(cause->times, row->totals.objects);
}

// Samples go by bytes, so they may find the arrays of a line's strings and none of the strings themselves.
static uint64_t sampled_arrays(const struct charged_line *line, const char *idiom) {
    uint64_t most = 0;
    for (size_t i = 0; i < line->count; i++) {
        const struct row *row = line->rows[i];
        bool holds_text = strcmp(row->key.type, "byte[]") == 0 || strcmp(row->key.type, "char[]") == 0;
        if (row->key.estimated && holds_text && has_idiom(row, idiom) && row->totals.objects > most)
            most = row->totals.objects;
    }
    return most;
}

static void find_appending(struct findings *findings, const struct text_inquiry *inquiry,
                           const struct charged_line *line) {
    struct finding cause = {
        .kind = &concatenation,
        .location = line->place,
        .subject = "java.lang.String",
        .fix = "Append to one StringBuilder that is made before the loop, or use String.join.",
    };
    for (size_t i = 0; i < line->count; i++)
        if (has_idiom(line->rows[i], IDIOM_APPEND_IN_LOOP) &&
            pattern_matches(inquiry->text_type, line->rows[i]->key.type))
            stake_text(&cause, line->rows[i]);
    cause.times = cause.times ? cause.times : sampled_arrays(line, IDIOM_APPEND_IN_LOOP);
    if (cause.times >= LEAST_APPENDS && cause_matters(findings, &cause))
        cause_add(findings, cause);
}

// A logger that writes a message allocates at least one object for it. A call that is spread over several lines does
// so on another line than the one that builds the text, so the logger's work in the lines nearby counts too.
static uint64_t messages_written(const struct findings *findings, const struct text_inquiry *inquiry,
                                 struct place place) {
    enum {
        NEARBY_LINES = 5
    };
    uint64_t most = inquiry->unplaced_messages;
    for (const struct row *row = findings->snapshot->rows; row; row = row->hh.next) {
        struct place caller = row->key.caller;
        if (caller.method != place.method || !row->key.via || row->totals.objects <= most)
            continue;
        bool nearby = caller.line + NEARBY_LINES >= place.line && caller.line <= place.line + NEARBY_LINES;
        bool builds_its_own = caller.line != place.line && has_idiom(row, IDIOM_LOG_MESSAGE);
        if (nearby && !builds_its_own && pattern_matches(inquiry->logging_code, row->key.via))
            most = row->totals.objects;
    }
    return most;
}

static void find_logging(struct findings *findings, const struct text_inquiry *inquiry,
                         const struct charged_line *line) {
    struct finding cause = {
        .kind = &logging,
        .location = line->place,
        .subject = "java.lang.String",
        .fix = "Ask the logger first whether the level is on, or pass it the parameters or a Supplier so that it "
               "builds the message only when it needs it.",
    };
    uint64_t messages = UINT64_MAX; // each one is a string, though it may take several to build
    for (size_t i = 0; i < line->count; i++) {
        const struct row *row = line->rows[i];
        if (!has_idiom(row, IDIOM_LOG_MESSAGE) ||
            (row->key.via && pattern_matches(inquiry->logging_code, row->key.via)))
            continue;
        stake_text(&cause, row);
        if (strcmp(row->key.type, cause.subject) == 0 && row->totals.objects >= CAUSE_LEAST_TIMES)
            messages = row->totals.objects < messages ? row->totals.objects : messages;
    }
    cause.times = cause.times ? cause.times : sampled_arrays(line, IDIOM_LOG_MESSAGE);
    messages = cause.times < messages ? cause.times : messages;
    if (cause.times >= CAUSE_LEAST_TIMES && cause_matters(findings, &cause) &&
        messages_written(findings, inquiry, line->place) < messages / 2)
        cause_add(findings, cause);
}

void wasted_text_find(struct findings *findings) {
    struct text_inquiry inquiry = {cli_pattern("logging", LOGGING_CODE), cli_pattern("text", TEXT_TYPE), 0};
    struct charged_line line = {0};
    while (cause_next_line(findings, &line)) {
        for (size_t i = 0; i < line.count; i++) {
            uint64_t objects = line.rows[i]->totals.objects;
            if (objects > inquiry.unplaced_messages && pattern_matches(inquiry.logging_code, line.place.method))
                inquiry.unplaced_messages = objects;
        }
    }
    for (line = (struct charged_line){0}; cause_next_line(findings, &line);) {
        find_appending(findings, &inquiry, &line);
        find_logging(findings, &inquiry, &line);
    }
    pattern_free(inquiry.logging_code);
    pattern_free(inquiry.text_type);
}
