// Which instructions of a method can run after others. Where unsure, it says that they can.
#ifndef CLASSFILE_INSTRUMENT_REACH_H
#define CLASSFILE_INSTRUMENT_REACH_H

#include "classfile/format/code.h"

struct reach {
    const struct code *code;
    bool *reached; // by instruction
    uint16_t *pending;
    size_t pending_count;
    uint32_t start, end; // the instructions that it follows
    bool returns;        // a return, or an instruction outside those, is reached
};

// With nothing reached. False when the class's scratch memory runs out.
bool reach_start(struct reach *reach, const struct code *code);
void reach_clear(struct reach *reach);

// Adds all that can follow this instruction, which is itself among them only if it is in a loop.
void reach_after(struct reach *reach, uint16_t instruction);

// Starts afresh with what can run from `start` on if nothing more is thrown, among the next `most` instructions.
// With `until_calls`, each path ends at its first call or allocation.
void reach_nearby(struct reach *reach, uint32_t start, uint32_t most, bool until_calls);

#endif
