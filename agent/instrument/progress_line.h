// Finds the line that `progress=` names as its class loads, and gives it its probe.
#ifndef JTALLY_AGENT_INSTRUMENT_PROGRESS_LINE_H
#define JTALLY_AGENT_INSTRUMENT_PROGRESS_LINE_H

#include "classfile/format/class.h"
#include "runtime/options/options.h"

// Forgets what an earlier run found.
void progress_line_reset(void);

// Whether the line may be in the class with this dotted name. Any class in the JVM may be asked about.
bool progress_line_concerns(const struct options *options, const char *class_name);

// Returns the class with the probe, in the arena of `original`, or no data if it gets none. `source` is `original`
// after any other changes.
struct bytes progress_line_add_probe(const struct options *options, struct class_file *original, struct bytes source);

// True if the class has loaded, and no class of its file can have that line.
bool progress_line_has_failed(void);

// True, with whole sentences that name near candidates, if no probe has been put in so far.
bool progress_line_remark(const struct options *options, struct problem *remark);

#endif
