// The agent's log: standard error, or `log.file`. Any thread may write to it at any time.
#ifndef JTALLY_AGENT_BASE_LOG_H
#define JTALLY_AGENT_BASE_LOG_H

#include <stdbool.h>
#include <stdio.h>

struct snapshot;

// Appends to this file from now on; an empty path means standard error. False, with errno set, if it cannot be opened.
bool log_open(const char *path);

// While the log is quiet, standard error is the program's alone, and lines are held for the reports. Each call forgets
// the lines held so far.
void log_set_quiet(bool quiet);

// Writes `STAMP: jtally: TEXT` and a line end. Callers test the `verbose` options themselves.
__attribute__((format(printf, 1, 2))) void log_line(const char *format, ...);

// For what a report or the command says anyway. A quiet log drops it.
__attribute__((format(printf, 1, 2))) void log_repeat(const char *format, ...);

// A sentence for every later report of this run. It is logged too, unless the log is quiet.
void log_note(const char *text);

// For why there is no profiling, which no report can say. Even a quiet log writes it.
__attribute__((format(printf, 1, 2))) void log_refusal(const char *format, ...);

// Adds the held lines as notes. False when memory runs out.
bool log_add_notes(struct snapshot *snapshot);

// Writes the held lines that no snapshot has had.
void log_write_unreported(FILE *out);

#endif
