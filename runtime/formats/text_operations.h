// The figures of `operation=` in words.
#ifndef JTALLY_RUNTIME_FORMATS_TEXT_OPERATIONS_H
#define JTALLY_RUNTIME_FORMATS_TEXT_OPERATIONS_H

#include "runtime/model/operations.h"

#include <stdio.h>

// Writes a few lines for each operation of the snapshot, over all its processes. False when memory runs out.
bool text_write_operations(FILE *out, const struct snapshot *snapshot);

// `78% monitor, 20% socket, 2% CPU`
void text_write_call_split(FILE *out, struct call_split split);

#endif
