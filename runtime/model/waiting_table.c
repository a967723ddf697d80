#include "runtime/model/waiting_table.h"

#include <string.h>

const struct wait_cause_words wait_cause_words[WAIT_CAUSES] = {
    [CAUSE_MONITOR] = {"monitor", "for a monitor", "operation_monitor"},
    [CAUSE_LOCK] = {"lock", "for a lock", "operation_lock"},
    [CAUSE_CONDITION] = {"future or condition", "for a future or condition", "operation_condition"},
    [CAUSE_SOCKET] = {"socket", "for a socket", "operation_socket"},
    [CAUSE_FILE] = {"file", "for a file", "operation_file"},
    [CAUSE_SLEEP] = {"sleep", "in sleep", "operation_sleep"},
    [CAUSE_PAUSE] = {"JVM pause", "in pauses of the JVM", "operation_pause"},
    [CAUSE_PROCESSOR] = {"processor", "for a processor", "operation_processor"},
    [CAUSE_NATIVE] = {"native code", "in native code", "operation_native"},
};

const char *const thread_time_measures[THREAD_TIMES] = {"thread_elapsed", "thread_cpu", "thread_waiting",
                                                        "thread_idle"};

enum wait_cause wait_cause_named(const char *type) {
    enum wait_cause cause = 0;
    while (cause < WAIT_CAUSES && !(type && strcmp(type, wait_cause_words[cause].type) == 0))
        cause++;
    return cause;
}
