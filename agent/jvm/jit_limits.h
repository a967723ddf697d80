// Probes make methods longer, and HotSpot decides by length what to inline and what to compile. These functions move
// its limits by about as much, so that the program is compiled as it would be with no agent. A limit that the user has
// set stays as it is.
#ifndef JTALLY_AGENT_JVM_JIT_LIMITS_H
#define JTALLY_AGENT_JVM_JIT_LIMITS_H

void jit_limits_raise(void);
// For a method that its probes took past 8,000 bytes, which would otherwise stay in the interpreter.
void jit_limits_compile_huge_methods(void);
// Until this is called, a stop leaves the limits raised.
void jit_limits_note_probes_gone(void);

#endif
