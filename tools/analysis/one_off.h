// Leaves out what is allocated once, to load, link and initialise the classes that a line is first to use.
#ifndef JTALLY_TOOLS_ANALYSIS_ONE_OFF_H
#define JTALLY_TOOLS_ANALYSIS_ONE_OFF_H

#include "runtime/model/snapshot.h"

// Whether the JVM, or a call that asks for a class, starts such work through this library method.
bool one_off_is_entry(const char *via);

// A copy without those rows, and with a note of how much they held. Exits if the profile cannot tell them apart.
struct snapshot *one_off_skip(const struct snapshot *snapshot, const char *path);

#endif
