#include "agent/collectors/gaps/probeless.h"

#include "agent/base/context.h"
#include "agent/frames/current_stack.h"
#include "agent/frames/frame_code.h"
#include "agent/instrument/uncounted.h"
#include "agent/instrument/unrewritable.h"
#include "classfile/instrument/jdk.h"
#include "classfile/instrument/policy.h"

// The call of a probe is at most this many instructions from what it counts.
#define PROBE_REACH 4

static bool find_callee(const struct code *code, uint32_t index, struct member *callee) {
    const struct instruction *instruction = &code->instructions[index];
    return opcode_table[instruction->opcode].operand == OPERAND_METHOD &&
           pool_member(&code->file->pool, instruction->operand, callee);
}

static bool has_probe(const struct code *code, uint32_t first, uint32_t end) {
    struct member callee;
    for (uint32_t i = first; i < end && i < code->count; i++)
        if (find_callee(code, i, &callee) && bytes_start_with(callee.owner, REWRITE_PROBE_CLASS))
            return true;
    return false;
}

static enum probeless_step step_at(const struct code *code, uint32_t index) {
    uint8_t opcode = code->instructions[index].opcode;
    struct member callee;
    if (opcode == OP_NEW || opcode == OP_NEWARRAY || opcode == OP_ANEWARRAY || opcode == OP_MULTIANEWARRAY)
        return PROBELESS_ALLOCATES;
    // After JDK 11 a lambda is made by the JDK's own code, which has probes.
    if (opcode == OP_INVOKEDYNAMIC)
        return jvm.release <= 11 ? PROBELESS_CALLS : PROBELESS_NO;
    bool counted_here = find_callee(code, index, &callee) && !bytes_equal(callee.name, "<init>") &&
                        (jdk_counted_call(&callee) || bytes_equal(callee.name, "clone"));
    return counted_here ? PROBELESS_CALLS : PROBELESS_NO;
}

static bool is_old(jvmtiFrameInfo frame) {
    jboolean obsolete = JNI_FALSE;
    return frame.location >= 0 &&
           (*jvm.jvmti)->IsMethodObsolete(jvm.jvmti, frame.method, &obsolete) == JVMTI_ERROR_NONE && obsolete;
}

// Old code can have the probes of an earlier attach, and a listed method those that fitted.
enum probeless_step probeless_step_of(JNIEnv *jni, jvmtiFrameInfo frame, const char *name) {
    bool listed = frame.location >= 0 && uncounted_covers(name);
    if (!listed && !is_old(frame))
        return PROBELESS_NO;
    struct frame_code running;
    enum probeless_step step =
        frame_code_open(jni, frame, &running) ? step_at(&running.code, running.at) : PROBELESS_NO;
    uint32_t first = step == PROBELESS_CALLS ? (uint32_t)snapshot_less(running.at, PROBE_REACH) : running.at;
    if (listed ? has_probe(&running.code, first, running.at + PROBE_REACH + 1)
               : has_probe(&running.code, 0, UINT32_MAX))
        step = PROBELESS_NO;
    frame_code_close(&running);
    return step;
}

bool probeless_counts_itself(struct bytes class_name) {
    struct method constructor = {.name = bytes_of("<init>"), .descriptor = bytes_of("()V")};
    return (jdk_method_traits(class_name, &constructor) & TRAIT_JVM_CONSTRUCTS) ||
           (unrewritable_exist() && unrewritable_construct(class_name));
}

// The earliest instruction that this one can pass control to, or itself.
static uint32_t earliest_target(const struct code *code, uint32_t index) {
    const struct instruction *instruction = &code->instructions[index];
    enum operand_kind kind = opcode_table[instruction->opcode].operand;
    uint32_t earliest = kind == OPERAND_JUMP && instruction->operand < index ? instruction->operand : index;
    struct code_switch cases =
        kind == OPERAND_SWITCH ? code_switch_at(code, instruction->offset) : (struct code_switch){0};
    for (uint32_t i = 0; i < cases.case_count; i++) {
        int32_t jump = (int32_t)bytes_u4(cases.operands.data + code_switch_jump(cases, i));
        if (jump < 0 && code->index_at[instruction->offset + jump] < earliest)
            earliest = code->index_at[instruction->offset + jump];
    }
    return earliest;
}

// Goes backwards, for as long as the frame can get there. Compilers put a handler after the code that it covers.
static struct probeless_future look_ahead(const struct frame_code *running, jmethodID method, bool any_call) {
    const struct code *code = &running->code;
    struct probeless_future future = {.only_place = -1};
    uint32_t loop_start = UINT32_MAX;
    uint16_t line = 0;
    for (uint32_t i = code->count; i-- > 0 && (i >= running->at || i >= loop_start);) {
        uint32_t target = earliest_target(code, i);
        loop_start = target < i && target < loop_start ? target : loop_start;
        if (any_call ? !opcode_calls_or_allocates(code->instructions[i].opcode) : step_at(code, i) == PROBELESS_NO)
            continue;
        jlocation place = code->instructions[i].offset;
        if (!future.allocates)
            line = current_stack_line((jvmtiFrameInfo){method, future.only_place = place});
        else if (future.only_place >= 0 && current_stack_line((jvmtiFrameInfo){method, place}) != line)
            future.only_place = -1;
        future.allocates = true;
        future.in_loop |= i >= loop_start;
    }
    return future;
}

struct probeless_future probeless_future_of(JNIEnv *jni, jvmtiFrameInfo frame, bool any_call) {
    struct probeless_future future = {.only_place = -1};
    if (!is_old(frame))
        return future;
    struct frame_code running;
    if (!frame_code_open(jni, frame, &running))
        future.allocates = true; // for all that is known
    else if (!has_probe(&running.code, 0, UINT32_MAX))
        future = look_ahead(&running, frame.method, any_call);
    frame_code_close(&running);
    return future;
}
