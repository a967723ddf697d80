// A profile as a JDK Flight Recorder file of one chunk, for the `jfr` command, Mission Control and IDEs.
#ifndef JTALLY_TOOLS_EXPORT_JFR_JFR_H
#define JTALLY_TOOLS_EXPORT_JFR_JFR_H

#include "runtime/model/snapshot.h"

#include <stdio.h>

// Exits when memory runs out; the caller checks the stream.
void jfr_write(FILE *out, const struct snapshot *snapshot);

#endif
