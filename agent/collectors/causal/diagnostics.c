#include "agent/collectors/causal/diagnostics.h"

#include "agent/collectors/causal/causal_log.h"
#include "agent/collectors/causal/progress.h"
#include "agent/collectors/causal/scope_lines.h"
#include "agent/instrument/operation_methods.h"
#include "agent/instrument/progress_line.h"
#include "runtime/base/clock.h"
#include "runtime/base/units.h"

#include <string.h>

#define PATIENCE (3 * UNITS_SECOND)

enum {
    LINES_SHOWN = 3
};

struct diagnostics diagnostics_begin(void) {
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    return (struct diagnostics){.visits = progress_visits(), .last_visit = now, .last_candidate = now};
}

static void append(struct problem *message, const char *before, const char *text) {
    size_t used = strlen(message->text);
    (void)snprintf(message->text + used, sizeof message->text - used, "%s%s", before, text);
}

static void append_busiest_lines(struct problem *message) {
    const struct scope_line *shown[LINES_SHOWN] = {0};
    for (size_t i = 0; i < scope_lines_count(); i++) {
        const struct scope_line *line = scope_lines_at(i);
        for (size_t place = 0; line && place < LINES_SHOWN; place++) {
            const struct scope_line *other = shown[place];
            if (!other || line->time_ns > other->time_ns) {
                shown[place] = line;
                line = other;
            }
        }
    }
    for (size_t place = 0; place < LINES_SHOWN && shown[place]; place++)
        append(message, place ? ", " : " Lines that do run: ", shown[place]->name);
    append(message, shown[0] ? "." : "", "");
}

static void tell_of_progress(const struct options *options) {
    struct problem message;
    const char *point = *options->progress ? options->progress : options->operation.items[0];
    if (!(*options->progress ? progress_line_remark(options, &message) : operation_methods_remark(point, &message)))
        problem_set(&message,
                    "The progress point %.200s has not been reached for 3 s. After an attach, a method that was "
                    "already running gets no probe until it is called again.",
                    point);
    append_busiest_lines(&message);
    causal_log_message(message.text);
}

static void tell_of_scope(void) {
    struct problem message;
    problem_set(&message, scope_lines_count() ? "No line in the scope takes enough time to be worth speeding up."
                                              : "No sample has found code in the scope.");
    if (*scope_lines_other_packages()) {
        append(&message, " Samples have found code of: ", scope_lines_other_packages());
        append(&message, ".", "");
    }
    causal_log_message(message.text);
}

bool diagnostics_check(struct diagnostics *diagnostics, const struct options *options, bool has_candidate) {
    struct problem fault;
    if (*options->progress ? progress_line_has_failed() && progress_line_remark(options, &fault)
                           : operation_methods_is_missing(options->operation.items[0]) &&
                                 operation_methods_remark(options->operation.items[0], &fault)) {
        causal_log_message(fault.text);
        return false;
    }
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    bool was_visited = progress_visits() != diagnostics->visits;
    diagnostics->visits = progress_visits();
    diagnostics->last_visit = was_visited ? now : diagnostics->last_visit;
    diagnostics->last_candidate = has_candidate ? now : diagnostics->last_candidate;
    if (!diagnostics->told_of_progress && now - diagnostics->last_visit > PATIENCE) {
        diagnostics->told_of_progress = true;
        tell_of_progress(options);
    }
    // A program that is not at work yet says nothing about the scope.
    if (!diagnostics->told_of_scope && was_visited && now - diagnostics->last_candidate > PATIENCE) {
        diagnostics->told_of_scope = true;
        tell_of_scope();
    }
    return true;
}
