#include "tools/export/jfr/jfr_waits.h"

#include "runtime/model/waiting_table.h"

#include <string.h>

static bool ends_in(const struct call_path *path, const char *part_of_method) {
    return path->depth && strstr(path->frames[path->depth - 1].method, part_of_method);
}

enum jfr_type jfr_waits_type(const struct call_path *path) {
    bool writes = ends_in(path, ".write") || ends_in(path, "Write") || ends_in(path, ".send");
    switch (wait_cause_named(path->key->type)) {
    case CAUSE_MONITOR:
        return JFR_MONITOR_ENTER;
    case CAUSE_LOCK:
    case CAUSE_CONDITION:
        return ends_in(path, "java.lang.Object.wait") ? JFR_MONITOR_WAIT : JFR_THREAD_PARK;
    case CAUSE_SLEEP:
        return JFR_THREAD_SLEEP;
    case CAUSE_SOCKET:
        return writes ? JFR_SOCKET_WRITE : JFR_SOCKET_READ;
    case CAUSE_FILE:
        return writes ? JFR_FILE_WRITE : JFR_FILE_READ;
    default:
        return JFR_FIGURE;
    }
}

void jfr_waits_write_details(struct jfr_bytes *event, enum jfr_type type, uint64_t cause_class) {
    const uint64_t none = 0;
    bool is_socket = type == JFR_SOCKET_READ || type == JFR_SOCKET_WRITE;
    if (is_socket)
        jfr_bytes_string(event, SNAPSHOT_UNKNOWN);
    if (is_socket || type == JFR_FILE_READ || type == JFR_FILE_WRITE)
        jfr_bytes_string(event, SNAPSHOT_UNKNOWN);
    switch (type) {
    case JFR_MONITOR_ENTER:
        JFR_BYTES_NUMBERS(event, cause_class, none, none);
        break;
    case JFR_MONITOR_WAIT:
        JFR_BYTES_NUMBERS(event, cause_class, none, none, none, none);
        break;
    case JFR_THREAD_PARK:
        JFR_BYTES_NUMBERS(event, cause_class, none, none, none);
        break;
    case JFR_SOCKET_READ:
        JFR_BYTES_NUMBERS(event, none, none, none, none);
        break;
    case JFR_SOCKET_WRITE:
    case JFR_FILE_READ:
        JFR_BYTES_NUMBERS(event, none, none);
        break;
    default:
        jfr_bytes_number(event, none);
    }
}
