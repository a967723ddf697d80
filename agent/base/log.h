// The agent's log: standard error, or `log.file`. Any thread may write to it at any time.
#ifndef JTALLY_AGENT_BASE_LOG_H
#define JTALLY_AGENT_BASE_LOG_H

#include <stdbool.h>

// Appends to this file from now on; an empty path means standard error. False, with errno set, if it cannot be opened.
bool log_open(const char *path);

// Writes `STAMP: jtally: TEXT` and a line end. Callers test the `verbose` options themselves.
__attribute__((format(printf, 1, 2))) void log_line(const char *format, ...);

#endif
