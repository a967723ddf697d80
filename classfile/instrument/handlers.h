// Finds where each exception handler can take a call without changing how the method runs or compiles.
#ifndef CLASSFILE_INSTRUMENT_HANDLERS_H
#define CLASSFILE_INSTRUMENT_HANDLERS_H

#include "classfile/format/code.h"

typedef void handlers_visitor(void *context, uint16_t instruction);

// Gives `visit` the places for each handler whose code needs to know that an exception has passed: one that goes on
// normally or, with `calls_matter`, one that calls or allocates before it throws again. False when memory runs out.
bool handlers_visit(const struct code *code, bool calls_matter, handlers_visitor *visit, void *context);

#endif
