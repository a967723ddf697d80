// Tells whether the JIT is still making up for the code that an attach discarded. That ends once the program has run
// for a while with the compilers all but idle. The clock is the program's CPU time, since an idle program has nothing
// compiled.
#ifndef JTALLY_RUNTIME_CPU_RECOMPILING_H
#define JTALLY_RUNTIME_CPU_RECOMPILING_H

#include <stdbool.h>
#include <stdint.h>

// Set `goes_on` at an attach that rewrote classes, and leave the rest 0.
struct recompiling {
    bool goes_on;
    uint64_t total_ns;                // of the compilers, while it went on
    uint64_t compiler_ns, program_ns; // in the current stretch
    unsigned stretches;
};

// Hears of CPU time. True if it is the compilers', and due to the attach.
bool recompiling_claims(struct recompiling *recompiling, bool is_compiler, uint64_t nanoseconds);

#endif
