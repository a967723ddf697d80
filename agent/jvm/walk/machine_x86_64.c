#include "agent/jvm/walk/machine.h"

#ifdef __x86_64__

#include "agent/jvm/walk/peek.h"

#include <string.h>
#include <ucontext.h>

enum {
    PUSH_RBP = 0x55,
    POP_RBP = 0x5D,
    RET = 0xC3,
    CALL_DIRECT = 0xE8,
    CALL_COMPUTED = 0xFF,
    SYSCALL = 0x050F,
    ADD_TO_RSP = 0xC4,
    SUBTRACT_FROM_RSP = 0xEC,
    // A prologue is longer only with a barrier, which comes after the frame. An epilogue's tail is its safepoint poll.
    LONGEST_PROLOGUE = 128,
    LONGEST_TAIL = 24,
    LONGEST_ADJUSTMENT = 7,
};

extern const char machine_load_failed[];

__asm__(".text\n"
        ".globl machine_load, machine_load_failed\n"
        ".hidden machine_load, machine_load_failed\n"
        ".type machine_load, @function\n"
        "machine_load:\n"
        "    movq (%rdi), %rax\n"
        "    ret\n"
        "machine_load_failed:\n"
        "    xorl %eax, %eax\n"
        "    ret\n"
        ".size machine_load, . - machine_load\n");

bool machine_recover_load(void *context) {
    greg_t *pc = &((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
    if ((uintptr_t)*pc != (uintptr_t)machine_load)
        return false;
    *pc = (greg_t)machine_load_failed;
    return true;
}

struct machine_registers machine_registers(const void *context) {
    const greg_t *saved = ((const ucontext_t *)context)->uc_mcontext.gregs;
    return (struct machine_registers){
        .frame = {(uintptr_t)saved[REG_RIP], (uintptr_t)saved[REG_RSP], (uintptr_t)saved[REG_RBP]},
        .link = (uintptr_t)saved[REG_RAX],
        .bytecode = (uintptr_t)saved[REG_R13],
        .sender_sp = (uintptr_t)saved[REG_R13],
    };
}

size_t machine_bytecode_slot(int jdk_release) {
    return jdk_release > 8 ? 8 : 7;
}

size_t machine_call_wrapper_slot(void) {
    return 6;
}

static struct machine_frame returning_through(uintptr_t slot, uintptr_t fp) {
    return (struct machine_frame){peek_pointer(slot), slot + MACHINE_WORD, fp};
}

struct machine_frame machine_leaf_caller(const struct machine_registers *registers) {
    return returning_through(registers->frame.sp, registers->frame.fp);
}

// The length of an instruction at `code` that moves rsp by `amount`, or 0 if there is none.
static size_t adjustment_length(const uint8_t *code, uint8_t operation, size_t amount) {
    uint32_t wide = 0;
    memcpy(&wide, code + 3, sizeof wide);
    if (code[0] != 0x48 || code[2] != operation)
        return 0;
    return code[1] == 0x83 && code[3] == amount ? 4 : code[1] == 0x81 && wide == amount ? LONGEST_ADJUSTMENT : 0;
}

// A prologue is `push rbp; [mov rbp, rsp]; sub rsp, N`, or `sub rsp, N + 8` and then a store of rbp.
static struct machine_frame caller_in_prologue(struct machine_frame top, uintptr_t entry, size_t size) {
    uint8_t code[LONGEST_PROLOGUE + LONGEST_ADJUSTMENT] = {0};
    size_t done = top.pc <= entry ? 0 : top.pc - entry < LONGEST_PROLOGUE ? top.pc - entry : LONGEST_PROLOGUE;
    peek_bytes(code, entry, done);
    uintptr_t return_slot = top.sp + size - MACHINE_WORD;
    for (size_t i = 0; i < done; i++) {
        if (adjustment_length(code + i, SUBTRACT_FROM_RSP, size - MACHINE_WORD))
            return returning_through(return_slot, top.fp);
        if (adjustment_length(code + i, SUBTRACT_FROM_RSP, size - 2 * MACHINE_WORD))
            return returning_through(return_slot, peek_pointer(return_slot - MACHINE_WORD));
    }
    bool pushed = (done >= 1 && code[done - 1] == PUSH_RBP) ||
                  (done >= 4 && code[done - 4] == PUSH_RBP && code[done - 3] == 0x48);
    return pushed ? returning_through(top.sp + MACHINE_WORD, peek_pointer(top.sp)) : returning_through(top.sp, top.fp);
}

// An epilogue is `add rsp, N; pop rbp`, a poll, and `ret`.
static bool caller_in_epilogue(struct machine_frame top, size_t size, struct machine_frame *caller) {
    enum {
        BEHIND = LONGEST_ADJUSTMENT + 1 + LONGEST_TAIL
    };
    uint8_t code[BEHIND + LONGEST_ADJUSTMENT + 1];
    peek_bytes(code, top.pc - BEHIND, sizeof code);
    for (size_t i = 0; i < BEHIND; i++) {
        size_t pop = i + adjustment_length(code + i, ADD_TO_RSP, size - 2 * MACHINE_WORD);
        if (pop == i || pop > BEHIND || code[pop] != POP_RBP || memchr(code + pop, RET, BEHIND - pop))
            continue;
        *caller = pop == BEHIND ? returning_through(top.sp + MACHINE_WORD, peek_pointer(top.sp))
                                : returning_through(top.sp, top.fp);
        return true;
    }
    *caller = returning_through(top.sp, top.fp);
    return code[BEHIND] == RET;
}

bool machine_caller_of_partial_frame(const struct machine_registers *registers, uintptr_t entry, size_t size,
                                     bool is_built, struct machine_frame *caller) {
    if (is_built)
        return caller_in_epilogue(registers->frame, size, caller);
    *caller = caller_in_prologue(registers->frame, entry, size);
    return true;
}

bool machine_follows_call(uintptr_t address, uintptr_t *target) {
    uint8_t code[7];
    peek_bytes(code, address - sizeof code, sizeof code);
    *target = code[2] == CALL_DIRECT ? address + (uintptr_t)(intptr_t)peek_int(address - sizeof(int32_t)) : 0;
    // A computed call takes 2, 3, 6 or 7 bytes after its prefix.
    return *target || code[5] == CALL_COMPUTED || code[4] == CALL_COMPUTED || code[1] == CALL_COMPUTED ||
           code[0] == CALL_COMPUTED;
}

// The address begins just above the lowest of four marks that is set.
uintptr_t machine_uncolour(uintptr_t reference) {
    uintptr_t marks = reference & 0xF000;
    return marks ? reference >> (__builtin_ctzl(marks) + 1) : 0;
}

bool machine_at_system_call(uintptr_t pc) {
    return peek(pc - 2, 2) == SYSCALL || peek(pc, 2) == SYSCALL;
}

#endif
