// Patches a class far more densely than the rewriter does, without changing what it computes.
#ifndef JTALLY_TESTS_STRESS_H
#define JTALLY_TESTS_STRESS_H

#include "classfile/format/class.h"

// A xorshift generator. The state must not be 0.
uint32_t stress_random(uint64_t *state);

// The seed chooses the patches, and which methods get a saved int or have every jump widened. Methods that would be
// too large stay as they are.
enum class_status stress_class(struct class_file *file, uint64_t seed);

#endif
