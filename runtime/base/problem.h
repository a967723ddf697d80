// Why something failed, in words for the user.
#ifndef JTALLY_RUNTIME_BASE_PROBLEM_H
#define JTALLY_RUNTIME_BASE_PROBLEM_H

#include <stdbool.h>

struct problem {
    char text[1024];
};

// Always false, so that a failing function can end with `return problem_set(...)`.
bool problem_set(struct problem *problem, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
