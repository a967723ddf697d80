#include "classfile/format/emit.h"

#include "classfile/format/opcodes.h"

uint8_t *emit_with_u2(uint8_t *out, uint8_t opcode, size_t operand) {
    out[0] = opcode;
    bytes_set_u2(out + 1, operand);
    return out + 3;
}

uint8_t *emit_local(uint8_t *out, uint8_t opcode, size_t slot) {
    if (slot > UINT8_MAX) {
        *out++ = OP_WIDE;
        return emit_with_u2(out, opcode, slot);
    }
    if (slot > 3) {
        *out++ = opcode;
        *out++ = (uint8_t)slot;
    } else if (opcode < OP_ISTORE) {
        *out++ = (uint8_t)(OP_ILOAD_0 + 4 * (size_t)(opcode - OP_ILOAD) + slot);
    } else {
        *out++ = (uint8_t)(OP_ISTORE_0 + 4 * (size_t)(opcode - OP_ISTORE) + slot);
    }
    return out;
}

void emit_local_into(struct buffer *out, uint8_t opcode, size_t slot) {
    uint8_t bytes[4];
    buffer_append(out, (struct bytes){bytes, (size_t)(emit_local(bytes, opcode, slot) - bytes)});
}

uint8_t *emit_constant(uint8_t *out, uint16_t index) {
    if (index > UINT8_MAX)
        return emit_with_u2(out, OP_LDC_W, index);
    *out++ = OP_LDC;
    *out++ = (uint8_t)index;
    return out;
}

uint8_t *emit_number(uint8_t *out, struct pool *pool, uint32_t number) {
    // Frames for widened jumps may still need a few entries.
    enum {
        SPARE_SLOTS = 64
    };
    if (number <= INT16_MAX)
        return emit_with_u2(out, OP_SIPUSH, number);
    uint16_t index = pool_free_slots(pool) > SPARE_SLOTS ? pool_add_integer(pool, (int32_t)number) : 0;
    if (index)
        return emit_constant(out, index);
    out = emit_with_u2(out, OP_SIPUSH, number >> 15);
    *out++ = OP_BIPUSH;
    *out++ = 15;
    *out++ = OP_ISHL;
    out = emit_with_u2(out, OP_SIPUSH, number & INT16_MAX);
    *out++ = OP_IOR;
    return out;
}
