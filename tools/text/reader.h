// Reads the last TOTAL or DUMP section of a text report, by jtally or by aprof.
#ifndef JTALLY_TOOLS_TEXT_READER_H
#define JTALLY_TOOLS_TEXT_READER_H

#include "runtime/base/problem.h"
#include "runtime/model/snapshot.h"

// Changes `text`. NULL, with the cause in `problem`, unless the report is whole and its rows add up.
struct snapshot *text_reader_parse(char *text, struct problem *problem);

#endif
