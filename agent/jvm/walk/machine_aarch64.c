#include "agent/jvm/walk/machine.h"

#ifdef __aarch64__

#include "agent/jvm/walk/peek.h"

#include <ucontext.h>

#define INSTRUCTION sizeof(uint32_t)
#define RET 0xD65F03C0U
#define SVC 0xD4000001U
// These are compared under their masks, which hide the operands that vary.
#define ADD_TO_SP 0x910003FFU
#define SUBTRACT_FROM_SP 0xD10003FFU
#define ADJUSTMENT_MASK 0xFF8003FFU
#define PUSH_PAIR 0xA9807BFDU // stp fp, lr, [sp, #-N]!
#define POP_PAIR 0xA8C07BFDU  // ldp fp, lr, [sp], #N
#define PAIR_MASK 0xFFC07FFFU
#define BL 0x94000000U
#define BL_MASK 0xFC000000U
#define BLR 0xD63F0000U
#define BLR_MASK 0xFFFFFC1FU

enum {
    LONGEST_PROLOGUE = 32,
    LONGEST_TAIL = 5, // the safepoint poll between an epilogue and its `ret`
};

extern const char machine_load_failed[];

__asm__(".text\n"
        ".balign 4\n"
        ".globl machine_load, machine_load_failed\n"
        ".hidden machine_load, machine_load_failed\n"
        ".type machine_load, %function\n"
        "machine_load:\n"
        "    ldr x0, [x0]\n"
        "    ret\n"
        "machine_load_failed:\n"
        "    mov x0, #0\n"
        "    ret\n"
        ".size machine_load, . - machine_load\n");

bool machine_recover_load(void *context) {
    mcontext_t *saved = &((ucontext_t *)context)->uc_mcontext;
    if (saved->pc != (uintptr_t)machine_load)
        return false;
    saved->pc = (uintptr_t)machine_load_failed;
    return true;
}

struct machine_registers machine_registers(const void *context) {
    const mcontext_t *saved = &((const ucontext_t *)context)->uc_mcontext;
    // The caller's `sp` moved from x13 to x19 in JDK 20.
    bool in_x19 = saved->regs[19] - saved->sp < (1U << 20);
    return (struct machine_registers){
        .frame = {saved->pc, saved->sp, saved->regs[29]},
        .link = saved->regs[30],
        .bytecode = saved->regs[22],
        .sender_sp = saved->regs[in_x19 ? 19 : 13],
    };
}

size_t machine_bytecode_slot(int jdk_release) {
    return jdk_release > 8 ? 9 : 7;
}

size_t machine_call_wrapper_slot(void) {
    return 8;
}

struct machine_frame machine_leaf_caller(const struct machine_registers *registers) {
    return (struct machine_frame){registers->link, registers->frame.sp, registers->frame.fp};
}

static uint32_t instruction_at(uintptr_t address) {
    return (uint32_t)peek(address, INSTRUCTION);
}

// Nothing in a prologue changes the link register, so only `sp` and, after a push, `fp` need to be worked out.
static struct machine_frame caller_in_prologue(const struct machine_registers *registers, uintptr_t entry) {
    struct machine_frame caller = machine_leaf_caller(registers);
    for (uintptr_t at = entry; at < registers->frame.pc && at < entry + LONGEST_PROLOGUE * INSTRUCTION;
         at += INSTRUCTION) {
        uint32_t instruction = instruction_at(at);
        if ((instruction & ADJUSTMENT_MASK) == SUBTRACT_FROM_SP)
            caller.sp += (uintptr_t)((instruction >> 10) & 0xFFF) << (instruction & (1U << 22) ? 12 : 0);
        else if ((instruction & PAIR_MASK) == PUSH_PAIR)
            caller.sp += 2 * MACHINE_WORD;
    }
    if (caller.sp > registers->frame.sp && peek_pointer(caller.sp - MACHINE_WORD) == caller.pc)
        caller.fp = peek_pointer(caller.sp - 2 * MACHINE_WORD);
    return caller;
}

static bool has_removed_frame(uintptr_t pc) {
    for (uintptr_t at = pc - INSTRUCTION; at >= pc - LONGEST_TAIL * INSTRUCTION; at -= INSTRUCTION) {
        uint32_t instruction = instruction_at(at);
        if (instruction == RET)
            break;
        if ((instruction & ADJUSTMENT_MASK) == ADD_TO_SP || (instruction & PAIR_MASK) == POP_PAIR)
            return true;
    }
    return instruction_at(pc) == RET;
}

bool machine_caller_of_partial_frame(const struct machine_registers *registers, uintptr_t entry, size_t size,
                                     bool is_built, struct machine_frame *caller) {
    (void)size;
    *caller = is_built ? machine_leaf_caller(registers) : caller_in_prologue(registers, entry);
    return !is_built || has_removed_frame(registers->frame.pc);
}

bool machine_follows_call(uintptr_t address, uintptr_t *target) {
    uintptr_t at = address - INSTRUCTION;
    uint32_t instruction = instruction_at(at);
    // The low 26 bits are a signed number of instructions.
    *target = (instruction & BL_MASK) == BL ? at + (uintptr_t)((intptr_t)(int32_t)(instruction << 6) / 16) : 0;
    return *target || (instruction & BLR_MASK) == BLR;
}

uintptr_t machine_uncolour(uintptr_t reference) {
    return reference >> 16;
}

bool machine_at_system_call(uintptr_t pc) {
    return instruction_at(pc - INSTRUCTION) == SVC || instruction_at(pc) == SVC;
}

#endif
