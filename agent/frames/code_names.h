// Names machine code that belongs to no Java method: the JVM's stubs, and native libraries. Any thread may ask.
#ifndef JTALLY_AGENT_FRAMES_CODE_NAMES_H
#define JTALLY_AGENT_FRAMES_CODE_NAMES_H

#include <stdint.h>

enum {
    CODE_NAMES_BYTES = 96
};

// A frame's name, in angle brackets.
struct code_name {
    char text[CODE_NAMES_BYTES];
};

// Listens for the names of stubs between these two, which need a JVM thread.
void code_names_start(void);
void code_names_stop(void);

struct code_name code_names_of_stub(uintptr_t pc);

// CPU_AGENT for jtally's own library.
struct code_name code_names_of_library(uintptr_t pc);

#endif
