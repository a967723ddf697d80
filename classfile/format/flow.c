#include "classfile/format/flow.h"

#include "classfile/format/descriptor.h"

// The first failure sticks. After one the types mean nothing, but every access stays in bounds.
struct machine {
    const struct code *code;
    const struct pool *pool;
    struct frame_types *frame;
    bool failed, out_of_memory;
};

bool flow_allocate(const struct code *code, struct frame_types *frame) {
    struct frame_type *types =
        arena_alloc(&code->file->scratch, ((size_t)code->max_locals + code->max_stack) * sizeof *types);
    if (types)
        *frame = (struct frame_types){{types, 0, code->max_locals}, {types + code->max_locals, 0, code->max_stack}};
    return types != NULL;
}

static void copy_slots(struct frame_slots *to, const struct frame_slots *from) {
    memcpy(to->types, from->types, from->count * sizeof *from->types);
    to->count = from->count;
}

void flow_copy(struct frame_types *to, const struct frame_types *from) {
    copy_slots(&to->locals, &from->locals);
    copy_slots(&to->stack, &from->stack);
}

bool flow_push(struct frame_slots *slots, struct frame_type type) {
    if (flow_width(&type) > slots->capacity - slots->count)
        return false;
    slots->types[slots->count++] = type;
    if (flow_width(&type) == 2)
        slots->types[slots->count++] = (struct frame_type){.tag = TYPE_TOP};
    return true;
}

static struct frame_type object_named(struct bytes name) {
    return (struct frame_type){.tag = TYPE_OBJECT, .name = name.data, .name_length = (uint32_t)name.length};
}

static struct frame_type object_at(uint16_t pool_index) {
    return (struct frame_type){.tag = TYPE_OBJECT, .value = pool_index};
}

static struct frame_type primitive(int letter) {
    switch (letter) {
    case 'J':
        return (struct frame_type){.tag = TYPE_LONG};
    case 'D':
        return (struct frame_type){.tag = TYPE_DOUBLE};
    case 'F':
        return (struct frame_type){.tag = TYPE_FLOAT};
    default:
        return (struct frame_type){.tag = TYPE_INT};
    }
}

// Takes what descriptor_take_type gives.
static struct frame_type described(struct bytes type) {
    if (type.length < 2)
        return primitive(type.length ? type.data[0] : 0);
    return object_named(type.data[0] == 'L' ? (struct bytes){type.data + 1, type.length - 2} : type);
}

enum class_status flow_enter(const struct code *code, struct frame_types *frame) {
    const struct method *method = code->method;
    bool fits = true;
    if (!(method->access & ACCESS_STATIC) && !bytes_equal(method->name, "<clinit>")) {
        bool unborn = bytes_equal(method->name, "<init>") && code->file->super_name.data;
        fits = flow_push(&frame->locals, unborn ? (struct frame_type){.tag = TYPE_UNINITIALIZED_THIS}
                                                : object_at(code->file->this_index));
    }
    struct cursor descriptor = {.source = method->descriptor};
    for (struct bytes type; fits && descriptor_next_parameter(&descriptor, &type);)
        fits = flow_push(&frame->locals, described(type));
    if (!fits || descriptor.failed)
        return code_fail(code, CLASS_MALFORMED, 0, "the descriptor is damaged or needs more locals than there are");
    return CLASS_OK;
}

static void push(struct machine *machine, struct frame_type type) {
    machine->failed |= !flow_push(&machine->frame->stack, type);
}

// Returns the deepest slot popped.
static struct frame_type pop(struct machine *machine, uint32_t slots) {
    struct frame_slots *stack = &machine->frame->stack;
    machine->failed |= slots > stack->count;
    if (machine->failed || slots == 0)
        return (struct frame_type){.tag = TYPE_TOP};
    stack->count -= slots;
    return stack->types[stack->count];
}

static void push_described(struct machine *machine, struct cursor *descriptor) {
    struct bytes type = descriptor_take_type(descriptor);
    machine->failed |= descriptor->failed;
    if (descriptor_slots(type) > 0)
        push(machine, described(type));
}

// Copies the top `count` slots to below the `under` slots that lie beneath them.
static void duplicate(struct machine *machine, uint32_t count, uint32_t under) {
    struct frame_slots *stack = &machine->frame->stack;
    machine->failed |= count + under > stack->count || count > stack->capacity - stack->count;
    if (machine->failed)
        return;
    struct frame_type *base = stack->types + stack->count - count - under;
    memmove(base + count, base, (count + under) * sizeof *base);
    memcpy(base, base + count + under, count * sizeof *base);
    stack->count += count;
}

static void store(struct machine *machine, uint32_t slot, struct frame_type type) {
    struct frame_slots *locals = &machine->frame->locals;
    uint32_t end = slot + flow_width(&type);
    machine->failed |= end > locals->capacity;
    if (machine->failed)
        return;
    const struct frame_type top = {.tag = TYPE_TOP};
    while (locals->count < end)
        locals->types[locals->count++] = top;
    if (slot > 0 && flow_width(&locals->types[slot - 1]) == 2)
        locals->types[slot - 1] = top;
    locals->types[end - 1] = top;
    locals->types[slot] = type;
}

static void load_reference(struct machine *machine, uint32_t slot) {
    machine->failed |= slot >= machine->frame->locals.count;
    if (!machine->failed)
        push(machine, machine->frame->locals.types[slot]);
}

static void load_element(struct machine *machine, struct frame_type array) {
    if (array.tag == TYPE_NULL) {
        push(machine, array);
        return;
    }
    struct cursor name = {.source = {array.name, array.name_length}};
    if (array.value)
        name.source = pool_class_name(machine->pool, array.value);
    machine->failed |= array.tag != TYPE_OBJECT || cursor_u1(&name) != '[';
    push_described(machine, &name);
}

static void push_array(struct machine *machine, const struct instruction *instruction) {
    struct buffer name = {.arena = &machine->code->file->scratch};
    buffer_u1(&name, '[');
    if (instruction->opcode == OP_NEWARRAY) {
        buffer_u1(&name, (uint8_t)opcode_array_element(instruction->operand));
    } else {
        struct bytes element = pool_class_name(machine->pool, instruction->operand);
        bool is_class = !bytes_start_with(element, "[");
        buffer_append(&name, bytes_of(is_class ? "L" : ""));
        buffer_append(&name, element);
        buffer_append(&name, bytes_of(is_class ? ";" : ""));
    }
    machine->out_of_memory |= name.failed;
    push(machine, object_named(buffer_bytes(&name)));
}

static struct member member_at(struct machine *machine, uint16_t index) {
    struct member member;
    machine->failed |= !pool_member(machine->pool, index, &member);
    return member;
}

static void push_constant(struct machine *machine, uint16_t index) {
    static const char *const descriptors[POOL_PACKAGE + 1] = {
        [POOL_INTEGER] = "I",
        [POOL_FLOAT] = "F",
        [POOL_LONG] = "J",
        [POOL_DOUBLE] = "D",
        [POOL_CLASS] = "Ljava/lang/Class;",
        [POOL_STRING] = "Ljava/lang/String;",
        [POOL_METHOD_HANDLE] = "Ljava/lang/invoke/MethodHandle;",
        [POOL_METHOD_TYPE] = "Ljava/lang/invoke/MethodType;",
    };
    const char *known = descriptors[pool_tag(machine->pool, index)];
    push_described(machine, &(struct cursor){.source = known ? bytes_of(known) : member_at(machine, index).descriptor});
}

static void access_field(struct machine *machine, const struct instruction *instruction) {
    struct cursor descriptor = {.source = member_at(machine, instruction->operand).descriptor};
    if (instruction->opcode == OP_GETSTATIC || instruction->opcode == OP_GETFIELD)
        push_described(machine, &descriptor);
    else
        pop(machine, descriptor_slots(descriptor.source));
}

static void replace(struct frame_slots *slots, struct frame_type from, struct frame_type to) {
    for (uint32_t i = 0; i < slots->count; i++)
        if (slots->types[i].tag == from.tag && slots->types[i].value == from.value)
            slots->types[i] = to;
}

static void initialize(struct machine *machine, struct frame_type receiver) {
    const struct code *code = machine->code;
    uint16_t class_index = code->file->this_index;
    if (receiver.tag == TYPE_UNINITIALIZED)
        class_index = code->instructions[code->index_at[receiver.value]].operand;
    else
        machine->failed |= receiver.tag != TYPE_UNINITIALIZED_THIS;
    replace(&machine->frame->locals, receiver, object_at(class_index));
    replace(&machine->frame->stack, receiver, object_at(class_index));
}

static void invoke(struct machine *machine, const struct instruction *instruction) {
    struct member method = member_at(machine, instruction->operand);
    struct cursor descriptor = {.source = method.descriptor};
    for (struct bytes type; descriptor_next_parameter(&descriptor, &type);)
        pop(machine, descriptor_slots(type));
    struct frame_type receiver = pop(machine, opcode_table[instruction->opcode].pops);
    if (instruction->opcode == OP_INVOKESPECIAL && bytes_equal(method.name, "<init>"))
        initialize(machine, receiver);
    push_described(machine, &descriptor);
}

static void step_by_opcode(struct machine *machine, const struct instruction *instruction, struct frame_type popped) {
    switch (instruction->opcode) {
    case OP_ACONST_NULL:
        push(machine, (struct frame_type){.tag = TYPE_NULL});
        break;
    case OP_AALOAD:
        load_element(machine, popped);
        break;
    case OP_SWAP: {
        struct frame_type upper = pop(machine, 1);
        struct frame_type lower = pop(machine, 1);
        push(machine, upper);
        push(machine, lower);
        break;
    }
    case OP_NEW:
        push(machine, (struct frame_type){.tag = TYPE_UNINITIALIZED, .value = instruction->offset});
        break;
    case OP_NEWARRAY:
    case OP_ANEWARRAY:
        push_array(machine, instruction);
        break;
    case OP_MULTIANEWARRAY:
    case OP_CHECKCAST:
        pop(machine, instruction->dimensions);
        push(machine, object_at(instruction->operand));
        break;
    case OP_JSR:
    case OP_JSR_W:
        machine->failed = true; // frames have no type for a return address
        break;
    default:
        break;
    }
}

static void step(struct machine *machine, const struct instruction *instruction) {
    uint8_t opcode = instruction->opcode;
    const struct opcode_info *info = &opcode_table[opcode];
    if (info->operand == OPERAND_METHOD || info->operand == OPERAND_CALL_SITE) {
        invoke(machine, instruction);
        return;
    }
    struct frame_type popped = pop(machine, info->pops);
    if (info->pushes)
        push(machine, primitive(info->pushes));
    else if (info->operand == OPERAND_FIELD)
        access_field(machine, instruction);
    else if (info->operand == OPERAND_CONSTANT)
        push_constant(machine, instruction->operand);
    else if (opcode == OP_ALOAD || (opcode >= OP_ALOAD_0 && opcode <= OP_ALOAD_3))
        load_reference(machine, instruction->operand);
    else if (opcode >= OP_ISTORE && opcode <= OP_ASTORE_3)
        store(machine, instruction->operand, popped);
    else if (opcode >= OP_DUP && opcode <= OP_DUP2_X2)
        duplicate(machine, 1 + (uint32_t)(opcode - OP_DUP) / 3, (uint32_t)(opcode - OP_DUP) % 3);
    else
        step_by_opcode(machine, instruction, popped);
}

enum class_status flow_run(const struct code *code, struct frame_types *frame, uint32_t first, uint32_t end) {
    struct machine machine = {.code = code, .pool = &code->file->pool, .frame = frame};
    for (uint32_t i = first; i < end; i++) {
        step(&machine, &code->instructions[i]);
        if (machine.out_of_memory)
            return class_out_of_memory(code->file);
        if (machine.failed)
            return code_fail(code, CLASS_MALFORMED, code->instructions[i].offset,
                             "an instruction does not suit the frame before it");
    }
    return CLASS_OK;
}
