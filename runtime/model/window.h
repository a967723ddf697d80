// The window between two dumps of one run, as a whole profile.
#ifndef JTALLY_RUNTIME_MODEL_WINDOW_H
#define JTALLY_RUNTIME_MODEL_WINDOW_H

#include "runtime/base/problem.h"
#include "runtime/model/snapshot.h"

// NULL if the two are not from one run and in this order, or memory runs out.
struct snapshot *window_between(const struct snapshot *earlier, const struct snapshot *later, struct problem *problem);

#endif
