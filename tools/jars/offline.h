// Rewrites a class as the agent does with its default options, but with no JVM.
#ifndef JTALLY_TOOLS_JARS_OFFLINE_H
#define JTALLY_TOOLS_JARS_OFFLINE_H

#include "classfile/instrument/rewrite.h"

// Starts zeroed, and serves for any number of classes.
struct offline {
    // Hears of each method whose counts will be incomplete. May be NULL.
    void (*uncounted)(void *context, struct class_file *file, const struct method *method, const char *reason);
    void *context;
    bool live;  // add the probes of +live too
    bool lines; // instead, take every class for the application's under count=lines
    uint32_t sites_numbered;

    // Of the latest class. Call class_release on `file`, whatever the result.
    struct class_file file;
    struct rewrite_result result;
    struct bytes rewritten;
};

enum class_status offline_rewrite(struct offline *offline, struct bytes original);

#endif
