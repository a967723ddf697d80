// Text as the summary's sections write it.
#ifndef JTALLY_TOOLS_EXPORT_SUMMARY_TEXT_H
#define JTALLY_TOOLS_EXPORT_SUMMARY_TEXT_H

#include "runtime/model/row_key.h"

#include <stdio.h>

enum {
    SUMMARY_WIDTH = 120
};

// Wraps `text` after the label. Further lines are indented as far as that reaches, and what needs more than `lines` is
// cut off.
void summary_text_write(FILE *out, const char *label, const char *text, int lines);

// `Class.method:LINE`
void summary_text_write_place(FILE *out, struct place place);

#endif
