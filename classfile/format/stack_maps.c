// Frames are read and written in one pass. Each keeps its compact form unless the frame written before it is not the
// one it was relative to, or its change of locals would disturb the saved int. Then it is written in full.
#include "classfile/format/stack_maps.h"

#include "classfile/format/flow.h"

#define THROWABLE "java/lang/Throwable"

// JVM specification 4.7.4. The first two add an offset delta below 64; CHOP and APPEND count from SAME_EXTENDED.
enum frame_kind {
    FRAME_SAME = 0,
    FRAME_ONE_ITEM = 64,
    FRAME_RESERVED = 128,
    FRAME_ONE_ITEM_EXTENDED = 247,
    FRAME_SAME_EXTENDED = 251,
    FRAME_FULL = 255,
};

// Full frames can be far larger than the ones they replace. HotSpot keeps a table in one block of at most 4 MiB, and
// the limit for a class keeps time and memory linear.
enum {
    METHOD_GROWTH_LIMIT = 2 << 20,
    CLASS_GROWTH_LIMIT = 32 << 20,
    CLASS_GROWTH_PER_BYTE = 16,
};

struct relocation {
    const struct layout *layout;
    const struct code *code;
    struct cursor in;
    struct frame_types frame; // the last one read
    uint32_t index;           // of its instruction
    struct frame_types simulated;
    uint32_t widened_left;

    struct buffer *out;
    size_t length_limit;
    size_t count;
    size_t next_offset; // a delta of 0 gives this
    bool needs_full;
    bool pool_failed;
};

static void read_types(struct relocation *state, struct frame_slots *slots, size_t count) {
    for (; count > 0 && !state->in.failed; count--) {
        struct frame_type type = {.tag = cursor_u1(&state->in)};
        if (type.tag >= TYPE_OBJECT)
            type.value = cursor_u2(&state->in);
        if (type.tag > TYPE_UNINITIALIZED ||
            (type.tag == TYPE_OBJECT && pool_tag(&state->code->file->pool, type.value) != POOL_CLASS) ||
            (type.tag == TYPE_UNINITIALIZED && !code_starts_instruction(state->code, type.value)) ||
            !flow_push(slots, type))
            state->in.failed = true;
    }
}

static void chop(struct relocation *state, int count) {
    struct frame_slots *locals = &state->frame.locals;
    for (; count > 0 && locals->count > 0; count--)
        locals->count -= locals->count > 1 ? flow_width(&locals->types[locals->count - 2]) : 1;
    state->in.failed |= count > 0;
}

// Takes a kind in its extended form.
static void read_frame(struct relocation *state, uint8_t kind) {
    struct frame_types *frame = &state->frame;
    frame->stack.count = 0;
    if (kind == FRAME_FULL) {
        frame->locals.count = 0;
        read_types(state, &frame->locals, cursor_u2(&state->in));
        read_types(state, &frame->stack, cursor_u2(&state->in));
    } else if (kind == FRAME_ONE_ITEM_EXTENDED) {
        read_types(state, &frame->stack, 1);
    } else if (kind < FRAME_SAME_EXTENDED) {
        chop(state, FRAME_SAME_EXTENDED - kind);
    } else {
        read_types(state, &frame->locals, kind - (size_t)FRAME_SAME_EXTENDED);
    }
}

// Returns how many it wrote.
static size_t write_types(struct relocation *state, struct frame_slots *slots, uint32_t first) {
    size_t count = 0;
    for (uint32_t i = first; i < slots->count; i += flow_width(&slots->types[i]), count++) {
        struct frame_type *type = &slots->types[i];
        buffer_u1(state->out, type->tag);
        if (type->tag == TYPE_UNINITIALIZED) {
            buffer_u2(state->out, layout_exact(state->layout, type->value));
        } else if (type->tag == TYPE_OBJECT) {
            if (!type->value)
                type->value = pool_add_class(&state->code->file->pool, (struct bytes){type->name, type->name_length});
            state->pool_failed |= !type->value;
            buffer_u2(state->out, type->value);
        }
    }
    return count;
}

static void write_counted(struct relocation *state, struct frame_slots *slots, bool with_saved_int) {
    size_t position = state->out->length;
    buffer_u2(state->out, 0);
    size_t count = write_types(state, slots, 0);
    if (with_saved_int) {
        size_t unused = slots->capacity - slots->count;
        uint8_t *padding = buffer_extend(state->out, unused);
        if (padding)
            memset(padding, TYPE_TOP, unused);
        buffer_u1(state->out, TYPE_INT);
        count += unused + 1;
    }
    buffer_set_u2(state->out, position, count);
}

// `appended` is the first slot that an appending frame added.
static enum class_status write_frame(struct relocation *state, struct frame_types *frame, uint8_t kind, size_t offset,
                                     uint32_t appended) {
    const struct code *code = state->code;
    size_t delta = offset - state->next_offset;
    state->next_offset = offset + 1;
    state->count++;
    bool same_locals = kind == FRAME_SAME_EXTENDED || kind == FRAME_ONE_ITEM_EXTENDED;
    if (state->needs_full || (code->saved_int_local && !same_locals))
        kind = FRAME_FULL;
    state->needs_full = false;

    if (kind != FRAME_FULL && same_locals && delta < FRAME_ONE_ITEM) {
        buffer_u1(state->out, delta + (kind == FRAME_SAME_EXTENDED ? FRAME_SAME : FRAME_ONE_ITEM));
    } else {
        buffer_u1(state->out, kind);
        buffer_u2(state->out, delta);
    }
    if (kind == FRAME_FULL) {
        write_counted(state, &frame->locals, code->saved_int_local);
        write_counted(state, &frame->stack, false);
    } else {
        write_types(state, &frame->locals, appended);
        write_types(state, &frame->stack, 0);
    }

    size_t near = code->instructions[state->index].offset;
    if (state->pool_failed)
        return code->file->pool.out_of_memory ? class_out_of_memory(code->file)
                                              : code_fail(code, CLASS_TOO_LARGE, near, "the constant pool is full");
    if (state->out->length > state->length_limit)
        return code_fail(code, CLASS_TOO_LARGE, near, "the frames would be too large for the JVM");
    return CLASS_OK;
}

// Writes a frame where each widened conditional falls through, from the last frame read up to the next.
static enum class_status write_new_frames(struct relocation *state, uint32_t next_frame) {
    const struct code *code = state->code;
    uint32_t simulated_to = state->index;
    for (uint32_t i = state->index; i < next_frame && state->widened_left > 0; i++) {
        const struct placement *place = &state->layout->places[i];
        if (!place->widened || !opcode_is_conditional(code->instructions[i].opcode))
            continue;
        state->widened_left--;
        if (i + 1 == next_frame && code->instructions[i].after.length == 0)
            break;
        if (simulated_to == state->index)
            flow_copy(&state->simulated, &state->frame);
        enum class_status status = flow_run(code, &state->simulated, simulated_to, i + 1);
        if (status == CLASS_OK)
            status = write_frame(state, &state->simulated, FRAME_FULL, place->at + LAYOUT_WIDE_CONDITIONAL, 0);
        if (status != CLASS_OK)
            return status;
        simulated_to = i + 1;
        state->needs_full = true;
    }
    return CLASS_OK;
}

static enum class_status relocate_frames(struct relocation *state) {
    const struct code *code = state->code;
    size_t offset = 0;
    for (size_t left = cursor_u2(&state->in), base = 0; left > 0; left--, base = offset + 1) {
        uint8_t kind = cursor_u1(&state->in);
        offset = base + (kind < FRAME_RESERVED ? kind % FRAME_ONE_ITEM : cursor_u2(&state->in));
        if (kind < FRAME_RESERVED)
            kind = kind < FRAME_ONE_ITEM ? FRAME_SAME_EXTENDED : FRAME_ONE_ITEM_EXTENDED;
        if (kind < FRAME_ONE_ITEM_EXTENDED || !code_starts_instruction(code, offset))
            return code_fail(code, CLASS_MALFORMED, offset, "a frame is of no known kind or at no instruction");
        enum class_status status = write_new_frames(state, code->index_at[offset]);
        if (status != CLASS_OK)
            return status;

        uint32_t appended = state->frame.locals.count;
        state->index = code->index_at[offset];
        read_frame(state, kind);
        if (state->in.failed)
            break;
        status = write_frame(state, &state->frame, kind, state->layout->places[state->index].start, appended);
        if (status != CLASS_OK)
            return status;
    }
    if (!cursor_finished(&state->in))
        return code_fail(code, CLASS_MALFORMED, offset, "a frame is damaged");
    // With no frames at all, a conditional jump's own target has none either: the code is not checked against them.
    return state->count > 0 ? write_new_frames(state, code->count) : CLASS_OK;
}

static enum class_status write_throw_frame(struct relocation *state) {
    struct frame_type thrown = {
        .tag = TYPE_OBJECT, .name = (const uint8_t *)THROWABLE, .name_length = strlen(THROWABLE)};
    struct frame_types frame = {.locals.capacity = state->code->max_locals, .stack = {&thrown, 1, 1}};
    return write_frame(state, &frame, FRAME_FULL, state->layout->places[state->code->count].start, 0);
}

static size_t allowed_growth(const struct class_file *file) {
    size_t class_limit = CLASS_GROWTH_LIMIT + CLASS_GROWTH_PER_BYTE * file->source.length;
    size_t left = class_limit > file->frame_growth ? class_limit - file->frame_growth : 0;
    return left < METHOD_GROWTH_LIMIT ? left : METHOD_GROWTH_LIMIT;
}

enum class_status stack_maps_write(const struct layout *layout, struct bytes table, struct buffer *out) {
    const struct code *code = layout->code;
    size_t start = out->length;
    struct relocation state = {
        .layout = layout,
        .code = code,
        .in = {.source = table},
        .widened_left = layout->widened_conditionals,
        .out = out,
        // Relocation alone can triple a table, by turning short forms into extended ones.
        .length_limit = start + 3 * table.length + allowed_growth(code->file),
        .needs_full = code->saved_int_local,
    };
    if (!flow_allocate(code, &state.frame) || (state.widened_left > 0 && !flow_allocate(code, &state.simulated)))
        return class_out_of_memory(code->file);
    buffer_u2(out, 0);
    enum class_status status = flow_enter(code, &state.frame);
    if (status == CLASS_OK)
        status = relocate_frames(&state);
    if (status == CLASS_OK && code->on_throw.length)
        status = write_throw_frame(&state);
    buffer_set_u2(out, start, state.count);
    if (out->length > start + table.length)
        code->file->frame_growth += out->length - start - table.length;
    return status;
}
