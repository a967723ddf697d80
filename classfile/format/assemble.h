// Turns decoded code and its patches back into a Code attribute.
#ifndef CLASSFILE_FORMAT_ASSEMBLE_H
#define CLASSFILE_FORMAT_ASSEMBLE_H

#include "classfile/format/code.h"

// Sets the method's `new_code`, widening jumps that no longer reach and relocating everything that holds an offset.
// Frames may append to the pool. `code_length`, unless NULL, receives the length of the new bytecode, even when that
// is too large.
//
// On failure the method and the pool are as they were, and `file->error` says why. Either way it can be called again
// with other patches.
enum class_status code_assemble(struct code *code, size_t *code_length);

#endif
