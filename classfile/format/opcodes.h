// The instruction set: names for the opcodes that the project mentions, and one table that describes them all.
#ifndef CLASSFILE_FORMAT_OPCODES_H
#define CLASSFILE_FORMAT_OPCODES_H

#include <stdbool.h>
#include <stdint.h>

enum opcode {
    OP_NOP = 0,
    OP_ACONST_NULL,
    OP_ICONST_M1,
    OP_ICONST_0,
    OP_ICONST_1,
    OP_BIPUSH = 16,
    OP_SIPUSH,
    OP_LDC,
    OP_LDC_W,
    OP_LDC2_W,
    OP_ILOAD,
    OP_LLOAD,
    OP_FLOAD,
    OP_DLOAD,
    OP_ALOAD,
    OP_ILOAD_0,
    OP_ALOAD_0 = 42,
    OP_ALOAD_3 = 45,
    OP_AALOAD = 50,
    OP_ISTORE = 54,
    OP_LSTORE,
    OP_FSTORE,
    OP_DSTORE,
    OP_ASTORE,
    OP_ISTORE_0,
    OP_ASTORE_0 = 75,
    OP_ASTORE_3 = 78,
    OP_AASTORE = 83,
    OP_POP = 87,
    OP_POP2,
    OP_DUP,
    OP_DUP_X1,
    OP_DUP_X2,
    OP_DUP2,
    OP_DUP2_X1,
    OP_DUP2_X2,
    OP_SWAP,
    OP_IADD,
    OP_ISHL = 120,
    OP_IOR = 128,
    OP_IINC = 132,
    OP_IFEQ = 153,
    OP_IFNE,
    OP_IF_ACMPNE = 166,
    OP_GOTO,
    OP_JSR,
    OP_RET,
    OP_TABLESWITCH,
    OP_LOOKUPSWITCH,
    OP_IRETURN,
    OP_LRETURN,
    OP_FRETURN,
    OP_DRETURN,
    OP_ARETURN,
    OP_RETURN,
    OP_GETSTATIC,
    OP_PUTSTATIC,
    OP_GETFIELD,
    OP_PUTFIELD,
    OP_INVOKEVIRTUAL,
    OP_INVOKESPECIAL,
    OP_INVOKESTATIC,
    OP_INVOKEINTERFACE,
    OP_INVOKEDYNAMIC,
    OP_NEW,
    OP_NEWARRAY,
    OP_ANEWARRAY,
    OP_ARRAYLENGTH,
    OP_ATHROW,
    OP_CHECKCAST,
    OP_INSTANCEOF,
    OP_MONITORENTER,
    OP_MONITOREXIT,
    OP_WIDE,
    OP_MULTIANEWARRAY,
    OP_IFNULL,
    OP_IFNONNULL,
    OP_GOTO_W,
    OP_JSR_W,
};

enum operand_kind {
    OPERAND_INVALID, // not an opcode
    OPERAND_NONE,
    OPERAND_VALUE,
    OPERAND_LOCAL,
    OPERAND_IMPLIED_LOCAL,
    OPERAND_ARRAY_TYPE,
    OPERAND_CONSTANT,
    OPERAND_CLASS,
    OPERAND_FIELD,
    OPERAND_METHOD,
    OPERAND_CALL_SITE,
    OPERAND_JUMP,
    OPERAND_SWITCH,
    OPERAND_WIDE,
};

struct opcode_info {
    uint8_t operand; // an operand_kind
    uint8_t length;  // 0 where it varies
    uint8_t pops;    // stack slots, besides those that a descriptor or an operand decides
    char pushes;     // 'I', 'J', 'F' or 'D'; 0 for nothing, or where the opcode alone does not say
};

extern const struct opcode_info opcode_table[256];

static inline bool opcode_is_conditional(uint8_t opcode) {
    return (opcode >= OP_IFEQ && opcode <= OP_IF_ACMPNE) || opcode == OP_IFNULL || opcode == OP_IFNONNULL;
}

// The invocations, `new` and the one-dimensional array creations have consecutive numbers.
static inline bool opcode_calls_or_allocates(uint8_t opcode) {
    return opcode >= OP_INVOKEVIRTUAL && opcode <= OP_ANEWARRAY;
}

static inline bool opcode_is_return(uint8_t opcode) {
    return opcode >= OP_IRETURN && opcode <= OP_RETURN;
}

// The letter of the element type that a newarray operand stands for, as in descriptors.
static inline char opcode_array_element(uint16_t type_code) {
    return "ZCFDBSIJ"[(type_code - 4) & 7];
}

#endif
