// The JDK's events for a thread that waits.
#ifndef JTALLY_TOOLS_EXPORT_JFR_JFR_WAITS_H
#define JTALLY_TOOLS_EXPORT_JFR_JFR_WAITS_H

#include "tools/export/jfr/jfr_constants.h"

// For a path of the table `waiting`. JFR_FIGURE if the JDK has no event for its cause.
enum jfr_type jfr_waits_type(const struct call_path *path);

// The fields that follow the stack. A profile knows none of them, so the class of a lock is named after the cause.
void jfr_waits_write_details(struct jfr_bytes *event, enum jfr_type type, uint64_t cause_class);

#endif
