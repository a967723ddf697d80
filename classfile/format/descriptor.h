// Field and method descriptors.
#ifndef CLASSFILE_FORMAT_DESCRIPTOR_H
#define CLASSFILE_FORMAT_DESCRIPTOR_H

#include "classfile/format/bytes.h"

// Takes one type, such as I or [Ljava/lang/String;, from the cursor. Damage fails the cursor and gives {NULL, 0}.
struct bytes descriptor_take_type(struct cursor *cursor);

// Steps a cursor that starts at a method descriptor's "(" over the parameters. After the last it returns false, and
// descriptor_take_type gives the result.
bool descriptor_next_parameter(struct cursor *cursor, struct bytes *type);

// The local or stack slots that a value of this type fills: 0 for V.
unsigned descriptor_slots(struct bytes type);

#endif
