// The probe behind `progress=`, which calls runtime/probe/JTallyProgress.java.
#ifndef JTALLY_CLASSFILE_INSTRUMENT_PROGRESS_PROBE_H
#define JTALLY_CLASSFILE_INSTRUMENT_PROGRESS_PROBE_H

#include "classfile/format/class.h"

#define PROGRESS_PROBE_CLASS "java/lang/JTallyProgress"

// The nearest lines with code on each side of a line; 0 for none.
struct line_neighbours {
    uint16_t before, after;
};

// Puts a probe before the first instruction of that line in each method that has it, as a debugger would a breakpoint.
// On failure see `file->error`.
enum class_status progress_probe_add(struct class_file *file, uint16_t line, bool *probed,
                                     struct line_neighbours *neighbours);

void progress_probe_offer_line(struct line_neighbours *neighbours, uint16_t line, uint16_t other);

#endif
