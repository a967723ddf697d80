// Finds the constructor call that belongs to a `new`. The verifier lets no probe take the object before that call.
#ifndef CLASSFILE_INSTRUMENT_CONSTRUCTIONS_H
#define CLASSFILE_INSTRUMENT_CONSTRUCTIONS_H

#include "classfile/format/code.h"

// The call after which the object of the `new` at `start` is certain to be on top of the operand stack. That holds for
// what compilers make of a `new` expression: `new`, `dup`, the arguments, the call. For any other code the result is 0.
uint16_t constructions_find(const struct code *code, uint32_t start);

// In a constructor, the instruction from which on `this` is certain to be initialised, or 0 if the code is too unusual
// to tell.
uint16_t constructions_after_super(const struct code *code);

#endif
