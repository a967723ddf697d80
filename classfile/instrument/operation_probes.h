// The probes behind `operation=`, which call runtime/probe/JTallyOperations.java. They go into a class that has been
// through rewrite_class already, so that they enclose all its other probes.
#ifndef CLASSFILE_INSTRUMENT_OPERATION_PROBES_H
#define CLASSFILE_INSTRUMENT_OPERATION_PROBES_H

#include "classfile/format/class.h"

// Each function leaves alone a method that has its probes already. On failure see `file->error`.

// Makes a method report its entry, and its end by a return or an exception. It must have code, and be no constructor.
enum class_status operation_probes_enclose(struct class_file *file, struct method *method, uint16_t operation,
                                           const char *probe_class);

// Makes java.lang.VirtualThread report each time that a thread gets on or off its carrier.
enum class_status operation_probes_follow_mounts(struct class_file *file);

#endif
