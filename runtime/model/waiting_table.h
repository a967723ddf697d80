// The names in the tables that `wall=` fills, which the agent writes and the commands read.
#ifndef JTALLY_RUNTIME_MODEL_WAITING_TABLE_H
#define JTALLY_RUNTIME_MODEL_WAITING_TABLE_H

// Each of these three has one measure, of the table's own name, and its rows have stacks.
#define WAITING_TABLE "waiting" // a row's type is its cause
#define IDLE_TABLE "idle"       // waits for work, which hold nobody up; a row's type is its cause
#define HOLDING_TABLE "holding" // the stack is that of a lock's holder, and the type is the line that waited

#define WAITING_UNKNOWN_HOLDER "<unknown holder>"
#define WAITING_FACT_PERIOD "period"

// A row for each name of a thread, which stands as the site.
#define THREAD_TIMES_TABLE "thread_times"
#define THREAD_TIMES_VIRTUAL "<unmounted virtual threads>"

enum thread_time {
    THREAD_ELAPSED,
    THREAD_CPU,
    THREAD_WAITING,
    THREAD_IDLE,
    THREAD_TIMES,
};

enum wait_cause {
    CAUSE_MONITOR,
    CAUSE_LOCK,
    CAUSE_CONDITION,
    CAUSE_SOCKET,
    CAUSE_FILE,
    CAUSE_SLEEP,
    CAUSE_PAUSE,
    CAUSE_PROCESSOR,
    CAUSE_NATIVE,
    WAIT_CAUSES,
};

extern const struct wait_cause_words {
    const char *type;    // `monitor`
    const char *phrase;  // `for a monitor`, to follow "waits"
    const char *measure; // of the operations' times
} wait_cause_words[WAIT_CAUSES];

extern const char *const thread_time_measures[THREAD_TIMES];

// WAIT_CAUSES for a type that is no cause, or NULL.
enum wait_cause wait_cause_named(const char *type);

#endif
