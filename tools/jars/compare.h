// The checks of a rewritten class that need no JVM.
#ifndef JTALLY_TOOLS_JARS_COMPARE_H
#define JTALLY_TOOLS_JARS_COMPARE_H

#include "classfile/format/class.h"
#include "runtime/base/problem.h"

// Whether every method of a parsed class has sound instructions, jumps, handlers, frames and tables. On failure see
// `file->error`. Leaves the class as it was parsed.
bool compare_is_sound(struct class_file *file);

// Whether a sound class is written back byte for byte, and `after` is sound and differs from it only by added
// constants and added instructions, with every original instruction on its original line.
bool compare_rewritten(struct class_file *before, struct bytes after, struct problem *problem);

#endif
