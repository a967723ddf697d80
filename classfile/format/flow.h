// The verifier's types at a point in the original code, worked out from the frame before it. Straight-line code never
// merges types, so this needs no class hierarchy.
#ifndef CLASSFILE_FORMAT_FLOW_H
#define CLASSFILE_FORMAT_FLOW_H

#include "classfile/format/code.h"

// As numbered in a StackMapTable.
enum type_tag {
    TYPE_TOP,
    TYPE_INT,
    TYPE_FLOAT,
    TYPE_DOUBLE,
    TYPE_LONG,
    TYPE_NULL,
    TYPE_UNINITIALIZED_THIS,
    TYPE_OBJECT,
    TYPE_UNINITIALIZED,
};

struct frame_type {
    const uint8_t *name; // of an object's class, while `value` is 0
    uint32_t name_length;
    uint16_t value; // an object's class as a pool index, or the original offset of a `new`
    uint8_t tag;
};

// One type a slot: TYPE_TOP follows a long or a double.
struct frame_slots {
    struct frame_type *types;
    uint32_t count, capacity;
};

struct frame_types {
    struct frame_slots locals, stack;
};

static inline uint32_t flow_width(const struct frame_type *type) {
    return type->tag == TYPE_LONG || type->tag == TYPE_DOUBLE ? 2 : 1;
}

// An empty frame in the class's scratch memory. False when that runs out.
bool flow_allocate(const struct code *code, struct frame_types *frame);
void flow_copy(struct frame_types *to, const struct frame_types *from);
// False if there is no room.
bool flow_push(struct frame_slots *slots, struct frame_type type);

// Fills an empty frame with the state on entry.
enum class_status flow_enter(const struct code *code, struct frame_types *frame);
// Runs the instructions from `first` up to `end`, falling through each.
enum class_status flow_run(const struct code *code, struct frame_types *frame, uint32_t first, uint32_t end);

#endif
