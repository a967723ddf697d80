// Recognises ways of writing code that allocation counts alone cannot tell from their innocent neighbours.
#ifndef CLASSFILE_INSTRUMENT_IDIOMS_H
#define CLASSFILE_INSTRUMENT_IDIOMS_H

#include "classfile/format/code.h"

enum code_idiom {
    CODE_APPENDS_IN_LOOP, // a concatenation onto a string that the loop carries round
    CODE_BUILDS_LOG_TEXT, // a string that is built as the argument of a logger's quieter levels
    CODE_PASSES_VARARGS,  // an array that is filled as the last argument of a call
    CODE_READS_INTO_NEW,  // a new array that is given to a method called `read`
    CODE_IDIOMS,
};

// Hears of each line that holds part of an idiom, perhaps more than once.
typedef void idiom_listener(void *context, enum code_idiom idiom, uint16_t line);

// Takes time in proportion to the length of the code.
void idioms_find(const struct code *code, idiom_listener *found, void *context);

#endif
