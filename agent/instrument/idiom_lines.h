// Remembers which lines of the program hold one of the idioms of classfile/instrument/idioms.h, for the findings.
#ifndef JTALLY_AGENT_INSTRUMENT_IDIOM_LINES_H
#define JTALLY_AGENT_INSTRUMENT_IDIOM_LINES_H

#include "classfile/format/class.h"
#include "runtime/model/snapshot.h"
#include "runtime/options/options.h"

#include <jvmti.h>

// Looks through a class before it is rewritten. If memory runs out, there are only fewer findings.
void idiom_lines_scan(const struct options *options, struct class_file *file);

// The same for the line of a sampled frame of the current thread, where no class is rewritten.
void idiom_lines_scan_frame(JNIEnv *jni, jvmtiFrameInfo frame, struct place place);

// Sets the idiom of each row that is part of one.
void idiom_lines_mark(struct snapshot *snapshot);

void idiom_lines_reset(void);

#endif
