// Finds the chains `new StringBuilder().append(a).append(b).toString()` that C2 can fuse into one allocation.
//
// Any store between `new` and `toString` stops the fusion, so a chain holds no probe. Its arguments are only copied to
// scratch locals. If the builder's bytecode runs, it counts for itself. If it does not, the arguments are replayed
// afterwards to runtime/probe/JTallyChains.java, which counts what that bytecode would have made.
#ifndef CLASSFILE_INSTRUMENT_CHAINS_H
#define CLASSFILE_INSTRUMENT_CHAINS_H

#include "classfile/format/code.h"

enum {
    CHAINS_MOST_CALLS = 32,
    CHAINS_REPLAY_METHODS = 9,
};

struct chain {
    // The constructor, the appends, and toString.
    struct chain_call {
        uint16_t instruction;
        uint8_t replay; // which method replays it
    } calls[CHAINS_MOST_CALLS];
    size_t call_count;
};

// Whether a chain starts at this `new`. Its arguments may hold calls, which the planner must judge.
bool chains_find(const struct code *code, uint32_t start, struct chain *chain);

// Adds the methods that replay a chain to the constant pool. False if they do not fit.
bool chains_link(uint16_t methods[CHAINS_REPLAY_METHODS], struct pool *pool);

// Patches the chain that starts at this instruction. False when memory runs out.
bool chains_insert(const uint16_t methods[CHAINS_REPLAY_METHODS], struct code *code, const struct instruction *start);

#endif
