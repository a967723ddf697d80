// Where each instruction goes in the patched code, and which jumps must be widened to get there.
#ifndef CLASSFILE_FORMAT_LAYOUT_H
#define CLASSFILE_FORMAT_LAYOUT_H

#include "classfile/format/code.h"

enum {
    LAYOUT_WIDE_JUMP = 5,
    // The opposite condition, which skips a goto_w.
    LAYOUT_WIDE_CONDITIONAL = 3 + LAYOUT_WIDE_JUMP,
};

struct placement {
    uint32_t start; // of the `before` patch
    uint32_t at;    // of the instruction itself
    bool widened;
    bool has_line; // the line table has named it
};

struct layout {
    const struct code *code;
    struct placement *places; // for each instruction, and one past the end
    size_t length;
    uint32_t widened_conditionals;
};

// Sets `length` even when it is too large.
enum class_status layout_code(const struct code *code, struct layout *layout);

// The new offset of whatever stood at an original offset, up to the code's length, with no regard to its patches.
size_t layout_exact(const struct layout *layout, size_t offset);

// The same for an end of a line's or a local variable's range: it takes in the `before` patch, and at 0 the prologue.
size_t layout_boundary(const struct layout *layout, size_t offset);

#endif
