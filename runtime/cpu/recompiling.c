#include "runtime/cpu/recompiling.h"

#include "runtime/base/units.h"

#define STRETCH_NS (5 * UNITS_SECOND)

enum {
    QUIET_SHARE = 100, // the compilers take under one part in this many
    // A program that generates code keeps them busy by itself.
    MOST_STRETCHES = 24,
};

bool recompiling_claims(struct recompiling *recompiling, bool is_compiler, uint64_t nanoseconds) {
    if (!recompiling->goes_on)
        return false;
    if (is_compiler) {
        recompiling->compiler_ns += nanoseconds;
        recompiling->total_ns += nanoseconds;
        return true;
    }
    recompiling->program_ns += nanoseconds;
    if (recompiling->program_ns >= STRETCH_NS) {
        recompiling->goes_on = recompiling->compiler_ns * QUIET_SHARE >= recompiling->program_ns &&
                               ++recompiling->stretches < MOST_STRETCHES;
        recompiling->compiler_ns = recompiling->program_ns = 0;
    }
    return false;
}
