// Keeps the thread's caller right across a method.
//
// Before a call that may enter library code, the program's method stores the call's number in its thread, and library
// sites count under that number. A method that stores one puts the old number back before it returns, so a library that
// called back finds its own caller again. An exception skips that, so a handler puts back the number
// that its method was entered with. Where the JVM itself enters the library, no store can be trusted: the caller is
// forgotten, and the next allocation that needs it walks the stack.
#ifndef CLASSFILE_INSTRUMENT_CALLERS_H
#define CLASSFILE_INSTRUMENT_CALLERS_H

#include "classfile/instrument/planner.h"

// For a method whose calls are planned already, from `first_mark` on.
void callers_plan_upkeep(struct planner *planner, size_t first_mark);

#endif
