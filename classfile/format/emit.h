// Writes single instructions for a patch, each in its shortest form. A function returns the end of what it wrote.
#ifndef CLASSFILE_FORMAT_EMIT_H
#define CLASSFILE_FORMAT_EMIT_H

#include "classfile/format/pool.h"

uint8_t *emit_with_u2(uint8_t *out, uint8_t opcode, size_t operand);

// A load or a store.
uint8_t *emit_local(uint8_t *out, uint8_t opcode, size_t slot);
void emit_local_into(struct buffer *out, uint8_t opcode, size_t slot);

// Pushes an entry of the constant pool.
uint8_t *emit_constant(uint8_t *out, uint16_t index);

// Pushes a number of up to 30 bits. Where the pool is nearly full, that takes a second slot of the stack.
uint8_t *emit_number(uint8_t *out, struct pool *pool, uint32_t number);

#endif
