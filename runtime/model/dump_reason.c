#include "runtime/model/dump_reason.h"

#include <string.h>

static const struct {
    const char *name;
    const char *words;
} reasons[DUMP_REASONS] = {
    [DUMP_AT_START] = {"start", "at start-up"},
    [DUMP_ON_LOW_MEMORY] = {"low-memory", "when the JVM was running out of memory"},
    [DUMP_PERIODIC] = {"periodic", "at a regular interval"},
    [DUMP_ON_REQUEST] = {"request", "on request"},
    [DUMP_WINDOW] = {"window", "for the window between two dumps"},
    [DUMP_AT_SIGNAL] = {"signal", "as a signal or a crash ended the JVM"},
    [DUMP_AT_ABRUPT_EXIT] = {"abrupt-exit", "as the JVM exited without shutting down"},
    [DUMP_AT_STOP] = {"stop", "when profiling was stopped"},
    [DUMP_AT_EXIT] = {"exit", "at exit"},
};

const char *dump_reason_name(enum dump_reason reason) {
    return reasons[reason].name;
}

enum dump_reason dump_reason_of(const char *name) {
    for (enum dump_reason reason = 0; name && reason < DUMP_REASONS; reason++) {
        if (reasons[reason].name && strcmp(name, reasons[reason].name) == 0)
            return reason;
    }
    return DUMP_UNKNOWN;
}

const char *dump_reason_words(enum dump_reason reason) {
    return reasons[reason].words;
}

bool dump_reason_lacks_end(enum dump_reason reason) {
    return reason < DUMP_UNKNOWN;
}

bool dump_reason_is_last(enum dump_reason reason) {
    return reason >= DUMP_AT_SIGNAL;
}

const char *dump_reason_of_sum(const char *one, const char *other) {
    enum dump_reason first = dump_reason_of(one);
    enum dump_reason second = dump_reason_of(other);
    return dump_reason_name(first < second ? first : second);
}
