// The types of our JFR files, under the JDK's names and with its fields, since viewers look for those.
#ifndef JTALLY_TOOLS_EXPORT_JFR_JFR_TYPES_H
#define JTALLY_TOOLS_EXPORT_JFR_JFR_TYPES_H

#include "tools/export/jfr/jfr_bytes.h"

// jfr_types.c lists each type's fields, in the order in which they must be written.
enum jfr_type {
    JFR_METADATA,
    JFR_CHECKPOINT,

    JFR_BOOLEAN,
    JFR_INT,
    JFR_LONG,
    JFR_STRING,

    // Annotations.
    JFR_CONTENT_TYPE,
    JFR_LABEL,
    JFR_CATEGORY,
    JFR_TIMESTAMP,
    JFR_TIMESPAN,
    JFR_DATA_AMOUNT,

    // Constants, which events refer to by key.
    JFR_SYMBOL,
    JFR_CLASS_LOADER,
    JFR_PACKAGE,
    JFR_CLASS,
    JFR_METHOD,
    JFR_FRAME_TYPE,
    JFR_STACK_FRAME,
    JFR_STACK_TRACE,
    JFR_THREAD,
    JFR_THREAD_STATE,
    JFR_OLD_OBJECT,

    // Events.
    JFR_ALLOCATION_SAMPLE,
    JFR_ALLOCATION_IN_TLAB,
    JFR_EXECUTION_SAMPLE,
    JFR_OLD_OBJECT_SAMPLE,
    JFR_COLLECTION,
    JFR_PAUSE,
    JFR_MONITOR_ENTER,
    JFR_MONITOR_WAIT,
    JFR_THREAD_PARK,
    JFR_THREAD_SLEEP,
    JFR_SOCKET_READ,
    JFR_SOCKET_WRITE,
    JFR_FILE_READ,
    JFR_FILE_WRITE,
    JFR_ACTIVE_SETTING,
    JFR_NOTE,
    JFR_FIGURE,
    JFR_TYPES,
};

// Adds the record that describes them all.
void jfr_types_write(struct jfr_bytes *chunk);

#endif
