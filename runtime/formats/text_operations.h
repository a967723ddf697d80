// The figures of `operation=` in words.
#ifndef JTALLY_RUNTIME_FORMATS_TEXT_OPERATIONS_H
#define JTALLY_RUNTIME_FORMATS_TEXT_OPERATIONS_H

#include "runtime/model/snapshot.h"

#include <stdio.h>

// Writes a line or two for each operation of the snapshot, over all its processes. False when memory runs out.
bool text_write_operations(FILE *out, const struct snapshot *snapshot);

#endif
