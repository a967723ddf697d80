// Opens what a command is given: a JSON profile, or a text report by jtally or aprof.
#ifndef JTALLY_TOOLS_ANALYSIS_LOAD_H
#define JTALLY_TOOLS_ANALYSIS_LOAD_H

#include "runtime/base/problem.h"
#include "runtime/model/snapshot.h"

// `-` is standard input. Exits with a message that names the file and the cause when it cannot be read, and
// warns of what it lacks.
struct snapshot *load_profile(const char *path);
struct snapshot *load_without_warnings(const char *path);

// The same from memory. `text` has a NUL after its `size` bytes, and is changed.
struct snapshot *load_parse(char *text, size_t size, struct problem *problem);

#endif
