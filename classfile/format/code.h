// A method's code as an array of instructions, each of which can take patches. See assemble.h for the way back.
//
// A patch is straight-line bytecode that leaves the types on the stack and in the method's own locals as it found
// them. Its bytes are not copied before code_assemble; `file->scratch` is a good place for them.
#ifndef CLASSFILE_FORMAT_CODE_H
#define CLASSFILE_FORMAT_CODE_H

#include "classfile/format/class.h"
#include "classfile/format/opcodes.h"

struct instruction {
    // Jumps, frames and the handler, line and local-variable ranges that named the instruction name the start of
    // `before`. Uninitialized types and type annotations go on naming the instruction itself.
    struct bytes before;
    // Runs on fall-through only, in the handler ranges and on the line of the instruction. Leave it empty where
    // nothing falls through, and after a store, whose new type a handler's frame may not allow.
    struct bytes after;
    uint16_t offset; // in the original code
    // A pool index (of the right kind), a local's slot (for aload_0 and its like too), the type code of newarray,
    // the bits that bipush or sipush pushes, or the index of the instruction that a jump goes to.
    uint16_t operand;
    uint16_t line;      // as a stack trace gives it, or as the class's source map does; 0 if unknown
    uint8_t opcode;     // never OP_WIDE: the instruction that it modifies stands here
    uint8_t dimensions; // of multianewarray
    bool is_target;     // of a jump, a switch or a handler
};

// Instruction indices. `end` is exclusive, and may be the number of instructions.
struct handler {
    uint16_t start, end, target;
    uint16_t catch_type; // a pool index, or 0 for any
};

struct code {
    struct class_file *file;
    struct method *method;
    uint16_t max_stack, max_locals;
    struct bytes bytecode;
    uint32_t count;
    struct instruction *instructions; // and one past the end, whose offset is the code's length
    uint16_t handler_count;
    struct handler *handlers;
    struct attributes attributes;
    uint16_t *index_at; // for each offset up to the code's length, the instruction that covers it

    // Runs once on entry: no jump reaches it and no handler covers it. It belongs to the first line.
    struct bytes prologue;
    uint16_t extra_stack;
    // Slot `max_locals` holds an int that the prologue sets, and every frame says so.
    bool saved_int_local;
    // Catches whatever leaves the method, after its own handlers, and must end in athrow. It sees no local but the
    // saved int. It covers the instructions from `on_throw_from` on, where a constructor's `this` must be initialised.
    struct bytes on_throw;
    uint16_t on_throw_from;
    // Scratch slots after the method's own and the saved int. They are dead at every frame and after every jump.
    uint16_t extra_locals;
    // Real code seldom needs a jump widened, so this lets tests put all of it to that use.
    bool widen_every_jump;
};

// Decodes the original code of a method that has some. Resets `file->scratch`, where the result lives, so a class has
// one decoded method at a time. On failure see `file->error`.
enum class_status code_decode(struct class_file *file, struct method *method, struct code *code);

// Moves code that has no patches yet out of `file->scratch`, to live until class_release. False when memory runs out.
bool code_keep(struct code *code);

// Whether an instruction starts at this original offset.
static inline bool code_starts_instruction(const struct code *code, size_t offset) {
    return offset < code->bytecode.length && code->instructions[code->index_at[offset]].offset == offset;
}

// A tableswitch or lookupswitch. Case 0 is the default.
struct code_switch {
    struct bytes operands; // what follows the padding
    uint32_t case_count;
    uint32_t stride;
};

struct code_switch code_switch_at(const struct code *code, size_t offset);

// Where in `operands` a case keeps its four-byte jump.
static inline size_t code_switch_jump(struct code_switch table, uint32_t index) {
    return index == 0 ? 0 : 12 + (size_t)(index - 1) * table.stride;
}

// Records a failure at an original offset of this method, and returns its status.
enum class_status code_fail(const struct code *code, enum class_status status, size_t offset, const char *reason);

#endif
