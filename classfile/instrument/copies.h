// Recognises the body of Arrays.copyOf or copyOfRange for a primitive type.
//
// C2 does not clear an array that System.arraycopy fills at once, unless a probe stands between the two. So the array
// is counted after the copy, and a probe before it counts only when the arguments show that the copy will throw. An
// exception handler would be simpler, but that too makes C2 clear the array.
#ifndef CLASSFILE_INSTRUMENT_COPIES_H
#define CLASSFILE_INSTRUMENT_COPIES_H

#include "classfile/format/code.h"

// If `start` is the allocation in such a method, the instruction that loads the filled array to return it. Else 0.
uint16_t copies_find(const struct code *code, uint32_t start);

#endif
