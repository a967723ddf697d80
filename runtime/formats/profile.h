// A whole snapshot as versioned JSON: docs/reference/profile-format.md.
#ifndef JTALLY_RUNTIME_FORMATS_PROFILE_H
#define JTALLY_RUNTIME_FORMATS_PROFILE_H

#include "runtime/base/problem.h"
#include "runtime/model/snapshot.h"

#include <stdio.h>

#define PROFILE_VERSION 1

// False when memory runs out or the stream fails.
bool profile_write(FILE *out, const struct snapshot *snapshot);

// Reads `size` bytes of JSON. NULL, with the cause in `problem`, for anything but a whole profile that we understand.
struct snapshot *profile_parse(const char *text, size_t size, struct problem *problem);

#endif
