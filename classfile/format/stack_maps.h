// Relocates a StackMapTable.
#ifndef CLASSFILE_FORMAT_STACK_MAPS_H
#define CLASSFILE_FORMAT_STACK_MAPS_H

#include "classfile/format/layout.h"

// Appends the new table: the original frames at their new offsets, one more after each widened conditional jump, and
// the saved int in all of them. Code that has a conditional jump but no table is not checked against frames, so it
// needs no call.
enum class_status stack_maps_write(const struct layout *layout, struct bytes table, struct buffer *out);

#endif
