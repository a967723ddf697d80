// Prepares an attach to a JVM that cannot see our files.
#ifndef JTALLY_TOOLS_JVM_CONTAINED_H
#define JTALLY_TOOLS_JVM_CONTAINED_H

#include "runtime/options/options.h"
#include "tools/jvm/process.h"

// Lends the container the files that the options read. Returns `text` with their new paths added, to be freed. Call
// staging_clear once the agent has answered.
char *contained_lend_inputs(const struct target *target, const struct options *options, const char *text);

// Arranges for the reports to be written out here. False if there are none.
bool contained_receive_reports(const struct target *target, const struct options *options);

#endif
